//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// hookRepository commits the files that the pre-commit framework builds the hook from.
func hookRepository(t *testing.T) (dir, commit string) {
	u := testkit.NewUser(t, mcpgate)
	u.Run("git", "--work-tree", testkit.Root(), "add", "--all")
	u.Run("git", "commit", "--quiet", "--message=hook")
	return u.Dir, strings.TrimSpace(u.Run("git", "rev-parse", "HEAD"))
}

// goEnvironment lets a user's build use this machine's caches, and no network.
func goEnvironment(t *testing.T) []string {
	env := []string{"GOPROXY=off", "CGO_ENABLED=0"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		env = append(env, name+"="+strings.TrimSpace(string(value)))
	}
	return env
}

func TestPreCommitFramework(t *testing.T) {
	repository, commit := hookRepository(t)
	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, goEnvironment(t)...)
	u.Write(".pre-commit-config.yaml", "repos:\n- repo: "+repository+"\n  rev: "+commit+"\n  hooks: [{id: mcpgate}]\n")
	u.Write("file", "0\n")
	u.Run(mcpgate, "policy", "init")
	u.Run("pre-commit", "install")
	u.Run("git", "add", "--all")
	commitWith := func(segments int, options ...string) {
		t.Helper()
		u.Run(mcpgate, "sign", "--tool", "Read", "--input", "{}")
		out := u.Run("git", append([]string{"commit", "--allow-empty", "--message=work"}, options...)...)
		if got := strings.Count(u.Run("git", "ls-tree", "-r", "HEAD", "receipts"), "\n"); got != segments || !strings.Contains(out, "Passed") {
			t.Fatalf("%d segments, want %d\n%s", got, segments, out)
		}
	}
	commitWith(1)
	// This is also the install from a git URL. Its version names the commit, and no edit.
	built := onlyFile(t, u.Home, ".cache", "pre-commit", "repo*", "golangenv-*", "bin", "mcpgate")
	if version := u.Run(built, "--version"); !strings.HasSuffix(version, "-"+commit[:12]+"\n") {
		t.Errorf("the build of %s has the version %q", commit, version)
	}
	tryMainJob(testkit.NewUser(t, built))
	u.Write("file", "unstaged, so the framework sets it aside\n")
	commitWith(2)
	commitWith(2, "file")
	commitWith(3, "--all")

	// The plain hook goes beside the framework's, and outlives its reinstalling.
	u.Run(mcpgate, "hooks", "install")
	u.Run("pre-commit", "install")
	if hook := u.Read(".git/hooks/pre-commit.legacy"); !strings.Contains(hook, "mcpgate hooks pre-commit") {
		t.Errorf("hook = %s", hook)
	}
	commitWith(4)
	u.Run(mcpgate, "hooks", "uninstall")

	segments, _ := filepath.Glob(filepath.Join(u.Dir, "receipts", "*", "*"))
	if err := os.Truncate(segments[0], 100); err != nil {
		t.Fatal(err)
	}
	if out := u.Exits(1, "git", "commit", "--all", "--message=tampered"); !strings.Contains(out, "segment-changed") {
		t.Errorf("commit:\n%s", out)
	}
}
