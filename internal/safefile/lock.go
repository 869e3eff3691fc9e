package safefile

import (
	"fmt"
	"os"
	"path/filepath"
)

// A LockFile excludes others who open the same path. It stays open, so that taking it again is one
// system call. The system drops the lock when its holder dies, so a kill leaves nobody waiting.
type LockFile struct{ file *os.File }

// OpenLock opens the lock file at path, which it creates. It does not take the lock.
func OpenLock(path string) (*LockFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannot("write", path, err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, Private)
	if err != nil {
		return nil, cannot("write", path, err)
	}
	return &LockFile{file}, nil
}

// Lock waits for the lock.
func (l *LockFile) Lock() error {
	if err := lockFile(l.file); err != nil {
		return fmt.Errorf("cannot lock %s: %w", l.file.Name(), err)
	}
	return nil
}

// Unlock gives the lock up.
func (l *LockFile) Unlock() { _ = unlockFile(l.file) }

// Close releases the file, which must be unlocked.
func (l *LockFile) Close() { _ = l.file.Close() }

// Lock takes the lock at path once.
func Lock(path string) (unlock func(), err error) {
	l, err := OpenLock(path)
	if err != nil {
		return nil, err
	}
	if err := l.Lock(); err != nil {
		l.Close()
		return nil, err
	}
	return func() { l.Unlock(); l.Close() }, nil
}
