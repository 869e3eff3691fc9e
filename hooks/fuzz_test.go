package hooks

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzEvent(f *testing.F) {
	f.Add([]byte(`{"hook_event_name":"PreToolUse","cwd":"/p","tool_use_id":"1","tool_name":"MultiEdit","tool_input":{"file_path":"a","edits":[{"old_string":"a","new_string":"b"}]}}`))
	f.Add([]byte(`{"hook_event_name":"AfterTool","tool_name":"mcp_a_b","mcp_context":{"server_name":"a","tool_name":"b"},"tool_input":{},"tool_response":{"error":1}}`))
	f.Add([]byte(`{"timestamp":1,"toolName":"bash","toolArgs":"{\"command\":\"ls\"}"}`))
	f.Add([]byte(`{"hook_event_name":"beforeMCPExecution","cursor_version":"1","workspace_roots":["/p"],"tool_name":"a","tool_input":"{}"}`))
	f.Add([]byte(`{"agent_action_name":"pre_run_command","tool_info":{"command_line":"ls","cwd":"/p"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := Parse(data, ""); err == nil {
			checkCalls(t, e.Calls)
			if reply := e.Deny("no"); e.Phase == Before && reply == (Reply{}) {
				t.Fatal("a denial is silent")
			}
		}
	})
}

func FuzzPatch(f *testing.F) {
	f.Add("*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@\n-y\n+z\n*** Delete File: d\n*** End Patch")
	f.Fuzz(func(t *testing.T, patch string) {
		calls, _ := patchCalls(object{{"command", quote(patch)}})
		checkCalls(t, calls)
	})
}

// checkCalls demands input that a policy can read.
func checkCalls(t *testing.T, calls []Call) {
	for _, c := range calls {
		if len(c.Input) > 0 && !c.Input.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
			t.Fatalf("%s has the input %s", c.Tool, c.Input)
		}
	}
}
