package workspace

import (
	"io"
	"io/fs"

	"github.com/mcpgate/mcpgate/lock"
)

// A Snapshot is one state of a project's files: the work tree, the index or a commit. Names have
// forward slashes and are relative to the project's root. A symlink is followed within the project,
// and is an error if it leads out. A Snapshot is safe for concurrent use.
type Snapshot interface {
	lock.Files
	// Open streams a file of any size.
	Open(name string) (io.ReadCloser, error)
	// List returns the files under a folder, at any depth, sorted by name, and reads none of them.
	// A folder that is absent has none. "." is the whole project.
	List(dir string) ([]File, error)
}

// A File is one name in a snapshot.
type File = lock.Listed

func absent(name string) error { return &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist} }
