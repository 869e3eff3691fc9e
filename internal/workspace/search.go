package workspace

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// foreign are the folders that hold other people's files, or a tool's, and that can be huge.
var foreign = []string{".git", "node_modules", ".venv", "venv", "vendor", "target", "__pycache__", "worktrees"}

// Search returns the names of the project's own files that match. In a work tree it leaves out
// folders that it may not read, and symlinks that lead to no file in the project.
func Search(files Snapshot, match func(name string) bool) ([]string, error) {
	var names []string
	if dir, ok := files.(Dir); ok {
		err := fs.WalkDir(os.DirFS(string(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case os.IsPermission(err), os.IsNotExist(err), err == nil && entry.IsDir() && slices.Contains(foreign, entry.Name()):
				return fs.SkipDir
			case err == nil && !entry.IsDir() && match(name) && (entry.Type().IsRegular() || dir.opens(name)):
				names = append(names, name)
			}
			return err
		})
		return names, err
	}
	all, err := files.List(".")
	for _, f := range all {
		if match(f.Name) && !slices.ContainsFunc(strings.Split(f.Name, "/"), func(part string) bool { return slices.Contains(foreign, part) }) {
			names = append(names, f.Name)
		}
	}
	return names, err
}

func (d Dir) opens(name string) bool {
	file, err := d.Open(name)
	return err == nil && file.Close() == nil
}
