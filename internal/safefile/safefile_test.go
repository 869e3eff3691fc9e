package safefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func symlink(t *testing.T, target, link string) {
	t.Helper()
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	symlink(t, "target", link)
	if err := safefile.Write(link, []byte("new"), safefile.Shared); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(target)
	if err != nil || info.Mode().Perm() != 0o600 || string(testkit.Read(t, target)) != "new" {
		t.Errorf("target = %v, %v", info, err)
	}
}

func TestApplyChangesAllOrNothing(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	testkit.Write(t, filepath.Join(root, "a"), "old")
	symlink(t, outside, filepath.Join(root, "out"))
	symlink(t, filepath.Join(outside, "absent"), filepath.Join(root, "dangling"))
	for _, path := range []string{"out/x", "dangling", "../x", "a/under-a-file"} {
		err := safefile.Apply(root, []safefile.Change{{Path: "a", Data: []byte("new")}, {Path: path, Data: []byte("x")}})
		inside, _ := os.ReadDir(root)
		escaped, _ := os.ReadDir(outside)
		if err == nil || string(testkit.Read(t, root, "a")) != "old" || len(inside) != 3 || len(escaped) != 0 {
			t.Errorf("%s: error %v, inside %v, outside %v", path, err, inside, escaped)
		}
	}
}

func TestPending(t *testing.T) {
	root := t.TempDir()
	testkit.Write(t, filepath.Join(root, "same"), "x")
	testkit.Write(t, filepath.Join(root, "empty"), "")
	pending, err := safefile.Pending(root, []safefile.Change{{Path: "same", Data: []byte("x")}, {Path: "absent"}, {Path: "empty"}, {Path: "new", Data: []byte{}}})
	if err != nil || len(pending) != 2 || pending[0].Path != "empty" || pending[1].Path != "new" {
		t.Errorf("pending = %v, %v", pending, err)
	}
}

func TestReadRefusesHugeFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge")
	testkit.Write(t, path, "")
	if err := os.Truncate(path, safefile.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := safefile.Read(path); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("error = %v", err)
	}
}
