package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Blobs maps a path to the ids of contents that it has had, newest first.
type Blobs map[string][]string

// add reads git's raw diff format.
func (b Blobs) add(raw []byte) {
	fields := strings.Split(string(raw), "\x00")
	for ; len(fields) > 1; fields = fields[2:] {
		about, path := strings.Fields(fields[0]), fields[1] // two modes, two ids, a status
		if len(about) != 5 {
			continue
		}
		for _, id := range []string{about[3], about[2]} {
			if strings.Trim(id, "0") != "" && !slices.Contains(b[path], id) {
				b[path] = append(b[path], id)
			}
		}
	}
}

// Touching returns, newest first, the commits in a range that change any of the paths.
// A name in the range that stands for no commit is left out.
func (r *Repo) Touching(ctx context.Context, revisions []string, paths ...string) ([]string, error) {
	out, err := r.Run(ctx, slices.Concat([]string{"rev-list", "--full-history", "--ignore-missing"}, revisions, []string{"--"}, paths)...)
	return strings.Fields(string(out)), err
}

// Past returns what the commits in a range changed under the paths: all of it, or just what they deleted.
func (r *Repo) Past(ctx context.Context, revisions []string, onlyDeleted bool, paths ...string) (Blobs, error) {
	blobs := Blobs{}
	commits, err := r.Touching(ctx, revisions, paths...)
	if len(commits) == 0 {
		return blobs, err
	}
	args := []string{"diff-tree", "--stdin", "--no-commit-id", "--no-renames", "--root", "-r", "-m", "-z"}
	if onlyDeleted {
		args = append(args, "--diff-filter=D")
	}
	out, err := r.Feed(ctx, []byte(strings.Join(commits, "\n")+"\n"), slices.Concat(args, []string{"--"}, paths)...)
	blobs.add(out)
	return blobs, err
}

// AddStagedDeletions adds to blobs the files under the paths that the commit has and the index lacks.
func (r *Repo) AddStagedDeletions(ctx context.Context, blobs Blobs, commit string, paths ...string) error {
	out, err := r.Run(ctx, append([]string{"diff-index", "--cached", "--no-renames", "--diff-filter=D", "-z", commit, "--"}, paths...)...)
	blobs.add(out)
	return err
}

// Held returns the names of the files that a folder has at the tip of any branch, local or remote,
// or among the untracked files of a stash.
func (r *Repo) Held(ctx context.Context, folder string) (map[string]bool, error) {
	branches, err := r.Run(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
	if err != nil {
		return nil, err
	}
	stashes, err := r.Run(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
	if err != nil {
		return nil, err
	}
	query := strings.ReplaceAll(string(branches), "\n", ":"+folder+"\n") + strings.ReplaceAll(string(stashes), "\n", "^3:"+folder+"\n")
	out, err := r.Feed(ctx, []byte(query), "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, err
	}
	// Many branches have much the same files, so each tree is listed as a change from the one before.
	var first, last string
	var pairs []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(out)))) {
		if tree, ok := strings.CutPrefix(strings.TrimSpace(line), "tree "); ok {
			if first == "" {
				first = tree
			} else {
				pairs = append(pairs, last+" "+tree+"\n"...)
			}
			last = tree
		}
	}
	held := map[string]bool{}
	if first == "" {
		return held, nil
	}
	names, err := r.Run(ctx, "ls-tree", "-r", "--name-only", first)
	if err == nil && pairs != nil {
		out, err = r.Feed(ctx, pairs, "diff-tree", "--stdin", "--no-renames", "--name-only", "-r")
		names = append(names, out...)
	}
	for name := range strings.Lines(string(names)) {
		held[strings.TrimSpace(name)] = true
	}
	return held, err
}

// OtherWorkTrees returns the folders of the repository's other work trees.
func (r *Repo) OtherWorkTrees(ctx context.Context) (folders []string, err error) {
	out, err := r.Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.Lines(string(out)) {
		if folder, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree "); ok && filepath.Clean(folder) != r.WorkTree {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

// Stage makes the index agree with the work tree on the files, whatever .gitignore says.
func (r *Repo) Stage(ctx context.Context, paths []string) error {
	_, err := r.Feed(ctx, []byte(strings.Join(paths, "\x00")+"\x00"), "update-index", "--add", "--remove", "-z", "--stdin")
	return err
}

// Rebasing reports whether a rebase, or 'git am', is under way in this work tree.
func (r *Repo) Rebasing() bool {
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(r.Dir, name))
		return err == nil
	})
}

// Shallow reports whether the clone lacks the start of its history.
func (r *Repo) Shallow() bool {
	_, err := os.Stat(filepath.Join(r.CommonDir, "shallow"))
	return err == nil
}

// TemporaryIndex reports whether this process is a hook of 'git commit PATH', whose index is thrown away.
func TemporaryIndex() bool {
	name := os.Getenv("GIT_INDEX_FILE")
	return name != "" && strings.TrimSuffix(filepath.Base(name), ".lock") != "index"
}

// AddedBy returns, by the name of each file that a folder has had, the author of the oldest commit of HEAD that touches it.
func (r *Repo) AddedBy(ctx context.Context, folder string) map[string]string {
	commits, _ := r.Touching(ctx, []string{"--date-order", "HEAD"}, folder) // what cannot be read has no known author
	out, _ := r.Feed(ctx, []byte(strings.Join(commits, "\n")+"\n"),
		"diff-tree", "--stdin", "--no-renames", "--root", "-r", "-c", "--name-only", "--format=/%aN", "--", folder)
	authors, author := map[string]string{}, ""
	for line := range strings.SplitSeq(string(out), "\n") {
		if name, ok := strings.CutPrefix(line, "/"); ok {
			author = name
		} else if line != "" {
			authors[path.Base(strings.Trim(line, `"`))] = author
		}
	}
	return authors
}
