// Package safefile reads files within a size limit, replaces them atomically and locks them.
package safefile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
)

// MaxSize bounds any one file that is read whole.
const MaxSize = 32 << 20

// Read returns the content of the regular file at path.
func Read(path string) ([]byte, error) {
	// A symlink may lead to a device, which even opening can disturb.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, NotRegular(path)
	}
	return read(path, os.OpenFile)
}

// ReadIn is [Read] for a name under root. It follows no symlink out of root.
func ReadIn(root *os.Root, name string) ([]byte, error) { return read(name, root.OpenFile) }

// OpenIn is [ReadIn] for a file of any size, to be streamed.
func OpenIn(root *os.Root, name string) (io.ReadCloser, error) {
	f, _, err := open(name, root.OpenFile)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// TooLarge is the error for a file past [MaxSize].
func TooLarge(name string) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB\nhint: check that this is the right file", name, MaxSize>>20)
}

// NotRegular is the error for a folder, a pipe or the like, where a file should be.
func NotRegular(name string) error {
	return fmt.Errorf("%s: not a regular file\nhint: move it out of the way", name)
}

type opener func(name string, flag int, perm os.FileMode) (*os.File, error)

func open(name string, openFile opener) (f *os.File, size int64, err error) {
	// Opening a named pipe would otherwise wait for a writer.
	if f, err = openFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = NotRegular(name)
	}
	if err != nil {
		_ = f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func read(name string, openFile opener) ([]byte, error) {
	f, size, err := open(name, openFile)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > MaxSize {
		return nil, TooLarge(name)
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return nil, err
	}
	if buf.Len() > MaxSize {
		return nil, TooLarge(name)
	}
	return buf.Bytes(), nil
}
