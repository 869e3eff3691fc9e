package workspace_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func commit(u *testkit.User) {
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--message=change")
}

func open(t *testing.T, root string) *workspace.Git {
	g := must(workspace.OpenGit(t.Context(), root))
	t.Cleanup(g.Close)
	return g
}

func TestEverySnapshotReadsAlike(t *testing.T) {
	u := testkit.NewUser(t, "git")
	large := strings.Repeat("x", 1<<20)
	for name, content := range map[string]string{"secret": "s", "app/a": "A", "app/d/b": "B", "app/d/e/large": large, "app/d.txt": "", "app2/z": "Z"} {
		u.Write(name, content)
	}
	for link, target := range map[string]string{"in": "d/../a", "folder": "d", "out": "../secret", "absolute": filepath.Join(u.Dir, "secret"), "loop": "loop", "dangling": "none"} {
		if err := os.Symlink(target, filepath.Join(u.Dir, "app", link)); err != nil {
			t.Skip(err)
		}
	}
	commit(u)
	g := open(t, filepath.Join(u.Dir, "app"))
	for kind, s := range map[string]workspace.Snapshot{
		"work tree": must(g.WorkTree(t.Context())), "index": must(g.Index(t.Context())), "commit": must(g.Commit(t.Context(), "HEAD")),
	} {
		t.Run(kind, func(t *testing.T) {
			stream := must(s.Open("d/e/large"))
			for name, want := range map[string]string{"a": "A", "in": "A", "folder/b": "B", "d.txt": ""} {
				if got, err := s.ReadFile(name); string(got) != want || err != nil {
					t.Errorf("%s = %q, %v; want %q", name, got, err, want)
				}
			}
			if got := must(io.ReadAll(stream)); string(got) != large || stream.Close() != nil {
				t.Errorf("streamed %d bytes, want %d", len(got), len(large))
			}
			_ = must(s.Open("d/e/large")).Close() // unread content must not reach the next reader
			for name, wantAbsent := range map[string]bool{
				"none": true, "a/b": true, "dangling": true, "d/none/x": true,
				"out": false, "absolute": false, "loop": false, "d": false, "../secret": false,
			} {
				if _, err := s.ReadFile(name); err == nil || errors.Is(err, fs.ErrNotExist) != wantAbsent {
					t.Errorf("%s: error %v, want absent = %t", name, err, wantAbsent)
				}
			}
			for dir, want := range map[string][]string{
				"d": {"d/b", "d/e/large"}, "folder": {"folder/b", "folder/e/large"}, "none": nil, "a": nil,
				".": {"a", "absolute", "d.txt", "d/b", "d/e/large", "dangling", "folder", "in", "loop", "out"},
			} {
				var got []string
				for _, f := range must(s.List(dir)) {
					got = append(got, f.Name)
				}
				if !slices.Equal(got, want) {
					t.Errorf("List(%q) = %q, want %q", dir, got, want)
				}
			}
		})
	}
}

func TestAMissingObjectIsNotAnAbsentFile(t *testing.T) {
	u := testkit.NewUser(t, "git")
	u.Run("git", "config", "uploadpack.allowFilter", "true")
	for _, content := range []string{"old", "new"} {
		u.Write("d/a", content)
		commit(u)
	}
	for _, filter := range []string{"blob:none", "tree:0"} {
		clone := filepath.Join(t.TempDir(), "clone")
		u.Run("git", "clone", "--quiet", "--filter="+filter, "file://"+u.Dir, clone)
		g := open(t, clone)
		base := must(g.Commit(t.Context(), "HEAD~1"))
		if _, err := base.ReadFile("d/a"); !errors.Is(err, finding.ErrNotChecked) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s, offline: error %v, want not checked", filter, err)
		}
		t.Setenv("GIT_NO_LAZY_FETCH", "0")
		g.Close()
		g.Repo.Online = true
		if got, err := base.ReadFile("d/a"); string(got) != "old" {
			t.Errorf("%s, online: %q, %v", filter, got, err)
		}
	}
}

func TestSHA256HasAnIndexButNoHistory(t *testing.T) {
	u := testkit.NewUser(t, "git")
	u.Run("git", "init", "--quiet", "--object-format=sha256", "new")
	u.Dir = filepath.Join(u.Dir, "new")
	u.Write("a", "A")
	commit(u)
	g := open(t, u.Dir)
	if got, err := must(g.Index(t.Context())).ReadFile("a"); string(got) != "A" {
		t.Errorf("staged file = %q, %v", got, err)
	}
	if _, err := g.Commit(t.Context(), "HEAD"); !errors.Is(err, git.ErrSHA256) {
		t.Errorf("error %v, want the refusal", err)
	}
}
