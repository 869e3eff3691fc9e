// Package workspace finds a project and reads its files from a snapshot: the work tree, the index
// or a commit.
package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoProject means that no folder upwards holds a manifest or a policy.
var ErrNoProject = errors.New("no " + lock.ManifestName + " in this folder or above it\nhint: run 'mcpgate init' in the project's root")

// Find returns the nearest folder, from the absolute path dir upwards, that holds mcpm.yaml or protect.cedar.
func Find(dir string) (string, error) { return FindWith(dir, lock.ManifestName, lock.PolicyName) }

// FindWith returns the nearest folder, from the absolute path dir upwards, that holds one of the names.
func FindWith(dir string, names ...string) (string, error) {
	for {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return dir, nil
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", ErrNoProject
		}
		dir = parent
	}
}
