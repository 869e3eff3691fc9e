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

func TestJournalFinishesOnlyWhatWasLeftAsItWas(t *testing.T) {
	for name, c := range map[string]struct{ first, second, want string }{
		"interrupted": {"new", "old", "new"}, "edited since": {"new", "mine", "mine"}, "undone": {"old", "old", "old"},
	} {
		root := t.TempDir()
		journal := safefile.Journal(filepath.Join(t.TempDir(), "journal"))
		testkit.Write(t, filepath.Join(root, "first"), "old")
		testkit.Write(t, filepath.Join(root, "second"), "old")
		// No file can replace a folder, so the work stops there.
		testkit.Write(t, filepath.Join(root, "empty", "in the way"), "")
		if journal.Apply(root, []safefile.Change{{Path: "first", Data: []byte("new")}, {Path: "empty", Data: []byte{}}, {Path: "second", Data: []byte("new")}}) == nil {
			t.Fatal("a folder was replaced")
		}
		testkit.Write(t, filepath.Join(root, "first"), c.first)
		testkit.Write(t, filepath.Join(root, "second"), c.second)
		if err := os.RemoveAll(filepath.Join(root, "empty")); err != nil {
			t.Fatal(err)
		}
		_, err := journal.Finish(root)
		_, absent := os.Stat(filepath.Join(root, "empty"))
		if got := string(testkit.Read(t, root, "second")); err != nil || got != c.want || (absent == nil) != (c.want == "new") {
			t.Errorf("%s: %q, %v, %v", name, got, err, absent)
		}
	}
}

func TestAProgramThatCannotStartIsNoDiskFault(t *testing.T) {
	for err, want := range map[error]bool{
		&os.PathError{Op: "open", Err: os.ErrPermission}: true, &os.LinkError{Op: "rename", Err: os.ErrPermission}: true,
		&os.PathError{Op: "fork/exec", Err: os.ErrPermission}: false, &os.PathError{Op: "open", Err: os.ErrNotExist}: false,
	} {
		if strings.Contains(safefile.Advise(err).Error(), "hint:") != want {
			t.Errorf("%v", safefile.Advise(err))
		}
	}
}
