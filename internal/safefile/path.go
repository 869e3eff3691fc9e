package safefile

import (
	"os"
	"path/filepath"
)

const maxLinks = 40

// Resolve follows the symlinks in path, as far as it exists, and then those that dangle:
// the result is the file that a write to path would create.
func Resolve(path string) string {
	links := maxLinks
	return resolve(filepath.Clean(path), &links)
}

func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	dir = resolve(dir, links)
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	*links--
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return resolve(target, links)
}

// Within reports whether path is dir or lies under it, by their text alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
