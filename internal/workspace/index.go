package workspace

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/mcpgate/mcpgate/internal/git"
)

// index is the catalogue of the staged files, sorted by path.
type index []git.Entry

func (x index) from(path string) index {
	return x[sort.Search(len(x), func(i int) bool { return x[i].Path >= path }):]
}

func (x index) entry(path string) (git.Entry, error) {
	if rest := x.from(path); len(rest) > 0 && rest[0].Path == path {
		return rest[0], nil
	}
	if rest := x.from(path + "/"); len(rest) > 0 && strings.HasPrefix(rest[0].Path, path+"/") {
		return git.Entry{Path: path, Mode: filemode.Dir}, nil
	}
	return git.Entry{}, nil
}

func (x index) under(prefix string) ([]git.Entry, error) {
	rest := x.from(prefix)
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Path, prefix) })], nil
}

func (x index) skipped() index {
	return slices.DeleteFunc(x, func(e git.Entry) bool { return !e.Skipped })
}

// sparse is a work tree together with the files that git has left out of it.
type sparse struct{ disk, skipped Snapshot }

func (s sparse) ReadFile(name string) ([]byte, error) {
	data, err := s.disk.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.skipped.ReadFile(name)
	}
	return data, err
}

func (s sparse) Open(name string) (io.ReadCloser, error) {
	file, err := s.disk.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return s.skipped.Open(name)
	}
	return file, err
}

func (s sparse) List(dir string) ([]File, error) {
	onDisk, diskErr := s.disk.List(dir)
	skipped, err := s.skipped.List(dir)
	files := slices.Concat(onDisk, skipped)
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Name == b.Name }), errors.Join(diskErr, err)
}
