// Package home locates per-user state. It goes by the home folder alone, because some clients drop
// XDG_* for the servers that they start but keep it for hooks, and both must agree.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Path returns a path under ~/.mcpm. It creates nothing.
func Path(elem ...string) (string, error) {
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w\nhint: set HOME (USERPROFILE on Windows); keys, installs and approvals are kept under it", err)
	}
	return filepath.Join(dir, ".mcpm", filepath.Join(elem...)), nil
}

// Read returns the path and content of a file under ~/.mcpm. The error for an absent one matches [os.ErrNotExist].
func Read(name string) (path string, data []byte, err error) {
	if path, err = Path(name); err == nil {
		data, err = safefile.Read(path)
	}
	return path, data, err
}

// Project returns a path in the state that this user keeps for the project at root. The work trees of
// one repository share it, so a new one starts with the same installs, approvals and data.
func Project(root string, elem ...string) (string, error) {
	root = Identity(root)
	sum := sha256.Sum256([]byte(root))
	return Path("projects", filepath.Base(root)+"-"+hex.EncodeToString(sum[:8]), filepath.Join(elem...))
}

// Identity returns the path that the project at root has in its repository's main work tree.
func Identity(root string) string {
	root = safefile.Resolve(root)
	repo, err := git.Find(root)
	if err != nil {
		return root
	}
	rel, err := filepath.Rel(repo.WorkTree, root)
	if err != nil {
		return root
	}
	if filepath.Base(repo.CommonDir) == ".git" {
		return filepath.Join(filepath.Dir(repo.CommonDir), rel)
	}
	return filepath.Join(repo.CommonDir, rel) // a bare repository or a submodule
}
