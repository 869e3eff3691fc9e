package workspace

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/mcpgate/mcpgate/internal/git"
)

// maxListed bounds a listing, since a few small trees that name each other can stand for billions of files.
const maxListed = 2_000_000

// commit is the catalogue of a commit. It reads only the trees that are asked for, each once.
type commit struct {
	objects *git.Objects
	root    plumbing.Hash

	mu      sync.Mutex
	folders map[string]map[string]git.Entry
}

func newCommit(objects *git.Objects, root plumbing.Hash) *commit {
	return &commit{objects: objects, root: root, folders: map[string]map[string]git.Entry{}}
}

func (c *commit) entry(at string) (git.Entry, error) {
	if at == "." {
		return git.Entry{Path: at, ID: c.root.String(), Mode: filemode.Dir}, nil
	}
	parent, err := c.entry(path.Dir(at))
	if err != nil || parent.Mode != filemode.Dir {
		return git.Entry{}, err
	}
	children, err := c.children(parent.ID)
	e := children[path.Base(at)]
	e.Path = at
	return e, err
}

func (c *commit) under(prefix string) ([]git.Entry, error) {
	top, err := c.entry(path.Clean(prefix))
	if err != nil || top.Mode != filemode.Dir {
		return nil, err
	}
	var files []git.Entry
	for folders := []git.Entry{top}; len(folders) > 0; folders = folders[1:] {
		children, err := c.children(folders[0].ID)
		if err != nil {
			return nil, err
		}
		for name, e := range children {
			if e.Path = path.Join(folders[0].Path, name); e.Mode == filemode.Dir {
				folders = append(folders, e)
			} else {
				files = append(files, e)
			}
		}
		if len(files)+len(folders) > maxListed {
			return nil, fmt.Errorf("%s holds more than the limit of %d files", top.Path, maxListed)
		}
	}
	return files, nil
}

// children returns a tree's entries by name.
func (c *commit) children(id string) (map[string]git.Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if children, ok := c.folders[id]; ok {
		return children, nil
	}
	tree, err := c.objects.Tree(plumbing.NewHash(id))
	if err != nil {
		return nil, err
	}
	children := make(map[string]git.Entry, len(tree.Entries))
	for _, e := range tree.Entries {
		if _, twice := children[e.Name]; twice || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
			return nil, fmt.Errorf("git tree %s has a malformed entry %q\nhint: run 'git fsck'", id, e.Name)
		}
		children[e.Name] = git.Entry{ID: e.Hash.String(), Mode: e.Mode}
	}
	c.folders[id] = children
	return children, nil
}
