package workspace

import (
	"context"

	"github.com/mcpgate/mcpgate/internal/git"
)

// Git gives the snapshots of a project in a repository. They can be read until it is closed.
type Git struct {
	Repo    *git.Repo
	Objects *git.Objects
	// Prefix is the project's [git.Repo.Prefix].
	Prefix string

	root string
}

// OpenGit finds the repository of the project at the absolute path root, which need not exist in
// the work tree. It starts no process. Without a repository the error is [git.ErrNoRepo].
func OpenGit(ctx context.Context, root string) (*Git, error) {
	repo, err := git.Find(root)
	if err != nil {
		return nil, err
	}
	prefix, err := repo.Prefix(root)
	return &Git{Repo: repo, Objects: repo.Objects(ctx), Prefix: prefix, root: root}, err
}

// Close ends the processes that reading has started.
func (g *Git) Close() { g.Objects.Close() }

// Index returns the staged files: in a hook, those that are being committed.
func (g *Git) Index(ctx context.Context) (Snapshot, error) {
	entries, err := g.Repo.Index(ctx, g.Prefix)
	if err != nil {
		return nil, err
	}
	return stored{index(entries), g.Objects, g.Prefix}, nil
}

// Commit returns the files of the commit that name stands for. If it stands for none, the error
// matches [git.ErrNoCommit].
func (g *Git) Commit(ctx context.Context, name string) (Snapshot, error) {
	id, err := g.Repo.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	return g.commit(id)
}

func (g *Git) commit(id string) (Snapshot, error) {
	c, err := g.Objects.Commit(id)
	if err != nil {
		return nil, err
	}
	return stored{newCommit(g.Objects, c.TreeHash), g.Objects, g.Prefix}, nil
}

// WorkTree returns the files on disk. Those that a sparse checkout leaves out come from the index.
func (g *Git) WorkTree(ctx context.Context) (Snapshot, error) {
	if !g.Repo.Sparse() {
		return Dir(g.root), nil
	}
	entries, err := g.Repo.Index(ctx, g.Prefix)
	if err != nil {
		return nil, err
	}
	return sparse{Dir(g.root), stored{index(entries).skipped(), g.Objects, g.Prefix}}, nil
}
