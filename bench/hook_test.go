package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// BenchmarkHook times one process that decides a call under the starter policy and signs its
// receipt, in a project of 20 servers.
func BenchmarkHook(b *testing.B) {
	for _, c := range []struct{ name, event string }{
		{"Bash", `"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"go test ./... | tail -5"},"tool_use_id":"%d"`},
		{"Edit", `"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":"main.go","old_string":"a","new_string":"b"},"tool_use_id":"%d"`},
		{"MCP", `"hook_event_name":"PreToolUse","tool_name":"mcp__server7__echo","tool_input":{"text":"hi"},"tool_use_id":"%d"`},
		{"NoCallID", `"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"git status"},"timestamp":"%d"`},
		{"Outcome", `"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"},"tool_response":"ok","tool_use_id":"%d"`},
	} {
		b.Run(c.name, func(b *testing.B) {
			u, empty := testkit.NewUser(b, mcpgate(b)), emptyProgram(b)
			manifest := []byte("version: \"1\"\nservers:\n")
			for i := range 20 {
				manifest = fmt.Appendf(manifest, "  server%d:\n    npm: server%[1]d\n    version: ^1.0.0\n", i)
			}
			u.Write("mcpm.yaml", string(manifest))
			u.Run(mcpgate(b), "policy", "init")
			calls := 0
			run := func(program string) {
				calls++
				cmd := u.Command(program, "hook", "--entry", "claude-code")
				cmd.Stdin = strings.NewReader("{" + fmt.Sprintf(c.event, calls) + "}")
				if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
					b.Fatalf("%v: %s", err, out)
				}
			}
			run(mcpgate(b)) // makes the key
			compare(b, func() { run(empty) }, func() { run(mcpgate(b)) })
		})
	}
}
