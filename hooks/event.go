// Package hooks speaks the protocols by which agent clients ask a program about a tool call.
//
// A client writes one JSON object to the hook's standard input, before the call and again after it.
// [Parse] tells the client from that object alone, since several clients run the hooks in Claude
// Code's settings. It maps the call to one vocabulary, with Claude Code's field names:
//
//	Bash       command
//	Read       file_path
//	Write      file_path, content
//	Edit       file_path, old_string, new_string
//	Glob, Grep pattern, path
//	WebFetch   url
//	WebSearch  query
//	Agent      prompt
//
// Any other built-in tool keeps its name and input. A server's tool is an [MCPName], and never
// passes for a built-in one. A [Reply] is what the hook prints and exits with.
//
// The package also holds the script of the git hook. It does no I/O.
package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Client is a program that runs hooks.
type Client string

// The clients. VSCode is the editor's own agent; its Copilot agent speaks as Copilot does.
const (
	ClaudeCode Client = "claude-code"
	Codex      Client = "codex"
	Gemini     Client = "gemini-cli"
	Copilot    Client = "copilot-cli"
	VSCode     Client = "vscode"
	Cursor     Client = "cursor"
	Windsurf   Client = "windsurf"
	OpenCode   Client = "opencode"
)

// A Phase says when an event fires.
type Phase int

// The phases. Before is the zero value, so an event that cannot be read is denied.
const (
	Before Phase = iota
	After
	// Unrelated events are about no tool call.
	Unrelated
)

// An Event is one run of a hook.
type Event struct {
	Client Client
	Phase  Phase
	// Name is the client's own name for the event.
	Name string
	// Session, CallID, Agent and Time are empty where the client gives none.
	Session, CallID, Agent, Time string
	// Dir is the folder that the call's relative paths start from. It follows the agent's cd.
	Dir string
	// Roots are the folders that the editor has open, where it says.
	Roots []string

	// Tool is the client's own name for the tool.
	Tool string
	// Input is the call's input as the client gave it, always an object.
	Input jsontext.Value
	// Calls is what a built-in tool does: one call for each file or URL that it touches.
	Calls []Call
	// MCP names a server's tool. Calls is then empty.
	MCP *MCPName

	// Output and Failed are the result, after a call.
	Output jsontext.Value
	Failed bool

	// Change is set for the one unrelated event that bears on the guard.
	Change *ConfigChange
}

// A ConfigChange is Claude Code's notice that one of its settings files changed during a session.
type ConfigChange struct{ Source, File string }

// A Call is a use of a built-in tool, in the one vocabulary.
type Call struct {
	Tool  string
	Input jsontext.Value
}

// ErrNotJSON means that an event could not be read as far as its end.
var ErrNotJSON = errors.New("the hook's input is not a JSON object")

// Parse reads a hook's standard input. An event that shows no client is taken for the assumed one's,
// or with none for Claude Code's. With an error Parse still returns what it could read of the event,
// which is enough to reply in the client's way.
func Parse(data []byte, assumed Client) (*Event, error) {
	payload, err := parseObject(data)
	e := &Event{
		Name:    payload.text("hook_event_name", "hookEventName", "agent_action_name"),
		Session: payload.text("session_id", "sessionId", "conversation_id", "trajectory_id"),
		CallID:  payload.text("tool_use_id", "toolUseId"),
		Agent:   payload.text("agent_id", "agentId"),
		Time:    strings.Trim(string(payload.get("timestamp")), `"`),
		Dir:     payload.text("cwd"),
		Roots:   texts(payload.get("workspace_roots")),
	}
	e.Client, e.Phase = cmp.Or(e.client(payload), assumed, ClaudeCode), e.phase(payload)
	if err != nil {
		return e, fmt.Errorf("%w: %w", ErrNotJSON, err)
	}
	if e.Name == "ConfigChange" {
		e.Change = &ConfigChange{payload.text("source", "config_source", "configSource"), payload.text("file_path", "filePath")}
	}
	if e.Phase == Unrelated {
		return e, nil
	}
	e.readResult(payload)
	return e, e.readCall(payload)
}

func (e *Event) client(payload object) Client {
	switch {
	case payload.has("cursor_version"):
		return Cursor
	case payload.has("agent_action_name"):
		return Windsurf
	case strings.HasPrefix(e.Name, "tool.execute."):
		return OpenCode
	case payload.has("toolName") && (e.Name == "" || payload.has("toolArgs")) && !payload.has("toolInput"):
		return Copilot
	case e.Name == "BeforeTool" || e.Name == "AfterTool":
		return Gemini
	case payload.has("turn_id"):
		return Codex
	case e.Time != "" && e.CallID == "":
		return Copilot
	case e.Time != "":
		return VSCode
	}
	return ""
}

func (e *Event) phase(payload object) Phase {
	switch strings.ToLower(e.Name) {
	case "pretooluse", "beforetool", "tool.execute.before",
		"beforeshellexecution", "beforereadfile", "beforemcpexecution",
		"pre_run_command", "pre_read_code", "pre_write_code", "pre_mcp_tool_use":
		return Before
	case "posttooluse", "aftertool", "tool.execute.after",
		"aftershellexecution", "afterfileedit", "aftermcpexecution",
		"post_run_command", "post_read_code", "post_write_code", "post_mcp_tool_use":
		return After
	case "posttoolusefailure":
		if payload.text("failure_type") == "permission_denied" {
			return Unrelated // Cursor reports a denied call as one that failed
		}
		return After
	case "":
		if payload.has("toolResult", "tool_response", "toolResponse", "error") {
			return After
		}
		return Before
	case "permissionrequest", "permissiondenied":
		return Unrelated
	}
	// A client that renames its event must not switch the guard off.
	if name := strings.ToLower(e.Name); payload.has("tool_name", "toolName") && !strings.HasPrefix(name, "post") && !strings.HasPrefix(name, "after") {
		return Before
	}
	return Unrelated
}

func (e *Event) readResult(payload object) {
	if e.Phase != After {
		return
	}
	e.Output = payload.get("tool_response", "toolResponse", "tool_result", "toolResult", "tool_output", "result_json", "output", "error", "error_message")
	if e.Client == Windsurf {
		e.Output = payload.object("tool_info").get("mcp_result")
	}
	result, _ := parseObject(e.Output) // other kinds of result say nothing of failure
	e.Failed = strings.HasSuffix(e.Name, "Failure") || payload.has("error") || string(result.get("isError")) == "true" ||
		e.Client == Gemini && result.has("error") ||
		e.Client == Copilot && cmp.Or(result.text("result_type", "resultType"), "success") != "success"
}

func (e *Event) readCall(payload object) error {
	tool, input := payload.text("tool_name", "toolName"), payload.get("tool_input", "toolInput", "toolArgs")
	switch e.Name {
	case "pre_run_command", "post_run_command", "pre_read_code", "post_read_code", "pre_write_code", "post_write_code":
		_, tool, _ = strings.Cut(e.Name, "_")
		input = payload.get("tool_info")
	case "pre_mcp_tool_use", "post_mcp_tool_use":
		payload = payload.object("tool_info")
		tool, input = payload.text("mcp_tool_name"), payload.get("mcp_tool_arguments")
	case "beforeShellExecution", "afterShellExecution":
		tool, input = "Shell", payload.only("command").json()
	case "beforeReadFile":
		tool, input = "Read", payload.only("file_path").json()
	case "afterFileEdit":
		tool, input = "Write", payload.only("file_path", "edits").json()
	}
	if tool == "" && payload.has("command") {
		tool, input = "Bash", payload.only("command").json()
	}
	if tool == "" {
		return errors.New("the hook's input names no tool")
	}
	if e.Dir == "" && len(e.Roots) > 0 {
		e.Dir = e.Roots[0]
	}
	return e.setCall(tool, input, payload)
}

// Given returns the event for a call that was given by name and input, in Claude Code's terms.
func Given(tool string, input jsontext.Value) (*Event, error) {
	e := &Event{Client: ClaudeCode, Name: "PreToolUse"}
	return e, e.setCall(tool, input, nil)
}

func (e *Event) setCall(tool string, raw jsontext.Value, payload object) error {
	input, raw, err := readInput(raw)
	if err != nil {
		return fmt.Errorf("the tool's input is not a JSON object: %w", err)
	}
	e.Tool, e.Input = tool, raw
	if e.MCP = e.mcpName(tool, payload); e.MCP != nil {
		return nil
	}
	if e.Calls, err = builtinCalls(e.Client, tool, input, raw); err != nil {
		return err
	}
	if dir := input.text(workDirField(e.Client)); dir != "" && e.Calls[0].Tool == "Bash" {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(e.Dir, dir)
		}
		e.Dir = dir
	}
	return nil
}

// readInput takes the forms in which clients give an input: an object, an object inside a string,
// a bare patch, or nothing.
func readInput(raw jsontext.Value) (object, jsontext.Value, error) {
	if raw.Kind() == '"' {
		if inner := strings.TrimSpace(unquote(raw)); strings.HasPrefix(inner, patchMark) {
			raw = object{{"input", raw}}.json()
		} else {
			raw = jsontext.Value(inner)
		}
	}
	if len(raw) == 0 || string(raw) == "null" {
		return nil, jsontext.Value("{}"), nil
	}
	input, err := parseObject(raw)
	return input, raw, err
}
