package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestLimitOfSymlinks(t *testing.T) {
	u := testkit.NewUser(t, "git")
	u.Write("0", "A")
	for i := range 9 {
		if err := os.Symlink(fmt.Sprint(i), filepath.Join(u.Dir, fmt.Sprint(i+1))); err != nil {
			t.Skip(err)
		}
	}
	commit(u)
	s := must(open(t, u.Dir).Commit(t.Context(), "HEAD"))
	if got, err := s.ReadFile("8"); string(got) != "A" {
		t.Errorf("at the limit: %q, %v", got, err)
	}
	if _, err := s.ReadFile("9"); err == nil || !strings.Contains(err.Error(), "limit of 8 symlinks") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestLimitOfFiles(t *testing.T) {
	u := testkit.NewUser(t, "git")
	u.Write("a", "A")
	commit(u)
	// tree stores n names for one object, and the other entries.
	tree := func(n int, object, others string) string {
		var entries strings.Builder
		for i := range n {
			fmt.Fprintf(&entries, "%s\t%d\n", object, i)
		}
		cmd := u.Command("git", "mktree")
		cmd.Stdin = strings.NewReader(entries.String() + others)
		return strings.TrimSpace(string(must(cmd.Output())))
	}
	file := "100644 blob " + strings.TrimSpace(u.Run("git", "rev-parse", "HEAD:a"))
	root := tree(2000, "040000 tree "+tree(1000, file, ""), file+"\tlast\n")
	id := strings.TrimSpace(u.Run("git", "commit-tree", "-m", "large", root))
	if _, err := must(open(t, u.Dir).Commit(t.Context(), id)).List("."); err == nil || !strings.Contains(err.Error(), "limit of 2000000 files") {
		t.Errorf("got %v", err)
	}
}
