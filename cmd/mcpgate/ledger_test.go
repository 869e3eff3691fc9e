package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func init() {
	programs["record-call"] = recordCall
	commands["hooked-repo"] = hookedRepo
	commands["segments"] = countSegments
	commands["pick-segment"] = pickSegment
}

// record-call TOOL DECISION [INPUT [POLICY]] records a decision in the working folder's project.
func recordCall() {
	args := append(os.Args[1:], "", "")
	root, _ := os.Getwd()
	r, err := ledger.Open(root, "")
	if err == nil {
		_, err = r.Decide(ledger.Decision{Tool: args[0], Decision: args[1], Input: []byte(args[2]), Policy: args[3]})
	}
	if err != nil {
		log.Fatal(err)
	}
}

// hooked-repo makes the working folder a project with a first commit, and the git hook installed.
func hookedRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.WriteFile(ts.MkAbs("protect.cedar"), []byte(`permit (principal, action, resource);
forbid (principal, action, resource == Tool::"Write");
`), 0o644))
	ts.Check(os.WriteFile(ts.MkAbs("file"), []byte("0\n"), 0o644))
	ts.Check(ts.Exec("git", "init", "--quiet"))
	ts.Check(ts.Exec("git", "add", "protect.cedar", "file"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message=first"))
	ts.Check(os.WriteFile(ts.MkAbs(".git/hooks/pre-commit"), []byte(hooks.WithGitHook(hooks.GitScript, "")), 0o755))
}

func segmentsAt(ts *testscript.TestScript, commit string) []string {
	ts.Check(ts.Exec("git", "ls-tree", "-r", "--name-only", commit, "receipts"))
	return strings.Fields(ts.ReadFile("stdout"))
}

// segments COMMIT N demands that the commit has so many.
func countSegments(ts *testscript.TestScript, _ bool, args []string) {
	if found := segmentsAt(ts, args[0]); strconv.Itoa(len(found)) != args[1] {
		ts.Fatalf("%s has %d segments, want %s", args[0], len(found), args[1])
	}
}

// pick-segment VAR COMMIT sets the variable to the one segment that the commit adds, and VAR_SIGNER to its signer.
func pickSegment(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "diff-tree", "--root", "-r", "--no-commit-id", "--name-only", "--diff-filter=A", args[1], "receipts"))
	added := strings.Fields(ts.ReadFile("stdout"))
	if len(added) != 1 {
		ts.Fatalf("%s adds %v", args[1], added)
	}
	ts.Setenv(args[0], added[0])
	ts.Setenv(args[0]+"_SIGNER", strings.Split(added[0], "/")[1])
}

func TestLabelledReceiptVerdicts(t *testing.T) {
	t.Parallel()
	dir := testkit.Shared(t, "data", "receipts")
	for line := range bytes.Lines(testkit.Read(t, dir, "expected.jsonl")) {
		var want struct {
			File, Check, Key, JWKS, Previous, Outcome, Code string
			Exit, Line, Chains                              int
		}
		if err := json.Unmarshal(line, &want, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatal(err)
		}
		args := []string{"receipts", "verify", "--json"}
		for flag, value := range map[string]string{"--key": want.Key, "--jwks": want.JWKS, "--previous": want.Previous} {
			if value != "" {
				args = append(args, flag, value)
			}
		}
		if want.Check == "sequence" {
			args = append(args, "--replay-chain")
		}
		cmd := exec.Command("mcpgate", append(args, want.File)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + filepath.Join(t.TempDir(), "none")}
		out, err := cmd.Output()
		var got ledger.Summary
		if jsonErr := json.Unmarshal(out, &got); jsonErr != nil {
			t.Fatal(want.File, errors.Join(err, jsonErr))
		}
		if cmd.ProcessState.ExitCode() != want.Exit || string(got.Verdict) != want.Outcome || want.Code != "" && string(got.Code) != want.Code ||
			want.Line != 0 && got.Line != want.Line || want.Chains != 0 && got.Chains != want.Chains {
			t.Errorf("%s%s", line, out)
		}
	}
}
