package enforce

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/policy"
	"github.com/mcpgate/mcpgate/receipts"
)

const (
	// MaxEvent bounds what a client may send for one call.
	MaxEvent = 256 << 20
	// Deadline is shorter than the time-out of the installed entries, since a client that stops
	// waiting for its hook mostly runs the call.
	Deadline = 20 * time.Second
)

// A Hook is one run of a hook.
type Hook struct {
	Stdin io.Reader
	// Start is the absolute folder in which the client started. If it is "", the event says.
	Start string
	// Entry tells apart the hook entries that see one call.
	Entry string
	// Assume is the client for an event that shows none. If it is "", that is Claude Code.
	Assume   hooks.Client
	Deadline time.Duration
}

// Run reads an event, decides or records it, and returns the reply. Outside a project it is neutral.
func (h Hook) Run() hooks.Reply {
	return h.Answer(func(event *hooks.Event, err error) hooks.Reply {
		e, outside := Open(h.startOf(event))
		if outside != nil {
			return hooks.Reply{}
		}
		if err != nil {
			return Failed(event, err)
		}
		if event.Phase == hooks.Before && (h.Entry != "" || event.Client == hooks.OpenCode) { // and not a person's trial
			noteRun(e.root, event.Client)
		}
		return e.Handle(event, h.Entry)
	})
}

// Answer reads the event, and gives it to handle with any fault in reading it. If handle panics
// or is late, the call is denied.
func (h Hook) Answer(handle func(event *hooks.Event, err error) hooks.Reply) hooks.Reply {
	var known atomic.Pointer[hooks.Event]
	known.Store(&hooks.Event{Client: hooks.ClaudeCode})
	done := make(chan hooks.Reply, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- Failed(known.Load(), fmt.Errorf("internal error: %v\nhint: please report this", cause))
			}
		}()
		event, err := readEvent(h.Stdin, h.Assume)
		if !filepath.IsAbs(event.Dir) {
			event.Dir, _ = filepath.Abs(filepath.Join(h.Start, event.Dir)) // without a working directory it is the project's root
		}
		known.Store(new(*event)) // a copy, since handle may still run when the deadline reads it
		done <- handle(event, err)
	}()
	select {
	case reply := <-done:
		return reply
	case <-time.After(h.Deadline):
		return Failed(known.Load(), fmt.Errorf("no decision within %s\nhint: try again; if it lasts, look for a stopped mcpgate process that holds the ledger's lock", h.Deadline))
	}
}

// readEvent reads one event. With an error it returns as much of it as it could read.
func readEvent(r io.Reader, assume hooks.Client) (*hooks.Event, error) {
	data, readErr := io.ReadAll(io.LimitReader(r, MaxEvent+1))
	if len(data) > MaxEvent {
		data, readErr = data[:1<<20], fmt.Errorf("the hook's input is larger than the limit of %d MiB", MaxEvent>>20)
	}
	if len(data) > 0 && data[0] != '{' {
		data = text.Decode(data) // PowerShell adds a byte order mark
	}
	event, err := hooks.Parse(data, assume)
	if readErr != nil {
		err = readErr
	}
	return event, err
}

// startOf returns the folder in which the client started. The event's own folder follows the
// agent's cd, as does the working directory of Claude Code's hooks, so those come last.
func (h Hook) startOf(event *hooks.Event) string {
	if h.Start != "" {
		return h.Start
	}
	cwd, _ := os.Getwd()
	candidates := slices.Concat(event.Roots, []string{cwd, event.Dir})
	switch event.Client {
	case hooks.Gemini:
		if dir := os.Getenv("GEMINI_PROJECT_DIR"); filepath.IsAbs(dir) {
			return filepath.Clean(dir)
		}
		fallthrough
	case hooks.ClaudeCode, hooks.Copilot:
		// Other clients can inherit this variable from a Claude Code that started them.
		if dir := os.Getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(dir) {
			return filepath.Clean(dir)
		}
	case hooks.Codex, hooks.OpenCode:
		return cwd
	case hooks.Cursor:
		if slices.Contains(event.Roots, cwd) {
			return cwd // a project's own entry, in a workspace of several
		}
	}
	for _, dir := range candidates {
		if _, err := workspace.Find(dir); err == nil && filepath.IsAbs(dir) {
			return filepath.Clean(dir)
		}
	}
	return cwd
}

// Failed is the reply to an event that could not be handled. Before a call it is a denial.
func Failed(event *hooks.Event, err error) hooks.Reply {
	if event.Phase != hooks.Before {
		return event.Deny("mcpgate: " + text.InertLines(err.Error()))
	}
	return event.Deny(deniedPrefix + text.InertLines(err.Error()))
}

const deniedPrefix = "mcpgate denied the call: "

// Handle decides and records a call that is about to run, or records the outcome of one that has.
func (e *Enforcer) Handle(event *hooks.Event, entry string) hooks.Reply {
	if event.Phase == hooks.Unrelated {
		return hooks.Reply{}
	}
	r := e.rules()
	req := r.request(event)
	if e.records(r) {
		req.id = e.callID(event, req, entry)
	}
	if event.Phase == hooks.Before {
		return e.reply(event, req, e.decide(r, req))
	}
	var reply hooks.Reply
	if req.unseen {
		if warning := r.warningFor(req.server, event.Output); warning != "" {
			reply = event.Warn(warning)
		}
	}
	if !e.records(r) {
		return reply
	}
	outcome := ledger.Outcome{CallID: req.id, Tool: req.tool, Outcome: receipts.Succeeded, Output: ledger.Hash(event.Output)}
	if event.Failed {
		outcome.Outcome = receipts.Failed
	}
	if err := e.finish(outcome); err != nil {
		reply.Stderr = Failed(event, err).Stderr
	}
	return reply
}

func (e *Enforcer) reply(event *hooks.Event, req *request, v Verdict) hooks.Reply {
	switch v.Effect {
	case policy.Allow:
		return hooks.Reply{}
	case policy.Ask:
		for _, part := range req.parts {
			if part.MCPTool != "" {
				e.noteAsked(part)
			}
		}
		return event.Ask("mcpgate: " + v.Reason)
	}
	return event.Deny(deniedPrefix + v.Reason)
}
