package workspace

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A Dir is the work tree of the project at that absolute path. It follows no symlink out of the tree.
type Dir string

// ReadFile returns the named file. The error for one that is absent matches [io/fs.ErrNotExist].
func (d Dir) ReadFile(name string) ([]byte, error) {
	return within(d, name, safefile.ReadIn)
}

// Open streams the named file.
func (d Dir) Open(name string) (io.ReadCloser, error) {
	return within(d, name, safefile.OpenIn)
}

// List returns the files under a folder, whether git tracks them or not.
func (d Dir) List(dir string) ([]File, error) {
	files, err := within(d, dir, func(root *os.Root, _ string) (files []File, err error) {
		err = fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == ".git" && entry.IsDir():
				return fs.SkipDir
			case !entry.IsDir() && name != dir:
				files = append(files, File{Name: name})
			}
			return nil
		})
		return files, err
	})
	if errors.Is(err, fs.ErrNotExist) && files == nil {
		return nil, nil
	}
	return sorted(files), err
}

// within calls use with the tree and name's path in it, and words its error as every snapshot does.
func within[T any](d Dir, name string, use func(root *os.Root, path string) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return result, err
	}
	defer root.Close()
	path := filepath.FromSlash(name)
	switch result, err = use(root, path); {
	case err == nil || errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, syscall.ENOTDIR):
		err = absent(name)
	case !safefile.Within(safefile.Resolve(string(d)), safefile.Resolve(filepath.Join(string(d), path))):
		err = leadsOut(name)
	}
	return result, err
}

func sorted(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	return files
}

func leadsOut(name string) error {
	return finding.BadInput(finding.Span{File: name}, "a symlink leads out of the project", "replace it with a real file or folder")
}
