package safefile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Modes for new files. A file that exists keeps its own.
const (
	Shared  fs.FileMode = 0o644
	Private fs.FileMode = 0o600
)

// A Change replaces one file or, when Data is nil, removes it.
type Change struct {
	// Path has forward slashes and is relative to the root given to [Apply], or else absolute.
	Path string
	Data []byte
	// Mode is for a file that does not exist yet. Zero means [Shared].
	Mode fs.FileMode
}

// Write replaces the file at path atomically. It writes through a symlink and makes missing folders.
func Write(path string, data []byte, mode fs.FileMode) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return Apply("", []Change{{Path: path, Data: append([]byte{}, data...), Mode: mode}})
}

// Pending returns the changes that would alter something under root.
func Pending(root string, changes []Change) ([]Change, error) {
	var pending []Change
	for _, c := range changes {
		path, err := c.target(root)
		if err != nil {
			return nil, err
		}
		old, err := Read(path)
		absent := errors.Is(err, fs.ErrNotExist)
		if err != nil && !absent {
			return nil, err
		}
		if absent != (c.Data == nil) || !bytes.Equal(old, c.Data) {
			pending = append(pending, c)
		}
	}
	return pending, nil
}

// Apply makes the changes, in order. All new content is on disk before the first file is replaced,
// so a full disk or a read-only folder changes nothing, and a kill leaves each file old or new.
// A relative path that leads out of root, through a symlink too, is refused.
func Apply(root string, changes []Change) error { return apply(root, changes, nil) }

// apply calls ready, if that is set, before the first file is replaced.
func apply(root string, changes []Change, ready func() error) error {
	type step struct{ temp, path string }
	steps, folders := make([]step, len(changes)), claims{}
	defer folders.release()
	defer func() {
		for _, s := range steps {
			if s.temp != "" {
				_ = os.Remove(s.temp)
			}
		}
	}()
	for i, c := range changes {
		var err error
		if steps[i].path, err = c.target(root); err != nil {
			return err
		}
		if c.Data == nil {
			err = removable(steps[i].path)
		} else {
			steps[i].temp, err = stage(steps[i].path, c, folders)
		}
		if err != nil {
			return c.failed(err)
		}
	}
	if ready != nil {
		if err := ready(); err != nil {
			return err
		}
	}
	for i, s := range steps {
		if s.temp == "" {
			if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return changes[i].failed(err)
			}
		} else if err := os.Rename(s.temp, s.path); err != nil {
			return changes[i].failed(err)
		}
		steps[i].temp = ""
	}
	return nil
}

func (c Change) failed(err error) error {
	if c.Data == nil {
		return cannot("remove", c.Path, err)
	}
	return cannot("write", c.Path, err)
}

// target is the file that c acts on. A removal takes the link itself, never what it points to.
func (c Change) target(root string) (string, error) {
	path := filepath.FromSlash(c.Path)
	confined := !filepath.IsAbs(path)
	if confined {
		path = filepath.Join(root, path)
	}
	if c.Data == nil {
		path = filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
	} else {
		path = Resolve(path)
	}
	if confined && !Within(Resolve(root), path) {
		return "", fmt.Errorf("%s leads out of the project\nhint: replace the symlink with a real file or folder", c.Path)
	}
	return path, nil
}

func stage(path string, c Change, folders claims) (temp string, err error) {
	mode, dirMode := c.Mode, fs.FileMode(0o755)
	switch mode {
	case 0:
		mode = Shared
	case Private:
		dirMode = 0o700
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return "", err
	}
	folders.claim(dir)
	old, statErr := os.Stat(path)
	if statErr == nil {
		mode = old.Mode().Perm()
	}
	temp = filepath.Join(dir, tempPrefix+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = f.Write(c.Data)
	if statErr == nil {
		_ = f.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	return temp, cmp.Or(err, f.Sync(), f.Close())
}
