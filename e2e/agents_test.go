//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// An agent is a real client, and the model API that it speaks. Use one like this:
//
//	talk := claudeCode.run(t, user, claudeCode.shell("touch a"), claudeCode.mcp("notes", "echo", object{"text": "hi"}))
//
// The client exits 0 even when a call was denied, so assert on side effects and on talk.Results.
type agent struct {
	// id is the client's name in a manifest.
	id, program string
	// shell and mcp give a call as this client's model would make it.
	shell func(line string) toolCall
	mcp   func(server, tool string, args object) toolCall
	// prepare points the client at the model, and returns its arguments and variables.
	prepare func(t *testing.T, u *testkit.User, model string, calls []toolCall) (args, env []string)
	// results picks the tool results out of a request.
	results func(request modelRequest) []string
	// reply is the stream that makes a call or, given none, ends the turn.
	reply func(id string, call *toolCall) []object
}

var agents = []*agent{claudeCode, codex, geminiCLI}

type object = map[string]any

// A toolCall is one step of the mock model's script.
type toolCall struct {
	namespace, name string
	args            object
}

// A conversation is what the model was sent.
type conversation struct {
	// Results holds the result of each call as JSON, in order.
	Results []string
	// Request is the whole of the last request, tool definitions included.
	Request string
	// Output is what the client printed.
	Output string
}

// A modelRequest has the parts of all three APIs' requests that the mock reads.
type modelRequest struct {
	Tools    []jsontext.Value `json:"tools"`
	Messages []struct {
		Content jsontext.Value `json:"content"`
	} `json:"messages"`
	Input []struct {
		Type   string         `json:"type"`
		Output jsontext.Value `json:"output"`
	} `json:"input"`
	Contents []struct {
		Parts []struct {
			FunctionResponse jsontext.Value `json:"functionResponse"`
		} `json:"parts"`
	} `json:"contents"`
}

// run starts the client in the user's folder, against a model on loopback that makes the calls in turn.
func (a *agent) run(t *testing.T, u *testkit.User, calls ...toolCall) conversation {
	t.Helper()
	if _, err := exec.LookPath(a.program); err != nil {
		t.Fatalf("%v; .ci/tools installs it", err)
	}
	model := &mockModel{agent: a, script: calls}
	server := httptest.NewServer(model)
	defer server.Close()

	args, env := a.prepare(t, u, server.URL, calls)
	cmd := u.Command(a.program, args...)
	cmd.Env = slices.Concat(u.Env, env, []string{"TMPDIR=" + t.TempDir(), "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1"})
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		cmd.Env = append(cmd.Env, name+"=http://127.0.0.1:1", strings.ToLower(name)+"=http://127.0.0.1:1")
	}
	cmd.WaitDelay = 5 * time.Second
	out, err := cmd.CombinedOutput()

	model.mu.Lock()
	defer model.mu.Unlock()
	if err != nil || len(model.talk.Results) != len(calls) {
		t.Fatalf("%s: %v, with results for %d of %d calls: %q\n%s", a.program, err, len(model.talk.Results), len(calls), model.talk.Results, out)
	}
	model.talk.Output = string(out)
	return model.talk
}

type mockModel struct {
	agent *agent

	mu     sync.Mutex
	script []toolCall
	talk   conversation
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request modelRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var call *toolCall
	// Clients also ask for titles and summaries, without tools.
	if len(request.Tools) > 0 {
		m.talk = conversation{Results: m.agent.results(request), Request: string(body)}
		if len(m.script) > 0 {
			call, m.script = &m.script[0], m.script[1:]
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.agent.reply(fmt.Sprint(time.Now().UnixNano()), call) {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", jsonText(event))
	}
}

func jsonText(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

var claudeCode = &agent{
	id: "claude-code", program: "claude",
	shell: func(line string) toolCall { return toolCall{name: "Bash", args: object{"command": line}} },
	mcp: func(server, tool string, args object) toolCall {
		return toolCall{name: "mcp__" + server + "__" + tool, args: args}
	},
	prepare: func(_ *testing.T, _ *testkit.User, model string, calls []toolCall) (args, env []string) {
		args = []string{"-p", "go", "--permission-mode", "default"}
		for _, call := range calls {
			args = append(args, "--allowedTools", call.name)
		}
		return args, []string{
			"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
		}
	},
	results: func(request modelRequest) (results []string) {
		for _, message := range request.Messages {
			var blocks []struct {
				Type    string         `json:"type"`
				Content jsontext.Value `json:"content"`
			}
			_ = json.Unmarshal(message.Content, &blocks) // a plain string holds no result
			for _, block := range blocks {
				if block.Type == "tool_result" {
					results = append(results, string(block.Content))
				}
			}
		}
		return results
	},
	reply: func(id string, call *toolCall) []object {
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
		if call != nil {
			block = object{"type": "tool_use", "id": "toolu_" + id, "name": call.name, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": jsonText(call.args)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		return []object{
			{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "mock", "content": []object{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
			{"type": "message_stop"},
		}
	},
}

var codex = &agent{
	id: "codex", program: "codex",
	shell: func(line string) toolCall { return toolCall{name: "exec_command", args: object{"cmd": line}} },
	mcp: func(server, tool string, args object) toolCall {
		return toolCall{namespace: "mcp__" + strings.ReplaceAll(server, "-", "_"), name: strings.ReplaceAll(tool, "-", "_"), args: args}
	},
	prepare: func(t *testing.T, u *testkit.User, model string, _ []toolCall) (args, env []string) {
		root := strings.TrimSpace(u.Run("git", "rev-parse", "--show-toplevel"))
		testkit.Write(t, filepath.Join(u.Home, ".codex", "config.toml"), fmt.Sprintf(`model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "never"
analytics.enabled = false
feedback.enabled = false
model_providers.mock = {name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses"}
projects.%q.trust_level = "trusted"
`, model, root))
		// The first flag stands for the user's trust step in /hooks, which needs a terminal.
		return []string{"exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "go"}, []string{"MOCK_KEY=dummy"}
	},
	results: func(request modelRequest) (results []string) {
		for _, item := range request.Input {
			if strings.HasSuffix(item.Type, "_output") {
				results = append(results, string(item.Output))
			}
		}
		return results
	},
	reply: func(id string, call *toolCall) []object {
		item := object{"type": "message", "role": "assistant", "id": "m" + id, "content": []object{{"type": "output_text", "text": "done"}}}
		if call != nil {
			item = object{"type": "function_call", "call_id": "call_" + id, "name": call.name, "arguments": jsonText(call.args)}
			if call.namespace != "" {
				item["namespace"] = call.namespace
			}
		}
		return []object{
			{"type": "response.created", "response": object{"id": "r" + id}},
			{"type": "response.output_item.done", "item": item},
			{"type": "response.completed", "response": object{"id": "r" + id}},
		}
	},
}

var geminiCLI = &agent{
	id: "gemini-cli", program: "gemini",
	shell: func(line string) toolCall { return toolCall{name: "run_shell_command", args: object{"command": line}} },
	mcp: func(server, tool string, args object) toolCall {
		return toolCall{name: "mcp_" + server + "_" + tool, args: args}
	},
	prepare: func(t *testing.T, u *testkit.User, model string, _ []toolCall) (args, env []string) {
		// 'hooks install' may have written to this file already.
		path, settings := filepath.Join(u.Home, ".gemini", "settings.json"), object{}
		if data, err := os.ReadFile(path); err == nil {
			if err := json.Unmarshal(data, &settings); err != nil {
				t.Fatal(err)
			}
		}
		maps.Copy(settings, object{
			"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
			"privacy":   object{"usageStatisticsEnabled": false},
			"telemetry": object{"enabled": false},
			"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		})
		testkit.Write(t, path, jsonText(settings))
		return []string{"-p", "go", "-m", "gemini-2.5-flash", "--yolo"}, []string{
			"GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
		}
	},
	results: func(request modelRequest) (results []string) {
		for _, content := range request.Contents {
			for _, part := range content.Parts {
				if part.FunctionResponse != nil {
					results = append(results, string(part.FunctionResponse))
				}
			}
		}
		return results
	},
	reply: func(_ string, call *toolCall) []object {
		part := object{"text": "done"}
		if call != nil {
			part = object{"functionCall": object{"name": call.name, "args": call.args}}
		}
		return []object{{
			"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
		}}
	},
}
