//go:build unix

package githook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func program(t *testing.T, path, content string) {
	t.Helper()
	testkit.Write(t, path, content)
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestAnExistingHookKeepsRunningAndComesBack(t *testing.T) {
	const theirs, ours = "theirs ran", "mcpgate hooks pre-commit ran"
	const script = "#!/usr/bin/env bash\nexec echo " + theirs + "\n"
	for name, c := range map[string]struct {
		hooksPath string
		files     map[string]string
		// edit turns the hook in .git/hooks into the case's.
		edit string
		off  bool
	}{
		"none":         {off: true},
		"shell":        {files: map[string]string{".git/hooks/pre-commit": script}},
		"not a shell":  {files: map[string]string{".git/hooks/pre-commit": "#!/bin/cat\n" + theirs}},
		"switched off": {files: map[string]string{".git/hooks/pre-commit": script}, edit: "chmod -x pre-commit", off: true},
		"symlink":      {files: map[string]string{"check": script}, edit: "ln -s ../../check pre-commit"},
		"hooksPath":    {hooksPath: "tools/hooks", files: map[string]string{"tools/hooks/pre-commit": script}},
		"husky": {hooksPath: ".husky/_", files: map[string]string{
			".husky/_/pre-commit": "#!/bin/sh\nsh -e .husky/pre-commit\n", ".husky/pre-commit": "echo " + theirs + "\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			fake := filepath.Join(t.TempDir(), "mcpgate")
			u := testkit.NewUser(t, fake)
			t.Setenv("HOME", u.Home)
			for file, content := range c.files {
				program(t, filepath.Join(u.Dir, file), content)
			}
			u.Run("sh", "-c", "cd .git/hooks; "+c.edit)
			if c.hooksPath != "" {
				u.Run("git", "config", "core.hooksPath", c.hooksPath)
			}
			files := func() string {
				return u.Run("sh", "-c", `find . -name 'pre-commit*' -o -name check | sort | while read -r f; do ls -l "$f" | cut -c1-10; cksum "$f"; done`)
			}
			before := files()
			for i, want := range []bool{true, true, false} {
				if result, err := Install(t.Context(), u.Dir, i == 0); err != nil || result.Changed != want || i == 0 && files() != before {
					t.Fatalf("install %d: %+v, %v", i, result, err)
				}
			}
			commit := func(code int) string { return u.Exits(code, "git", "commit", "--allow-empty", "--message=m") }
			program(t, fake, "#!/bin/sh\necho mcpgate \"$@\" ran\n")
			if out := commit(0); !strings.Contains(out, ours) || strings.Contains(out, theirs) == c.off {
				t.Errorf("commit:\n%s", out)
			}
			program(t, fake, "#!/bin/sh\nexit 1\n")
			commit(1)
			if _, err := Uninstall(t.Context(), u.Dir, false); err != nil || files() != before {
				t.Errorf("after uninstalling (%v):\n%swant:\n%s", err, files(), before)
			}
		})
	}
}

func TestAMachineWithoutMcpgateCommitsWithANotice(t *testing.T) {
	u := testkit.NewUser(t, "git")
	t.Setenv("HOME", u.Home)
	result, err := Install(t.Context(), u.Dir, false)
	if err != nil {
		t.Fatal(err)
	}
	if out := u.Run("env", "PATH=/nowhere", result.Path); !strings.Contains(out, "mcpgate is not installed") {
		t.Errorf("output = %q", out)
	}
}
