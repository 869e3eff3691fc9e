package enforce

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/receipts"
)

const (
	permitAll = "permit (principal, action, resource);\n"
	manifest  = "version: \"1\"\nservers:\n  my-notes: {command: notes}\n"
	surface   = `{"surfaceVersion":1,"tools":[{"name":"drop.all","annotations":{"destructiveHint":true}},{"name":"echo"}]}`
)

func forbid(tool string) string {
	return `@id("no") forbid (principal, action, resource == Tool::"` + tool + `");`
}

// project makes a repository with the files, which are pairs of name and content.
func project(t *testing.T, files ...string) (root string) {
	t.Helper()
	home, root := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for files = append(files, ".git/HEAD", ""); len(files) > 0; files = files[2:] {
		testkit.Write(t, filepath.Join(root, files[0]), files[1])
	}
	return root
}

func open(t *testing.T, start string) *Enforcer {
	t.Helper()
	e, err := Open(start)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

// spooled returns the named members of each receipt in the spool, a receipt to a line.
func spooled(t *testing.T, root string, members ...string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, ".git", "mcpgate", "*", "spool", "*"))
	var all []string
	for _, path := range paths {
		for line := range bytes.Lines(testkit.Read(t, path)) {
			var words []string
			for _, name := range members {
				words = append(words, frame.Text(frame.Get(line, "payload", name)))
			}
			all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
	return strings.Join(all, "\n")
}

func wantReceipts(t *testing.T, root string, want ...string) {
	t.Helper()
	if got := spooled(t, root, "tool_name", "decision", "reason", "outcome"); got != strings.Join(want, "\n") {
		t.Errorf("the receipts are\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func handle(t *testing.T, e *Enforcer, entry, payload string) hooks.Reply {
	t.Helper()
	event, err := hooks.Parse([]byte(payload), "")
	if err != nil {
		t.Fatal(err)
	}
	return e.Handle(event, entry)
}

func TestHookAndRelayGiveOneReceipt(t *testing.T) {
	root := project(t, "mcpm.yaml", manifest, ".mcpm/surface/my-notes.json", surface, "protect.cedar", permitAll+forbid("mcp__my-notes__drop.all"))
	e := open(t, root)
	const codex = `{"hook_event_name":"PreToolUse","turn_id":"t","tool_input":{"a": 1},`
	handle(t, e, "codex", codex+`"tool_use_id":"1","tool_name":"mcp__my_notes__echo"}`)
	v := e.Decide(Call{ID: "1", Server: "my-notes", Tool: "echo", Input: []byte(`{"a":1}`)})
	if err := e.Outcome(v, ledger.Hash([]byte("{}")), receipts.Succeeded); err != nil || !v.Allowed() {
		t.Fatal(v, err)
	}
	if reply := handle(t, e, "codex", codex+`"tool_use_id":"2","tool_name":"mcp__my_notes__drop_all"}`); !strings.Contains(reply.Stderr, "no (protect.cedar:2)") {
		t.Error(reply)
	}
	e.Decide(Call{Server: "my-notes", Tool: "echo", Blocked: "exfiltration"})
	wantReceipts(t, root, "mcp__my-notes__echo allow cedar_allow", "mcp__my-notes__echo ok",
		"mcp__my-notes__drop.all deny cedar_deny", "mcp__my-notes__echo deny guard_block")
	if !e.AlwaysDenies(Call{Server: "my-notes", Tool: "drop.all"}) || e.AlwaysDenies(Call{Server: "my-notes", Tool: "echo"}) {
		t.Error("the wrong tool is always denied")
	}
}

func TestUndeclaredServersAreNotNamed(t *testing.T) {
	root := project(t, "protect.cedar", permitAll)
	e := open(t, root)
	e.Decide(Call{Server: "job-hunt", Tool: "find"})
	handle(t, e, "", `{"hook_event_name":"tool.execute.before","tool_name":"job_hunt_find"}`)
	handle(t, e, "", `{"toolName":"job-hunt-find","toolArgs":{}}`)
	const want = "mcp__undeclared__find allow cedar_allow"
	wantReceipts(t, root, want, want, want)
}

func TestCallsWithoutAnID(t *testing.T) {
	root := project(t, "protect.cedar", permitAll)
	e := open(t, root)
	for _, event := range []string{"BeforeTool", "BeforeTool", "AfterTool", "AfterTool"} {
		for _, entry := range []string{"gemini-cli", "gemini-cli-user"} {
			handle(t, e, entry, `{"hook_event_name":"`+event+`","timestamp":"`+event+`","tool_name":"read_file","tool_input":{"file_path":"a"}}`)
		}
	}
	wantReceipts(t, root, "Read allow cedar_allow", "Read allow cedar_allow", "Read ok", "Read ok")
	if ids := strings.Fields(spooled(t, root, "request_id")); ids[0] == ids[1] || ids[0] != ids[3] || ids[1] != ids[2] {
		t.Errorf("the outcomes are not those of the two calls: %q", ids)
	}
}

func TestCursorsTwoEventsGiveOneReceipt(t *testing.T) {
	root := project(t, "mcpm.yaml", manifest, ".mcpm/surface/my-notes.json", surface, "protect.cedar", permitAll)
	e := open(t, root)
	for _, id := range []string{"1", "2"} {
		general := `"tool_use_id":"` + id + `","tool_name":"MCP:echo","tool_input":{"a": 1, "b": 2}}`
		for _, event := range []string{
			`"preToolUse",` + general,
			`"beforeMCPExecution","mcp_server_name":"my-notes","tool_name":"echo","tool_input":"{\"b\":2,\"a\":1}"}`,
			`"postToolUse",` + general,
		} {
			for _, entry := range []string{"cursor", "cursor-user"} {
				handle(t, e, entry, `{"cursor_version":"3","conversation_id":"c","hook_event_name":`+event)
			}
		}
	}
	const decision, outcome = "mcp__my-notes__echo allow cedar_allow", "mcp__my-notes__echo ok"
	wantReceipts(t, root, decision, outcome, decision, outcome)
	if ids := strings.Fields(spooled(t, root, "request_id")); ids[0] != ids[1] || ids[2] != ids[3] || ids[0] == ids[2] {
		t.Errorf("the outcomes are not those of the two calls: %q", ids)
	}
}

func TestARuleMayNameAToolAsClaudeCodeDoes(t *testing.T) {
	for rule, denied := range map[string]string{
		"PowerShell": "PowerShell", "Bash": "Bash PowerShell", "NotebookEdit": "NotebookEdit", "Edit": "Edit NotebookEdit", "Task": "Agent",
	} {
		e := open(t, project(t, "protect.cedar", permitAll+forbid(rule)))
		for _, tool := range []string{"Bash", "PowerShell", "Edit", "NotebookEdit", "Agent", "mcp__a__PowerShell"} {
			reply := handle(t, e, "", `{"hook_event_name":"PreToolUse","tool_name":"`+tool+`","tool_input":{"command":"ls","path":"a"}}`)
			if (reply.Code == hooks.Denied) != slices.Contains(strings.Fields(denied), tool) {
				t.Errorf("a forbid of %s answers %s with %+v", rule, tool, reply)
			}
		}
	}
}

func TestApprovalReachesTheRelayOnce(t *testing.T) {
	root := project(t, "mcpm.yaml", manifest, "protect.cedar", permitAll+`@ask("sure?") `+forbid("echo"))
	e := open(t, root)
	call := Call{ID: "1", Server: "my-notes", Tool: "echo", Input: []byte(`{"a":1}`)}
	const payload = `"hook_event_name":"PreToolUse","tool_name":"mcp__my-notes__echo","tool_input":{"a":1}}`
	if reply := handle(t, e, "", `{"turn_id":"t",`+payload); reply.Code != hooks.Denied || e.Decide(call).Allowed() {
		t.Errorf("a call that nobody could approve was allowed: %+v", reply)
	}
	if reply := handle(t, e, "", `{"tool_use_id":"1",`+payload); reply.Code != 0 || !strings.Contains(reply.Stdout, `"ask"`) {
		t.Error(reply)
	}
	if !e.Decide(call).Allowed() || e.Decide(call).Allowed() {
		t.Error("an approval must allow exactly one call")
	}
}

func TestPolicyChangesAreFollowed(t *testing.T) {
	root := project(t, "protect.cedar", permitAll, "inner/mcpm.yaml", manifest)
	e := open(t, filepath.Join(root, "inner"))
	for _, step := range []struct{ file, content, want string }{
		{"inner/notes.txt", "", "there is no policy"},
		{"inner/protect.cedar", "permit (", "the policy cannot be used: protect.cedar:1"},
		{"inner/protect.cedar", permitAll, "permitted by"},
		{"protect.cedar", forbid("other"), "permitted by"},
		{"protect.cedar", forbid("echo"), "a rule of the project in " + root},
		{"inner/mcpm.yaml", manifest + "policy: {cedar: gone.cedar}\n", "no such policy file"},
	} {
		testkit.Write(t, filepath.Join(root, step.file), step.content)
		time.Sleep(2 * recheckAfter)
		if v := e.Decide(Call{Server: "my-notes", Tool: "echo"}); !strings.Contains(v.Reason, step.want) {
			t.Errorf("after %s: %s", step.file, v.Reason)
		}
	}
}

func TestNoReceiptNoCall(t *testing.T) {
	root := project(t, "protect.cedar", permitAll, ".git/mcpgate", "in the way")
	if v := open(t, root).Decide(Call{Server: "s", Tool: "t"}); v.Allowed() || !strings.Contains(v.Reason, "receipt") {
		t.Error(v)
	}
	if reply := handle(t, open(t, root), "", `{"hook_event_name":"PostToolUse","tool_name":"Read"}`); reply.Code != 0 || reply.Stderr == "" {
		t.Error(reply)
	}
	testkit.Write(t, filepath.Join(root, "mcpm.yaml"), manifest+"policy: {ledger: false}\n")
	if v := open(t, root).Decide(Call{Server: "s", Tool: "t"}); !v.Allowed() {
		t.Error(v)
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("boom") }

func TestEveryFailureDenies(t *testing.T) {
	root := project(t, "protect.cedar", permitAll)
	stalled, w := io.Pipe()
	defer w.Close()
	for want, stdin := range map[string]io.Reader{"boom": panicking{}, "no decision within": stalled, "closed": iotest.ErrReader(os.ErrClosed)} {
		if reply := (Hook{Stdin: stdin, Start: root, Deadline: 300 * time.Millisecond}).Run(); reply.Code != hooks.Denied || !strings.Contains(reply.Stderr, want) {
			t.Errorf("%s: %+v", want, reply)
		}
	}
}
