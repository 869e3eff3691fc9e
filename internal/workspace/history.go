package workspace

import (
	"context"
	"errors"
	"iter"
	"path"
	"path/filepath"
	"slices"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/lock"
)

// History yields the project at each commit, on any branch, that changes one of the named files or
// folders, newest first. It ends in an error if some of history is out of reach.
func (g *Git) History(ctx context.Context, names ...string) iter.Seq2[Snapshot, error] {
	return func(yield func(Snapshot, error) bool) {
		var paths []string
		for _, name := range names {
			paths = append(paths, g.Prefix+name)
		}
		commits, err := g.Repo.Touching(ctx, []string{"HEAD", "MERGE_HEAD", "--branches", "--remotes", "--tags"}, paths...)
		for _, id := range commits {
			if files, err := g.commit(id); !yield(files, err) || err != nil {
				return
			}
		}
		if err == nil && g.Repo.Shallow() {
			err = errors.New("the clone is shallow")
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// StagedRoots returns the root of each project in the repository's index.
func StagedRoots(ctx context.Context, repo *git.Repo) ([]string, error) {
	entries, err := repo.Index(ctx, "")
	var roots []string
	for _, e := range entries {
		if name := path.Base(e.Path); name == lock.ManifestName || name == lock.PolicyName {
			roots = append(roots, filepath.Join(repo.WorkTree, filepath.FromSlash(path.Dir(e.Path))))
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots), err
}
