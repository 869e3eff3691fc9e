// Package git finds a repository and reads its index and objects.
//
// The git executable resolves names and supplies objects, because go-git cannot open sparse,
// partial, shared or reftable repositories. go-git decodes commits and trees, over [Objects].
// An object that cannot be had is a [finding.ErrNotChecked], and never an absent file.
package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// ErrNoRepo means that no folder upwards is a git work tree.
var ErrNoRepo = errors.New("not in a git repository\nhint: run 'git init', or start inside a clone")

// A Repo is one work tree of a repository. Its paths are absolute and free of symlinks.
type Repo struct {
	WorkTree string
	// Dir is this work tree's git directory, and CommonDir the one that all work trees share.
	Dir, CommonDir string
	// Online lets git reach the remote, as a partial clone must for an object that it lacks.
	Online bool
}

// Find returns the repository that holds the absolute path dir. It starts no process.
func Find(dir string) (*Repo, error) {
	for dir = safefile.Resolve(dir); ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if target, ok := pointer(gitDir, "gitdir:"); ok {
			gitDir = target
		}
		if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err == nil {
			gitDir = safefile.Resolve(gitDir)
			r := &Repo{WorkTree: dir, Dir: gitDir, CommonDir: gitDir}
			if common, ok := pointer(filepath.Join(gitDir, "commondir"), ""); ok {
				r.CommonDir = safefile.Resolve(common)
			}
			return r, nil
		}
		if filepath.Dir(dir) == dir {
			return nil, ErrNoRepo
		}
	}
}

// pointer reads a file that holds a path, which may be relative to the file's folder.
func pointer(file, label string) (string, bool) {
	data, err := safefile.Read(file)
	target, ok := strings.CutPrefix(string(data), label)
	if err != nil || !ok {
		return "", false
	}
	if target = filepath.FromSlash(strings.TrimSpace(target)); !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, true
}

// Prefix returns what git puts before the names in the folder at the absolute path dir:
// "" for the top of the work tree, and otherwise a path that ends in a slash.
func (r *Repo) Prefix(dir string) (string, error) {
	rel, err := filepath.Rel(r.WorkTree, safefile.Resolve(dir))
	switch {
	case err != nil || !filepath.IsLocal(rel):
		return "", fmt.Errorf("%s is outside the repository at %s", dir, r.WorkTree)
	case rel == ".":
		return "", nil
	}
	return filepath.ToSlash(rel) + "/", nil
}

// Sparse reports whether the work tree may lack files that the index has.
func (r *Repo) Sparse() bool {
	_, err := os.Stat(filepath.Join(r.Dir, "info", "sparse-checkout"))
	return err == nil
}
