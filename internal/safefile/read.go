// Package safefile reads files within a size limit, replaces them atomically and locks them.
package safefile

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// MaxSize bounds any one file that is read whole.
const MaxSize = 32 << 20

// Read returns the content of the regular file at path.
func Read(path string) ([]byte, error) { return read(path, os.Stat, os.Open) }

// ReadIn is [Read] for a name under root. It follows no symlink out of root.
func ReadIn(root *os.Root, name string) ([]byte, error) { return read(name, root.Stat, root.Open) }

// TooLarge is the error for a file past [MaxSize].
func TooLarge(name string) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB\nhint: check that this is the right file", name, MaxSize>>20)
}

func read(name string, stat func(string) (os.FileInfo, error), open func(string) (*os.File, error)) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file\nhint: move it out of the way", name)
	case info.Size() > MaxSize:
		return nil, TooLarge(name)
	}
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return nil, err
	}
	if buf.Len() > MaxSize {
		return nil, TooLarge(name)
	}
	return buf.Bytes(), nil
}
