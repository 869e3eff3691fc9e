//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func lockFile(f *os.File) error {
	for {
		if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func unlockFile(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_UN) }

// share takes a shared lock on a folder, until it is closed. A sweep holds it up for a moment at
// most, but another program may lock the folder for good, so it gives up soon.
func share(folder *os.File) {
	for try := 0; try < 100 && errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK); try++ {
		time.Sleep(10 * time.Millisecond)
	}
}

// alone locks a folder, until it is closed, if nobody else has.
func alone(folder *os.File) bool {
	return syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// removable returns the error that removing path would meet for want of permission.
func removable(path string) error {
	const write = 2 // W_OK
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return syscall.Access(filepath.Dir(path), write)
}
