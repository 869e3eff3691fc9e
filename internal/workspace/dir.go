package workspace

import (
	"os"
	"path/filepath"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A Dir is the work tree of the project at that absolute path. It follows no symlink out of the tree.
type Dir string

// ReadFile returns the named file. The error for one that is absent matches [io/fs.ErrNotExist].
func (d Dir) ReadFile(name string) ([]byte, error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return safefile.ReadIn(root, filepath.FromSlash(name))
}
