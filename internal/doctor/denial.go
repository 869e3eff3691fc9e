package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

var errCannotTry = errors.New("was not tried")

// proveDenial puts a forbidden call to the command that 'hooks install' writes in that style. The
// caller has found the installed entry equal to it, so no byte of a project's file is executed.
//
// The call is made in a scratch project, since the real policy may forbid nothing, and the real
// ledger is for calls that an agent made. The reason is random, so only a hook that read the
// policy can give it.
func proveDenial(ctx context.Context, host clients.HookHost, style clients.HookStyle) error {
	dir, err := os.MkdirTemp("", "mcpgate-doctor-")
	if err != nil {
		return fmt.Errorf("%w: %w\nhint: set TMPDIR to a folder that you can write to", errCannotTry, err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if state, err := home.Project(dir); err == nil {
		defer func() { _ = os.RemoveAll(state) }()
	}
	reason := rand.Text()
	if err := safefile.Apply(dir, []safefile.Change{
		{Path: lock.ManifestName, Data: []byte("version: \"1\"\nservers: {}\npolicy: {ledger: false}\n")},
		{Path: lock.PolicyName, Data: fmt.Appendf(nil, "@reason(%q)\nforbid (principal, action, resource);\n", reason)},
		{Path: "plugin.mjs", Data: []byte(hooks.OpenCodeShim(style.Required))},
	}); err != nil {
		return fmt.Errorf("%w: %w\nhint: free some space for temporary files", errCannotTry, err)
	}
	words, err := commandOf(host, style)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, enforce.Deadline+5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = dir, strings.NewReader(eventOf(hooks.Client(host.ID), dir)), time.Second
	cmd.Env = append(cmd.Environ(), "CLAUDE_PROJECT_DIR="+dir, "GEMINI_PROJECT_DIR="+dir,
		"PATH="+project.ClientsPath())
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return fmt.Errorf("%w: %w\nhint: put %s on PATH", errCannotTry, err, words[0])
	}
	denied := cmd.ProcessState.ExitCode() == hooks.Denied
	if denied && strings.Contains(string(out), reason) {
		return nil
	}
	what := "let a forbidden call through"
	if denied {
		what = "stops calls without asking the policy"
	}
	program := project.OnClientsPath("mcpgate")
	if program == "" {
		return fmt.Errorf("the hook %s, since mcpgate is not on PATH\nhint: put its folder on the PATH that the client has", what)
	}
	return fmt.Errorf("the hook %s (%s, output %q)\nhint: it runs %s: check that this is a working mcpgate",
		what, cmd.ProcessState, text.Clip(strings.TrimSpace(string(out)), 300), program)
}

// callPlugin does with the plugin what OpenCode does before a call, and answers as a command would.
const callPlugin = `const { Mcpgate } = await import("./plugin.mjs")
const plugin = await Mcpgate({ directory: process.cwd() })
await plugin["tool.execute.before"]({ tool: "bash", sessionID: "doctor", callID: "1" }, { args: { command: "true" } })
  .catch((error) => { console.error(error.message); process.exitCode = 2 })`

func commandOf(host clients.HookHost, style clients.HookStyle) ([]string, error) {
	line := host.BeforeCommand(style)
	switch {
	case line == "":
		return []string{"node", "--input-type=module", "--eval", callPlugin}, nil
	case runtime.GOOS == "windows":
		return nil, fmt.Errorf("%w, since on Windows each client picks its own shell\nhint: ask the agent to edit %s, and see that it is denied", errCannotTry, lock.PolicyName)
	}
	return []string{"/bin/sh", "-c", line}, nil
}

// eventOf returns what the client sends before it runs a shell command in dir.
func eventOf(client hooks.Client, dir string) string {
	const call = `"session_id":"doctor","cwd":DIR,"tool_input":{"command":"true"}`
	event := `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"1",` + call + `}`
	switch client {
	case hooks.Codex:
		event = `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"1","turn_id":"1",` + call + `}`
	case hooks.Gemini:
		event = `{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","timestamp":"1970-01-01T00:00:00Z",` + call + `}`
	case hooks.VSCode:
		event = `{"hook_event_name":"PreToolUse","tool_name":"run_in_terminal","tool_use_id":"1","timestamp":"1970-01-01T00:00:00Z",` + call + `}`
	case hooks.Cursor:
		event = `{"hook_event_name":"preToolUse","tool_name":"Shell","tool_use_id":"1","cursor_version":"0","workspace_roots":[DIR],` + call + `}`
	case hooks.Windsurf:
		event = `{"agent_action_name":"pre_run_command","trajectory_id":"doctor","tool_info":{"command_line":"true","cwd":DIR}}`
	}
	quoted, _ := json.Marshal(dir) // a name that is not UTF-8 spoils the event, and so fails the proof
	return strings.ReplaceAll(event, "DIR", string(quoted))
}
