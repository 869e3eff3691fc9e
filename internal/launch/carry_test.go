package launch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func TestCarryData(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", os.Getenv("HOME"))
	clock := time.Now().Add(-time.Hour)
	write := func(dir, name, content string) {
		path := filepath.Join(dir, name)
		_ = os.Remove(path)
		testkit.Write(t, path, content)
		if clock = clock.Add(time.Minute); os.Chtimes(path, clock, clock) != nil {
			t.Fatal("cannot date", path)
		}
	}
	install := func(version string) string {
		dir := filepath.Join(t.TempDir(), "tree")
		write(dir, "pkg/index.js", version)
		write(dir, "pkg/README", version)
		write(dir, "../current", "tree")
		return dir
	}
	root := t.TempDir()
	start := func(identifier, dir string, want map[string]string) {
		t.Helper()
		pinned := &lock.Pinned{Name: "notes", Artifact: lock.Artifact{RegistryType: lock.NPM, Identifier: identifier}}
		if err := carryData(Request{Root: root, Pinned: pinned}, dir); err != nil {
			t.Fatal(err)
		}
		for name, content := range want {
			if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != content {
				t.Errorf("%s = %q, want %q", name, got, content)
			}
		}
	}

	one := install("1")
	start("notes", one, nil)
	write(one, "pkg/data/notes.jsonl", "first")
	write(one, "pkg/index.js", "edited")
	two, three := install("2"), install("3")
	start("notes", two, map[string]string{"pkg/data/notes.jsonl": "first", "pkg/index.js": "2", "pkg/README": "2"})
	start("notes", three, map[string]string{"pkg/data/notes.jsonl": "first"})
	start("other", install("4"), map[string]string{"pkg/data/notes.jsonl": ""})

	// Going back takes the newer data along, and never replaces it with older.
	clock = time.Now()
	write(three, "pkg/data/notes.jsonl", "second")
	start("notes", two, map[string]string{"pkg/data/notes.jsonl": "second"})
	write(one, "pkg/data/notes.jsonl", "third")
	start("notes", one, map[string]string{"pkg/data/notes.jsonl": "third"})

	if err := os.RemoveAll(filepath.Dir(one)); err != nil {
		t.Fatal(err)
	}
	start("notes", two, map[string]string{"pkg/data/notes.jsonl": "second"})
}
