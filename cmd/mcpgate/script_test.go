package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

// Other test files add their fakes to these, in init.
var (
	// programs are on a story's PATH.
	programs = map[string]func(){"mcpgate": main}
	// commands run inside the test process.
	commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){"exits": exits}
)

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// TestScript plays the stories in testdata/script/AREA. Select one with -run Script/AREA/NAME.
func TestScript(t *testing.T) {
	areas, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:                 area,
				Cmds:                commands,
				Setup:               setup,
				Condition:           condition,
				RequireExplicitExec: true,
				UpdateScripts:       *testkit.Update,
			})
		})
	}
}

var shared = filepath.Join(testkit.Root(), "..", "shared")

// setup gives a story a scratch home beside its folder, a git identity, and no outside service.
func setup(env *testscript.Env) error {
	home := env.WorkDir + "-home"
	env.Defer(func() { _ = os.RemoveAll(home) })
	env.Vars = append(env.Vars,
		"HOME="+home, "USERPROFILE="+home,
		"ROOT="+testkit.Root(), "SHARED="+shared,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"MCPM_DISABLE_OS_KEYCHAIN=1",
		// Go never proxies loopback, so this stops exactly the requests that would leave the machine.
		"HTTP_PROXY=http://127.0.0.1:1", "HTTPS_PROXY=http://127.0.0.1:1",
	)
	serveOSV(env)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[init]\ndefaultBranch = main\n"), 0o600)
}

// condition adds [shared], which holds where the reference data is beside the checkout, and [sandbox].
func condition(name string) (bool, error) {
	if name == "sandbox" {
		return sandbox.Probe().Missing == "", nil
	}
	if name != "shared" {
		return false, errors.New("unknown condition " + name)
	}
	_, err := os.Stat(shared)
	return err == nil, nil
}

// exits CODE PROGRAM [ARG…] runs a program and demands that exit code.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG…]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
