package main

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func init() {
	commands["hookline"] = hookLine
	commands["fitsschema"] = fitsSchema
}

// hookline FILE EVENT sets $LINE to the command of the event's last hook.
func hookLine(ts *testscript.TestScript, _ bool, args []string) {
	doc, err := confedit.Parse(args[0], []byte(ts.ReadFile(args[0])))
	ts.Check(err)
	groups := doc.Get("hooks", args[1]).Children()
	ts.Setenv("LINE", groups[len(groups)-1].Get("hooks", "0", "command").Scalar())
}

// fitsschema SCHEMA FILE validates each line of the file.
func fitsSchema(ts *testscript.TestScript, _ bool, args []string) {
	schema, err := jsonschema.NewCompiler().Compile(args[0])
	ts.Check(err)
	for line := range strings.Lines(ts.ReadFile(args[1])) {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		ts.Check(err)
		ts.Check(schema.Validate(value))
	}
}

// starterUser returns a user whose project has the starter policy.
func starterUser(t *testing.T) *testkit.User {
	t.Helper()
	program, err := exec.LookPath("mcpgate")
	if err != nil {
		t.Fatal(err)
	}
	u := testkit.NewUser(t, program)
	u.Run("mcpgate", "policy", "init")
	return u
}

func hookCommand(u *testkit.User, event string) *exec.Cmd {
	cmd := u.Command("mcpgate", "hook")
	cmd.Stdin = strings.NewReader(event)
	return cmd
}

// sealed seals the user's receipts, checks the ledger and returns its text.
func sealed(t *testing.T, u *testkit.User) string {
	t.Helper()
	u.Run("mcpgate", "receipts", "seal")
	u.Run("mcpgate", "receipts", "audit")
	segments, _ := filepath.Glob(filepath.Join(u.Dir, "receipts", "*", "*.jsonl"))
	var all []byte
	for _, segment := range segments {
		all = append(all, testkit.Read(t, segment)...)
	}
	return string(all)
}

func TestHookTakesEveryRecordedPayload(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "data", "hook-payloads"), "*", "*.json"))
	u := starterUser(t)
	for _, path := range paths {
		event := strings.ReplaceAll(string(testkit.Read(t, path)), "/home/dev/project", filepath.ToSlash(u.Dir))
		if out, err := hookCommand(u, event).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("%s: %v: %s", path, err, out)
		}
	}
	ledger := sealed(t, u)
	if got := strings.Count(ledger, `"tool_name"`); got != len(paths) {
		t.Errorf("%d receipts for %d events", got, len(paths))
	}
	for _, private := range []string{"my-notes", "my_notes", "demo", "notes.txt", "hello"} {
		if strings.Contains(ledger, private) {
			t.Errorf("the ledger holds %q", private)
		}
	}
}

func TestHookDecidesAHugeInput(t *testing.T) {
	t.Parallel()
	u := starterUser(t)
	for file, code := range map[string]int{"big.txt": 0, "protect.cedar": 2} {
		cmd := hookCommand(u, `{"tool_name":"Write","tool_input":{"content":"`+strings.Repeat(`a line.\n `, 5e6)+`","file_path":"`+file+`"}}`)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || code != 0 && !strings.Contains(string(out), "forbidden by") {
			t.Errorf("%s: %s: %.300s", file, cmd.ProcessState, out)
		}
	}
	if got := strings.Count(sealed(t, u), `"input_digest"`); got != 2 {
		t.Errorf("%d receipts", got)
	}
}

func TestKilledHooksLoseNoAllowedCall(t *testing.T) {
	t.Parallel()
	const hooks, rounds = 32, 6
	u := starterUser(t)
	var allowed [hooks][]string
	var wg sync.WaitGroup
	for h := range hooks {
		wg.Go(func() {
			random, lifetime := rand.New(rand.NewPCG(1, uint64(h))), 50*time.Millisecond
			for round := range rounds {
				id, start := fmt.Sprint(h, "-", round), time.Now()
				cmd := hookCommand(u, `{"tool_name":"Bash","tool_input":{"command":"ls"},"tool_use_id":"`+id+`"}`)
				if err := cmd.Start(); err != nil {
					t.Error(err)
					return
				}
				// Every other hook runs its course, and shows how long one lives on this machine.
				if round%2 == 0 {
					time.AfterFunc(time.Duration(random.Int64N(int64(lifetime))), func() { _ = cmd.Process.Kill() })
				}
				if err := cmd.Wait(); err == nil {
					allowed[h], lifetime = append(allowed[h], id), time.Since(start)
				} else if round%2 == 1 {
					t.Errorf("call %s: %v", id, err)
				}
			}
		})
	}
	wg.Wait()
	ledger, count := sealed(t, u), 0
	for _, ids := range allowed {
		for _, id := range ids {
			count++
			if sum := sha256.Sum256([]byte(id)); strings.Count(ledger, `"request_id":"`+hex.EncodeToString(sum[:8])) != 1 {
				t.Errorf("call %s was allowed without exactly one receipt", id)
			}
		}
	}
	if count == hooks*rounds {
		t.Error("no hook was killed")
	}
}
