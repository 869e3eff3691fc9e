package clients

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/text"
)

// hookTimeout is in seconds. The hook's own deadline is shorter, since most clients let a call run
// when its hook times out.
const hookTimeout = 30

// A HookHost is a client's place for hooks.
type HookHost struct {
	// ID is the client's. File is its project's hook file, which is committed.
	ID, File string
	// Todo is what the user has to do before the client runs a new hook.
	Todo string

	// folder, in a project, and program, on PATH, show that the client is in use.
	folder, program string
	// userDir is the client's folder in the home folder, which the variable homeVar replaces.
	// userFile, in it, is the hook file for all projects.
	userDir, homeVar, userFile string
	before, after              []string
	// versioned files hold "version": 1. strict ones are ignored if they hold a comment.
	versioned, strict bool
	// plainNotice clients show stderr, and know no systemMessage.
	plainNotice bool
	// entry builds what goes in an event's list. It is nil for a client that needs a script.
	entry func(line hookLine) *confedit.Node
}

// HookHosts returns every client that runs hooks.
func HookHosts() []HookHost {
	pre, post := []string{"PreToolUse"}, []string{"PostToolUse", "PostToolUseFailure"}
	return []HookHost{{
		ID: "claude-code", File: ".claude/settings.json", folder: ".claude", program: "claude", userDir: ".claude",
		before: pre, after: post, strict: true,
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookText("matcher", "*"), hookList(l.blocking(hookText("command", l.either()))))
		},
	}, {
		ID: "codex", File: ".codex/hooks.json", folder: ".codex", program: "codex", userDir: ".codex", homeVar: "CODEX_HOME", userFile: "hooks.json",
		before: pre, after: post[:1], strict: true,
		Todo: "Codex skips new hooks without a word: start codex here, trust the project, and trust mcpgate's hooks in /hooks",
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookList(l.blocking(hookText("command", l.posix()), hookText("commandWindows", l.windows()))))
		},
	}, {
		ID: "gemini-cli", File: ".gemini/settings.json", folder: ".gemini", program: "gemini", userDir: ".gemini", homeVar: "GEMINI_CLI_HOME", userFile: "settings.json",
		before: []string{"BeforeTool"}, after: []string{"AfterTool"},
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookList(confedit.Object(hookText("name", "mcpgate"), hookText("type", "command"),
				hookText("command", l.either()), hookNumber("timeout", hookTimeout*1000))))
		},
	}, {
		// Copilot CLI and VS Code share this file.
		ID: "vscode", File: ".github/hooks/mcpgate.json", folder: ".github/hooks", program: "copilot", userDir: ".copilot", homeVar: "COPILOT_HOME", userFile: "hooks/mcpgate.json",
		before: pre, after: post, versioned: true,
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookText("type", "command"), hookText("command", l.posix()),
				hookText("powershell", l.powershell()), hookText("windows", l.powershell()), hookNumber("timeoutSec", hookTimeout))
		},
	}, {
		ID: "cursor", File: ".cursor/hooks.json", folder: ".cursor", program: "cursor", userDir: ".cursor", userFile: "hooks.json",
		// Only beforeMCPExecution names the server. failClosed stays off, since it blocks on a neutral reply.
		before: []string{"preToolUse", "beforeMCPExecution"}, after: []string{"postToolUse", "postToolUseFailure"}, versioned: true, plainNotice: true,
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookText("command", l.native()), hookNumber("timeout", hookTimeout))
		},
	}, {
		ID: "windsurf", File: ".windsurf/hooks.json", folder: ".windsurf", program: "windsurf", userDir: ".codeium/windsurf", userFile: "hooks.json",
		before: []string{"pre_run_command", "pre_read_code", "pre_write_code", "pre_mcp_tool_use"},
		after:  []string{"post_run_command", "post_read_code", "post_write_code", "post_mcp_tool_use"}, plainNotice: true,
		entry: func(l hookLine) *confedit.Node {
			return confedit.Object(hookText("command", l.either()), confedit.Member("show_output", confedit.Bool(true)))
		},
	}, {
		ID: "opencode", File: ".opencode/plugins/mcpgate.js", folder: ".opencode", program: "opencode", userDir: ".config/opencode", userFile: "plugins/mcpgate.js",
	}}
}

// HookHostOf returns the place for the hooks of the client with that id, if it runs any.
func HookHostOf(id string) (HookHost, bool) {
	if id == string(hooks.Copilot) {
		id = string(hooks.VSCode)
	}
	hosts := HookHosts()
	if i := slices.IndexFunc(hosts, func(h HookHost) bool { return h.ID == id }); i >= 0 {
		return hosts[i], true
	}
	return HookHost{}, false
}

// UsedIn reports whether the project at root has the client's folder.
func (h HookHost) UsedIn(root string) bool {
	_, err := os.Stat(filepath.Join(root, h.folder))
	return err == nil
}

// UsedBy reports whether the user with that home folder has the client.
func (h HookHost) UsedBy(home string) bool {
	if _, err := os.Stat(h.userFolder(home)); err == nil {
		return true
	}
	_, err := exec.LookPath(h.program)
	return err == nil
}

// LocalHookFile holds, at the top of a work tree, one user's hooks for Claude Code. That reads it
// even when started in a subfolder, unlike the committed file.
const LocalHookFile = ".claude/settings.local.json"

// UserFile returns the file for one user's entries, given the home folder and the top of the work tree.
func (h HookHost) UserFile(home, top string) string {
	if h.userFile == "" {
		return filepath.Join(top, LocalHookFile)
	}
	return filepath.Join(h.userFolder(home), h.userFile)
}

func (h HookHost) userFolder(home string) string {
	moved := os.Getenv(h.homeVar)
	if moved != "" && h.ID != string(hooks.Gemini) {
		return moved
	}
	return filepath.Join(cmp.Or(moved, home), h.userDir) // Gemini's variable moves the home folder itself
}

// A HookStyle says how an entry finds mcpgate, and what it does when it cannot.
type HookStyle struct {
	// Required denies every call on a machine without mcpgate, which otherwise gets a notice.
	Required bool
	// ProgramDir is set for one user's entry. It is searched after PATH, which is short in an editor
	// that was started from the desktop.
	ProgramDir string
}

// hookMark is in every command that mcpgate writes, and tells it from one that a user wrote.
const hookMark = "mcpgate hook --entry "

// A hookLine is the command of one entry.
type hookLine struct {
	HookStyle
	host   HookHost
	before bool
}

func (l hookLine) call() string {
	if l.ProgramDir != "" {
		return hookMark + l.host.ID + "-user"
	}
	return hookMark + l.host.ID
}

func (l hookLine) posix() string {
	// A client takes input that nobody read for a hook that failed.
	line := "command -v mcpgate >/dev/null || { cat >/dev/null; "
	if l.ProgramDir != "" {
		// Gemini CLI would replace a $PATH here with its value, unquoted.
		line = "command -v mcpgate >/dev/null || export PATH=" + text.ShellWord(filepath.ToSlash(l.ProgramDir)+":/usr/bin:/bin") + "; " + line
	}
	switch {
	case !l.before:
		return line + "exit 0; }; " + l.call() + " || true"
	case l.Required:
		line += "echo '" + hooks.InstallNotice + "' >&2; exit 2; }; "
	case l.host.plainNotice:
		line += "echo '" + hooks.InstallNotice + "' >&2; exit 0; }; "
	default:
		line += `echo '{"systemMessage":"` + hooks.InstallNotice + `"}'; exit 0; }; `
	}
	// Most clients let the call run when its hook is killed, or exits 2 in silence.
	return line + l.call() + " || { echo 'The call was not made' >&2; exit 2; }"
}

// windows reads the same in cmd and in PowerShell.
func (l hookLine) windows() string {
	if l.Required && l.before {
		return l.call()
	}
	return `cmd /c "where /q mcpgate || exit 0 & ` + l.call() + `"`
}

func (l hookLine) powershell() string {
	if l.before {
		return l.windows() + "; if (-not $?) { exit 2 }"
	}
	return l.windows()
}

// either is for a client that gives one command to sh or, on Windows, to PowerShell. The first word
// opens a comment for PowerShell alone, and what closes it opens one for sh.
func (l hookLine) either() string {
	if l.ProgramDir != "" && runtime.GOOS != "windows" {
		return l.posix()
	}
	powershell := l.powershell()
	if l.host.ID == string(hooks.ClaudeCode) {
		// Other clients run Claude Code's entries too, in ways of their own. They have their own entries.
		powershell = "if (Test-Path env:CLAUDECODE) { " + powershell + " }"
	}
	return `echo \'' <#' >/dev/null; ` + l.posix() + " #> | Out-Null; " + powershell + "; exit 0"
}

// native is for a client whose way of running a command on Windows is not known. A committed file gets the POSIX one.
func (l hookLine) native() string {
	if l.ProgramDir != "" && runtime.GOOS == "windows" {
		return l.powershell()
	}
	return l.posix()
}

// blocking returns a handler for the clients that can fail closed by themselves.
func (l hookLine) blocking(commands ...*confedit.Node) *confedit.Node {
	members := slices.Concat([]*confedit.Node{hookText("type", "command")}, commands, []*confedit.Node{hookNumber("timeout", hookTimeout)})
	if l.before {
		members = append(members, hookText("onFailure", "block"))
	}
	return confedit.Object(members...)
}

func hookText(key, s string) *confedit.Node { return confedit.Member(key, confedit.String(s)) }

func hookNumber(key string, n int) *confedit.Node { return confedit.Member(key, confedit.Int(n)) }

func hookList(handler *confedit.Node) *confedit.Node {
	return confedit.Member("hooks", confedit.Array(handler))
}
