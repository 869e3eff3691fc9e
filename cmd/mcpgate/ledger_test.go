package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/receipts"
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

func TestAKeySetAtAURLIsAllThatIsTrusted(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("mcpgate")
	if err != nil {
		t.Fatal(err)
	}
	user := testkit.NewUser(t, program)
	user.Run("mcpgate", "sign", "--tool", "Read", "--dir", "log")
	own, err := receipts.ParseKey(testkit.Read(t, user.Home, ".mcpm", "keys", "signing.json"))
	if err != nil {
		t.Fatal(err)
	}
	set := func(key receipts.Key) string { return `{"keys":[` + string(key.Public().Signer().File()) + `]}` }
	bodies := map[string]string{"/own": set(own), "/other": set(receipts.NewKey([32]byte{1})), "/empty": "", "/page": "<html>"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := bodies[r.URL.Path]; ok {
			_, _ = io.WriteString(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/own": "0 valid: 1 of 1", "/other": "2 .*the key set has no key", "/empty": "2 error: --jwks", "/page": "2 error: --jwks", "/gone": "2 error: .*404",
	} {
		cmd := user.Command(program, "receipts", "verify", "--jwks", server.URL+path, "log")
		out, _ := cmd.CombinedOutput()
		if got := fmt.Sprintf("%d %s", cmd.ProcessState.ExitCode(), out); !regexp.MustCompile("^" + want).MatchString(got) {
			t.Errorf("%s: want %s, got %s", path, want, got)
		}
	}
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
