package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func repository(t *testing.T) (*testkit.User, *git.Repo) {
	u := testkit.NewUser(t, "git")
	u.Write("sub/a", "A")
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--message=first")
	return u, find(t, u.Dir)
}

func find(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Find(dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestFindAgreesWithGit(t *testing.T) {
	u, _ := repository(t)
	u.Run("git", "worktree", "add", "--quiet", "../linked")
	u.Run("git", "clone", "--quiet", "--separate-git-dir=../apart.git", ".", "../apart")
	for _, dir := range []string{"sub", "../linked/sub", "../apart"} {
		r := find(t, filepath.Join(u.Dir, dir))
		want := u.Run("git", "-C", dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
		if got := filepath.ToSlash(r.WorkTree + "\n" + r.Dir + "\n" + r.CommonDir + "\n"); got != want {
			t.Errorf("from %s:\n%swant:\n%s", dir, got, want)
		}
	}
}

func TestResolve(t *testing.T) {
	_, repo := repository(t)
	for _, name := range []string{"HEAD~1", "nowhere", "--all", strings.Repeat("1", 40)} {
		if _, err := repo.Resolve(t.Context(), name); !errors.Is(err, git.ErrNoCommit) || !errors.Is(err, finding.ErrNotChecked) {
			t.Errorf("%s: error %v, want no such commit", name, err)
		}
	}
}

func TestDefaultBranchIsNeverGuessed(t *testing.T) {
	u, repo := repository(t)
	u.Run("git", "clone", "--quiet", ".", "../clone")
	if got, err := find(t, filepath.Join(u.Dir, "../clone")).DefaultBranch(t.Context()); got+"\n" != u.Run("git", "rev-parse", "HEAD") {
		t.Errorf("in a clone: %q, %v", got, err)
	}
	u.Run("git", "tag", "refs/remotes/origin/HEAD")
	u.Run("git", "update-ref", "refs/remotes/origin/main", "HEAD")
	if got, err := repo.DefaultBranch(t.Context()); got != "" || err != nil {
		t.Errorf("with look-alikes only: %q, %v", got, err)
	}
}

func TestIndexIsTheHooksAndStartsNoMonitor(t *testing.T) {
	u, repo := repository(t)
	u.Write("b", "B")
	u.Env = append(u.Env, "GIT_INDEX_FILE=.git/other")
	u.Run("git", "add", "b")
	u.Run("git", "config", "core.fsmonitor", "touch monitored;")
	t.Setenv("GIT_INDEX_FILE", ".git/other")
	if entries, err := repo.Index(t.Context(), ""); len(entries) != 1 || entries[0].Path != "b" {
		t.Errorf("entries = %v, %v; want b alone", entries, err)
	}
	if _, err := os.Stat(filepath.Join(u.Dir, "monitored")); err == nil {
		t.Error("the file system monitor ran")
	}
}
