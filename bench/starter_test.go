//go:build linux

package bench

import "testing"

var hookEvents = []struct{ name, members string }{
	{"a shell command", `"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"go test ./... | tail -5"}`},
	{"an edit", `"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":"main.go","old_string":"a","new_string":"b"}`},
	{"an MCP tool", `"hook_event_name":"PreToolUse","tool_name":"mcp__server-7__echo","tool_input":{"text":"hi"}`},
	{"an outcome", `"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_response":"ok"`},
}

// BenchmarkStarter times what runs most often, in a project of 20 servers with the starter policy.
func BenchmarkStarter(b *testing.B) {
	p := newProject(b)
	p.declare(b, usualServers)
	p.setUp(b)
	b.Run("verify", func(b *testing.B) {
		t, _ := p.timeRun(b, run{args: []string{mcpgate(b), "verify", "--offline"}}, func() {})
		holdRatio("`verify --offline`, 20 servers", t, "an empty program", 20)
	})
	for _, c := range hookEvents {
		b.Run("hook, "+c.name, func(b *testing.B) {
			t, _ := p.timeRun(b, run{args: []string{mcpgate(b), "hook", "--entry", "claude-code"}, stdin: event(c.members)}, func() {})
			holdRatio("`hook`, deciding and signing: "+c.name, t, "an empty program", 7)
		})
	}
}
