package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/surfacediff"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Server says whether one server starts. One with overrides is listed once for each form.
type Server struct {
	Name  string      `json:"name"`
	Scope Scope       `json:"scope"`
	State ServerState `json:"state"`
	// Detail is a few words. A problem has the whole cause.
	Detail string `json:"detail"`
}

// A Scope says whose a server or a hook entry is.
type Scope string

// The scopes.
const (
	OfProject Scope = "project"
	OfUser    Scope = "user"
)

func scopeOf(personal bool) Scope {
	if personal {
		return OfUser
	}
	return OfProject
}

// A ServerState is what came of trying a server.
type ServerState string

// The states.
const (
	Starts     ServerState = "starts"
	Fails      ServerState = "fails"
	Refused    ServerState = "refused"
	NotStarted ServerState = "not-started"
)

func (e *exam) checkServers(ctx context.Context, p *project.Project) {
	entries := e.entriesThatRun(p)
	if !has(p, p.Manifest) && len(entries) == 0 {
		return
	}
	stack, err := p.Load()
	if !has(p, p.Manifest) {
		e.fail(fromError(serverRefused, fmt.Errorf("%s calls 'mcpgate run', but: %w", entries[0].Config.File, err), ""))
		return
	} else if err != nil {
		e.unreadable(err)
		return
	}
	used := map[string]bool{}
	for _, entry := range entries {
		name, pin, _ := entry.Guards()
		used[name] = true
		// A server that is not locked is reported below, once.
		if found, err := stack.Find(name, pin); found == nil && (err == nil || stack.Manifest.Servers[name] == nil) {
			e.reported[place{entry.Config.File, name}] = true
			e.fail(advised(p, Problem{
				serverRefused, fmt.Sprintf("%s: entry %q will not start, since the lock does not have its pin", entry.Span, entry.Name),
				"read the changes to " + p.Manifest + " and its lock, run 'mcpgate up', and restart the client",
			}))
		}
	}
	var names []string
	for _, name := range stack.Manifest.Names() {
		s, server := Server{Name: name, Scope: scopeOf(p.Global), State: NotStarted}, stack.Manifest.Servers[name]
		switch _, err := stack.Pinned(name, ""); {
		case server.Unmanaged != "" || !server.Guarded():
			s.Detail = startedByClient
		case !slices.ContainsFunc(lock.ClientIDs, func(id string) bool { return server.Serves(id) && !server.For(id).Off() }):
			s.Detail = "disabled"
		case err != nil:
			s.State, s.Detail, e.reported[place{server: name}] = Refused, "not locked as it is declared", true
			e.report(used[name], advised(p, fromError(serverRefused, err, "run 'mcpgate lock'")))
		default:
			names = append(names, name)
			continue
		}
		e.Servers = append(e.Servers, s)
	}
	for _, trial := range p.Try(ctx, stack, names, e.starts) {
		state, detail := e.judge(p, trial, used[trial.Pinned.Name])
		e.Servers = append(e.Servers, Server{trial.Pinned.Name, scopeOf(p.Global), state, detail})
	}
}

func (e *exam) starts(pinned *lock.Pinned) bool {
	return e.Start && (!e.Offline || pinned.Artifact.RegistryType != lock.URL)
}

// entriesThatRun returns the entries that call 'mcpgate run' for the stack.
func (e *exam) entriesThatRun(p *project.Project) []*clients.Entry {
	return slices.DeleteFunc(e.configs.started(), func(entry *clients.Entry) bool {
		return !p.Runs(entry) || !p.Global && personal(entry)
	})
}

// judge reports a trial's problem. A server that no entry uses breaks nothing, so its problem is a warning.
func (e *exam) judge(p *project.Project, t *project.Trial, used bool) (ServerState, string) {
	name := t.Pinned.Name
	unset, isUnset := errors.AsType[*launch.UnsetError](t.Err)
	switch {
	case t.Refused != nil:
		e.report(used, advised(p, fromError(serverRefused, t.Refused, "run 'mcpgate lock'")))
		return Refused, "'mcpgate run' would not start it"
	case isUnset:
		// The client may well have a variable that this terminal lacks.
		e.warn(advised(p, fromError(notChecked, t.Err, "")))
		return NotStarted, unset.Name + " is not set here"
	case errors.Is(t.Err, launch.ErrNotInstalled):
		e.warn(advised(p, fromError(notChecked, t.Err, "")))
		return NotStarted, "not installed yet"
	case t.Err != nil:
		e.report(used, advised(p, failure(t)))
		return Fails, ""
	case t.Live == nil:
		return NotStarted, "nothing found against it"
	}
	if t.Locked != nil {
		if changes := surfacediff.Compare(t.Locked, t.Live); len(changes) > 0 {
			e.warn(advised(p, Problem{
				serverChanged, fmt.Sprintf("server %q has %s since it was locked, which the relay keeps from the model", name, text.Count(len(changes), "change")),
				"see them with 'mcpgate verify --live', and take them with 'mcpgate lock --update " + text.ShellWord(name) + "'",
			}))
		}
	}
	return Starts, text.Count(len(t.Live.Tools), "tool")
}

func failure(t *project.Trial) Problem {
	name, fix := t.Pinned.Name, "correct its command, args or env in the manifest, and run 'mcpgate up'"
	switch kind := t.Pinned.Artifact.RegistryType; {
	case errors.Is(t.Err, mcp.ErrOAuth):
		fix = "run 'mcpgate login " + text.ShellWord(name) + "'"
	case kind == lock.URL:
		fix = "check your network, and its url and headers in the manifest"
	case kind == lock.NPM && !onPath("node"):
		return Problem{missingRuntime, fmt.Sprintf("server %q needs node, which is not on PATH", name), "install Node.js, or put its folder on PATH"}
	}
	if t.Ready {
		// This error ends with the server's own output, which must not pass for a hint of ours.
		return Problem{serverFailed, fmt.Sprintf("server %q does not start: %v", name, t.Err), fix}
	}
	p := fromError(serverFailed, t.Err, fix)
	if errors.Is(t.Err, finding.ErrNotChecked) {
		p.Kind = missingRuntime
	}
	return p
}

const startedByClient = "does not go through 'mcpgate run'"

// listOtherServers adds the entries that no manifest accounts for. Nobody has accepted them, so they are not started.
func (e *exam) listOtherServers() {
	for _, entry := range e.configs.started() {
		s := Server{entry.Name, scopeOf(personal(entry)), NotStarted, startedByClient}
		_, _, locked := entry.Guards()
		if !locked && !slices.ContainsFunc(e.Servers, func(other Server) bool { return other.Name == s.Name && other.Scope == s.Scope }) {
			e.Servers = append(e.Servers, s)
		}
	}
	slices.SortStableFunc(e.Servers, func(a, b Server) int {
		return cmp.Or(cmp.Compare(a.Scope, b.Scope), strings.Compare(a.Name, b.Name))
	})
}
