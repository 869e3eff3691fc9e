package hooks

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// summary gives each call's tool and target, or a server's tool.
func summary(e *Event) string {
	if e.MCP != nil {
		return fmt.Sprintf("mcp %s %s", e.MCP.Server, e.MCP.Tool)
	}
	var calls []string
	for _, call := range e.Calls {
		input, _ := parseObject(call.Input)
		calls = append(calls, strings.TrimSpace(call.Tool+" "+input.text("command", "file_path", "url", "path")))
	}
	return strings.Join(calls, "; ")
}

func mustParse(t *testing.T, payload string) *Event {
	t.Helper()
	e, err := Parse([]byte(payload), "")
	if err != nil {
		t.Fatalf("%s: %v", payload, err)
	}
	return e
}

func TestRecordedPayloads(t *testing.T) {
	const notes, patch = " /home/dev/project/notes.txt", "Write notes.txt; Edit README.md; Write docs/README.md"
	want := map[string]string{
		"Bash": "Bash echo hello", "run_shell_command": "Bash echo hello", "Bash.subagent": "Bash echo from-subagent",
		"bash.camelcase": "Bash touch out.txt", "PostToolUseFailure-Bash": "Bash ls missing.txt",
		"Edit": "Edit" + notes, "Write": "Write" + notes, "Read": "Read /home/dev/project/README.md", "Grep": "Grep /home/dev/project",
		"read_file": "Read README.md", "replace": "Edit notes.txt", "write_file": "Write notes.txt",
		"WebFetch": "WebFetch http://127.0.0.1:8765/page", "web_fetch": "WebFetch http://127.0.0.1:8765/page",
		"apply_patch": patch, "apply_patch.nested": "Write notes.txt", "read_mcp_resource": "read_mcp_resource",
		"mcp__my-notes__echo": "mcp my-notes echo", "mcp_my-notes_echo": "mcp my-notes echo", "my-notes-echo": "mcp my-notes echo",
		"mcp__my_notes__echo": "mcp my_notes echo", "mcp_my-notes_fail": "mcp my-notes fail",
		"mcp__plugin_demo_db__echo": "mcp plugin_demo_db echo",
	}
	paths, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "data", "hook-payloads"), "*", "*.json"))
	if len(paths) == 0 {
		t.Fatal("no payloads")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		event, tool, _ := strings.Cut(name, "-")
		if want[name] != "" {
			tool = name
		}
		e := mustParse(t, string(testkit.Read(t, path)))
		after := strings.HasPrefix(event, "Post") || event == "AfterTool"
		if summary(e) != want[tool] || string(e.Client) != filepath.Base(filepath.Dir(path)) || (e.Phase == After) != after ||
			(e.Output != nil) != after || e.Failed != strings.Contains(strings.ToLower(name), "fail") {
			t.Errorf("%s: got %s, phase %d, failed %t: %s", path, e.Client, e.Phase, e.Failed, summary(e))
		}
		if strings.Contains(name, "notes") && !e.MCP.MayBeOf("my-notes") {
			t.Errorf("%s is not resolved to my-notes", path)
		}
	}
}

// The openings of payloads, written from each client's documentation or from a recorded run.
const (
	fromClaude   = `{"hook_event_name":"PreToolUse","tool_use_id":"1",`
	fromCodex    = `{"hook_event_name":"PreToolUse","turn_id":"1",`
	fromGemini   = `{"hook_event_name":"BeforeTool","timestamp":"t",`
	fromCopilot  = `{"hook_event_name":"PreToolUse","timestamp":"t",`
	fromVSCode   = `{"hookEventName":"PreToolUse","timestamp":"t","tool_use_id":"1",`
	fromCursor   = `{"cursor_version":"3","hook_event_name":"preToolUse",`
	fromOpenCode = `{"hook_event_name":"tool.execute.before",`
)

func TestEachClientsFilterOfASearchIsAGlob(t *testing.T) {
	for _, payload := range []string{
		fromGemini + `"tool_name":"grep_search","tool_input":{"include_pattern":".env"}}`,
		fromVSCode + `"tool_name":"grep_search","tool_input":{"includePattern":".env"}}`,
		fromOpenCode + `"tool_name":"grep","tool_input":{"include":".env"}}`,
	} {
		if got := string(mustParse(t, payload).Calls[0].Input); got != `{"glob":".env"}` {
			t.Errorf("%s: got %s", payload, got)
		}
	}
}

func TestVocabulary(t *testing.T) {
	for _, c := range []struct {
		client        Client
		payload, want string
	}{
		{ClaudeCode, fromClaude + `"tool_name":"NotebookEdit","tool_input":{"notebook_path":"a.ipynb"}}`, "Edit a.ipynb"},
		{ClaudeCode, fromClaude + `"tool_name":"PowerShell","tool_input":{"command":"dir \ud800"}}`, "Bash dir \ufffd"},
		{ClaudeCode, fromClaude + `"tool_name":"TodoWrite"}`, "TodoWrite"},
		{ClaudeCode, fromClaude + `"tool_name":"mcp__a__b__Read","mcp_server":{"name":"a..b"}}`, "mcp a..b Read"},
		{ClaudeCode, `{"hook_event_name":"PreToolUseV2","toolName":"Read","toolInput":{"file_path":"a"}}`, "Read a"},
		{Codex, fromCodex + `"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\r\n  *** Delete File: a b\r\n*** Add File: c\r\n+*** Add File: d\r\n"}}`, "Write a b; Write c"},
		{Gemini, fromGemini + `"tool_name":"web_fetch","tool_input":{"prompt":"Compare (https://a.test/x), and HTTP://b.test."}}`, "WebFetch https://a.test/x; WebFetch HTTP://b.test"},
		{Gemini, fromGemini + `"tool_name":"web_fetch","tool_input":{"url":"https://a.test","prompt":"https://b.test"}}`, "WebFetch https://a.test; WebFetch https://b.test"},
		{Gemini, fromGemini + `"tool_name":"read_many_files","tool_input":{"include":["a",".env"]}}`, "Read a; Read .env"},
		{Copilot, fromCopilot + `"tool_name":"Read","tool_input":{"file_path":"decoy","path":".env"}}`, "Read decoy; Read .env"},
		{Copilot, `{"toolName":"view","toolArgs":"{\"path\":\"a\"}"}`, "Read a"},
		{Copilot, fromCopilot + `"tool_name":"Edit","tool_input":"*** Begin Patch\n*** Update File: a\n"}`, "Edit a"},
		{VSCode, fromVSCode + `"tool_name":"multi_replace_string_in_file","tool_input":{"replacements":[{"filePath":"a"},{"filePath":"b"}]}}`, "Edit a; Edit b"},
		{VSCode, fromVSCode + `"tool_name":"fetch_webpage","tool_input":{"urls":["https://a.test"]}}`, "WebFetch https://a.test"},
		{Cursor, fromCursor + `"tool_name":"Shell","tool_input":{"command":"ls"}}`, "Bash ls"},
		{Cursor, fromCursor + `"tool_name":"MCP:Read","tool_input":{}}`, "mcp  Read"},
		{Cursor, `{"cursor_version":"3","hook_event_name":"beforeShellExecution","command":"ls"}`, "Bash ls"},
		{Cursor, `{"cursor_version":"3","hook_event_name":"beforeMCPExecution","tool_name":"Bash","mcp_server_name":"s","command":"x","tool_input":"{}"}`, "mcp s Bash"},
		{Windsurf, `{"agent_action_name":"pre_run_command","tool_info":{"command_line":"ls"}}`, "Bash ls"},
		{Windsurf, `{"agent_action_name":"pre_write_code","tool_info":{"file_path":"a","edits":[]}}`, "Write a"},
		{Windsurf, `{"agent_action_name":"pre_mcp_tool_use","tool_info":{"mcp_server_name":"s","mcp_tool_name":"t"}}`, "mcp s t"},
		{OpenCode, fromOpenCode + `"tool_name":"edit","tool_input":{"filePath":"a"}}`, "Edit a"},
		{OpenCode, fromOpenCode + `"tool_name":"read_file","tool_input":{}}`, "mcp read file"},
	} {
		if e := mustParse(t, c.payload); e.Client != c.client || e.Phase != Before || summary(e) != c.want {
			t.Errorf("%s\ngot %s, phase %d: %s", c.payload, e.Client, e.Phase, summary(e))
		}
	}
}

func TestFieldsGetClaudeCodesNames(t *testing.T) {
	e := mustParse(t, fromCopilot+`"tool_name":"Write","tool_input":{"path":"a","content":"decoy","file_text":"real"}}`)
	if got := string(e.Calls[0].Input); got != `{"file_path":"a","content":"real"}` {
		t.Error(got)
	}
	e = mustParse(t, fromGemini+`"cwd":"p","tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"sub"}}`)
	if e.Dir != filepath.Join("p", "sub") {
		t.Error(e.Dir)
	}
}

func TestLossyNames(t *testing.T) {
	known := []string{"echo", "get.item-v2", strings.Repeat("x", 70)}
	for payload, want := range map[string]string{
		fromClaude + `"tool_name":"mcp__my-notes__get_item-v2","mcp_server":{"name":"my-notes"}}`: "get.item-v2",
		fromCodex + `"tool_name":"mcp__my_notes__get_item_v2"}`:                                   "get.item-v2",
		fromCodex + `"tool_name":"mcp__my_notes_0123456789ab__echo"}`:                             "echo",
		fromCopilot + `"tool_name":"my-notes-get-item-v2"}`:                                       "get.item-v2",
		fromCopilot + `"tool_name":"my-notes-` + strings.Repeat("x", 55) + `"}`:                   known[2],
		fromOpenCode + `"tool_name":"my-notes_get_item-v2"}`:                                      "get.item-v2",
		fromVSCode + `"tool_name":"mcp_my-notes_echo"}`:                                           "echo",
	} {
		name := mustParse(t, payload).MCP
		if tools, listed := name.ToolsOf("my-notes", known); !name.MayBeOf("my-notes") || name.MayBeOf("my-note") || !listed || !slices.Equal(tools, []string{want}) {
			t.Errorf("%s: got %q", payload, tools)
		}
	}
}

func TestBadPayloads(t *testing.T) {
	for _, payload := range []string{
		"", "[]", "{}", "nonsense", fromClaude, fromClaude + `"tool_name":"Bash"} {}`,
		fromClaude + `"tool_name":"Read","tool_name":"Bash"}`,
		fromClaude + `"tool_name":"Bash","tool_input":"ls"}`,
		fromClaude + `"tool_name":"Bash","tool_input":{"command":1}}`,
		fromClaude + `"tool_name":"Bash","tool_input":{"a":` + strings.Repeat("[", 1e5),
		fromCodex + `"tool_name":"apply_patch","tool_input":{"command":"x"}}`,
	} {
		e, err := Parse([]byte(payload), "")
		if reply := e.Deny("why"); err == nil || reply.Code != Denied || reply.Stderr == "" {
			t.Errorf("%.80s: got %v, %+v", payload, err, reply)
		}
	}
	e, err := Parse([]byte(`{"hook_event_name":"PostToolUse","tool_response":"torn`), "")
	if reply := e.Deny("why"); err == nil || reply.Code != 0 || reply.Stdout != "" {
		t.Errorf("a fault after the call hides its result: %v, %+v", err, reply)
	}
}

func TestReplies(t *testing.T) {
	const claude = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why"}}` + "\n"
	for client, want := range map[Client]string{
		ClaudeCode: claude, Codex: claude, VSCode: claude, Windsurf: "", OpenCode: "",
		Gemini: `{"decision":"deny","reason":"why"}` + "\n",
	} {
		if got := (&Event{Client: client}).Deny("why"); got != (Reply{want, "why\n", Denied}) {
			t.Errorf("%s: %+v", client, got)
		}
	}
	if got := (&Event{Client: Copilot}).Deny("why"); got.Code != 0 || !strings.HasPrefix(got.Stdout, `{"permissionDecision":"deny"`) {
		t.Errorf("%+v", got)
	}
	for _, client := range []Client{Codex, Cursor, Windsurf, OpenCode} {
		if (&Event{Client: client, Name: "preToolUse"}).CanAsk() {
			t.Errorf("%s would run a call that it should ask about", client)
		}
	}
}

func TestAnyInputKeepsItsTarget(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		input := rapid.MapOf(rapid.SampledFrom([]string{"file_path", "filePath", "content", "file_text", "x"}), rapid.String()).Draw(t, "input")
		input["path"] = rapid.StringN(1, 20, -1).Draw(t, "path")
		raw, _ := json.Marshal(input)
		e, err := Parse([]byte(fromCopilot+`"tool_name":"Write","tool_input":`+string(raw)+"}"), "")
		if err != nil || !slices.ContainsFunc(e.Calls, func(call Call) bool {
			var got map[string]string
			return json.Unmarshal(call.Input, &got) == nil && got["file_path"] == input["path"]
		}) {
			t.Fatalf("%v: %s", err, e.Calls)
		}
	})
}
