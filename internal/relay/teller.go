package relay

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	// maxTold bounds how many different things are said once. Past it, no more are.
	maxTold = 1 << 12
	// maxStray is the length past which a stray line is not repeated.
	maxStray = 16 << 10
)

// A teller tells the user, on standard error and in the log of events.
type teller struct {
	name string
	out  io.Writer
	// hide takes the server's secrets out of a text.
	hide func(string) string

	mu   sync.Mutex
	told map[string]bool
}

// word returns the server's name for a command line.
func (t *teller) word() string { return text.ShellWord(t.name) }

func (t *teller) say(format string, args ...any) {
	fmt.Fprintf(t.out, "[mcpgate] %s\n", text.InertLines(t.hide(fmt.Sprintf(format, args...))))
}

// first reports whether this is the first time that key comes up.
func (t *teller) first(key string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.told[key] || len(t.told) >= maxTold {
		return false
	}
	if t.told == nil {
		t.told = map[string]bool{}
	}
	t.told[key] = true
	return true
}

func (t *teller) once(key, format string, args ...any) {
	if t.first(key) {
		t.say("%s: %s", t.name, fmt.Sprintf(format, args...))
	}
}

// report logs the findings of one message, if any warns or blocks, and prints each block and each new warning.
func (t *teller) report(direction guard.Direction, findings []detect.Finding) {
	if detect.Worst(findings) == detect.Pass {
		return
	}
	t.log(direction, findings)
	for _, f := range findings {
		if f.Action == detect.Block || f.Action == detect.Warn && t.first(f.Signature+f.Excerpt) {
			t.say("%s %s %s: %s. %s", strings.ToUpper(string(f.Action)), t.name, f.Signature, f.Excerpt, f.Remediation)
		}
		// This is for the user alone: in the error, it would tell the model how to switch the guard off.
		if _, mutable := detect.Lookup(f.Signature); mutable && f.Action == detect.Block && t.first("mute "+f.Signature) {
			t.say("If that is a false alarm, run 'mcpgate guard mute %s --for 1h', or add a waiver to the manifest.", f.Signature)
		}
	}
}

// item is report for a definition, which comes up at every listing and is told of once.
func (t *teller) item(list mcp.List, name string, findings []detect.Finding) {
	if len(findings) == 0 {
		return
	}
	key := fmt.Appendf(nil, "%s %.200s", list, name)
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		key = fmt.Append(key, f.Signature, f.Action)
		if f.List != "" {
			f.Excerpt = fmt.Sprintf("%s %.80q: %s", list, name, f.Excerpt)
		}
		if f.Action == detect.Block {
			f.Remediation = "It is withheld. " + f.Remediation
		}
	}
	if t.first(string(key)) {
		t.report(guard.ToClient, findings)
	}
}

func (t *teller) log(direction guard.Direction, findings []detect.Finding) {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Excerpt = t.hide(findings[i].Excerpt)
	}
	if err := guard.Log(t.name, direction, findings); err != nil {
		t.once("log", "events are not logged: %v", err)
	}
}

// stray moves a line that is no message from the server's standard output to where logs belong.
func (t *teller) stray(line []byte) {
	if len(line) > maxStray {
		t.say("%s: dropped %d bytes that are not a message", t.name, len(line))
		return
	}
	t.say("%s printed: %s", t.name, detect.Redact(string(bytes.TrimSpace(line))))
}
