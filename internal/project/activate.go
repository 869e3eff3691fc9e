package project

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

const parallelInstalls = 4

// A Readiness says how far 'up' got with a server on this machine.
type Readiness string

// The degrees of readiness.
const (
	// Installed means that the server starts with no network.
	Installed Readiness = "installed"
	// Skipped means that there was nothing to do, or that the first launch will do it.
	Skipped Readiness = "skipped"
	// Blocked means that the policy rules the server out, so it was not written, accepted or installed.
	Blocked Readiness = "blocked"
	// Broken means that the server will not start.
	Broken Readiness = "failed"
)

// An Activation is what 'up' did for one server on this machine.
type Activation struct {
	Name  string    `json:"name"`
	State Readiness `json:"state"`
	// Accepted says what the server starts, if this user had not accepted that before.
	Accepted string `json:"accepted,omitzero"`
	// Problem says what is still in the way of a launch.
	Problem string `json:"problem,omitzero"`
}

// activate follows the writing of the configs: it accepts the pins for this user, and installs ahead
// of time, so that a first launch beats the client's time-out. A dry run only says what it would accept.
func (p *Project) activate(ctx context.Context, stack lock.Stack, opts UpOptions) ([]Activation, error) {
	if !opts.DryRun {
		if err := p.rememberDirectEntries(stack, opts); err != nil {
			return nil, err
		}
	}
	names := stack.Manifest.Names()
	if opts.only != nil {
		names = opts.only
	}
	all := make([]Activation, len(names))
	var group errgroup.Group
	group.SetLimit(parallelInstalls)
	for i, name := range names {
		group.Go(func() (err error) {
			all[i], err = p.activateServer(ctx, stack, name, opts)
			return err
		})
	}
	return all, group.Wait()
}

func (p *Project) activateServer(ctx context.Context, stack lock.Stack, name string, opts UpOptions) (Activation, error) {
	a := Activation{Name: name, State: Skipped}
	if refusal, blocked := opts.blocked[name]; blocked {
		return Activation{Name: name, State: Blocked, Problem: refusal.Error()}, nil
	}
	server := stack.Manifest.Servers[name]
	if server.Unmanaged != "" || !server.Guarded() || opts.NoGuard || !server.InProfile(opts.Profile) {
		return a, nil
	}
	forms := startedForms(stack, name)
	var news []string
	for _, pinned := range forms {
		if launch.Accepted(p.Root, pinned) {
			continue
		}
		if news = append(news, describe(pinned)); !opts.DryRun {
			if err := launch.Accept(p.Root, pinned); err != nil {
				return a, err
			}
		}
	}
	if a.Accepted = strings.Join(slices.Compact(news), "; "); forms == nil || opts.DryRun {
		return a, nil
	}
	request := launch.Request{Root: p.Root, Files: p.Files(), Pinned: forms[0], TrustNpmrc: true, Offline: opts.Offline, Progress: p.Progress}
	if err := launch.Install(ctx, request); err != nil {
		if a.Problem = err.Error(); !errors.Is(err, finding.ErrNotChecked) {
			a.State = Broken
		}
		return a, nil
	}
	a.State = Installed
	if _, err := launch.Prepare(ctx, request); err != nil {
		// The client may well have a variable or a PATH that this terminal lacks.
		if a.Problem = err.Error(); opts.RequireValues {
			a.State = Broken
		}
	}
	return a, nil
}

// unaccepted reports whether locking or activating a server would start or accept what this user has not.
func (p *Project) unaccepted(stack lock.Stack, name string) bool {
	if _, err := stack.Pinned(name, ""); err != nil {
		return !errors.Is(err, lock.ErrUnmanaged)
	}
	return slices.ContainsFunc(startedForms(stack, name), func(pinned *lock.Pinned) bool { return !launch.Accepted(p.Root, pinned) })
}

// startedForms returns the distinct forms in which clients start a locked server.
func startedForms(stack lock.Stack, name string) []*lock.Pinned {
	var forms []*lock.Pinned
	server, seen := stack.Manifest.Servers[name], map[string]bool{}
	variants := server.Variants()
	for _, client := range lock.ClientIDs {
		if !server.Serves(client) || server.For(client).Off() {
			continue
		}
		if !slices.Contains(variants, client) {
			client = ""
		}
		if !seen[client] {
			if pinned, err := stack.Pinned(name, client); err == nil {
				forms = append(forms, pinned)
			}
		}
		seen[client] = true
	}
	return forms
}

// describe says in one line what a pin starts, with its variables unexpanded.
func describe(p *lock.Pinned) string {
	a := p.Artifact
	what := a.Identifier + a.URL
	switch {
	case a.ImageDigest != "":
		what += "@" + a.ImageDigest
	case a.PackageVersion != "":
		what += "@" + a.PackageVersion
	}
	return strings.Join(append([]string{what}, p.Inputs.Args...), " ")
}

// rememberDirectEntries notes which unguarded entries are ours. Nothing in them says so (Gemini CLI
// complains of any marker), and once their server has left the manifest they look like anyone's.
func (p *Project) rememberDirectEntries(stack lock.Stack, opts UpOptions) error {
	configs, err := p.configs(p.Files())
	if err != nil {
		return err
	}
	for _, d := range p.compare(configs, stack, opts) {
		if d.Kind != clients.Match {
			continue
		}
		if _, _, guarded := d.Entry.Guards(); guarded || p.wrote(d.Entry) {
			continue
		}
		path, err := p.writtenPath(d.Entry)
		if err == nil {
			err = safefile.Write(path, nil, safefile.Private)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// committed returns the stack at HEAD, or nil if there is none that can be read.
func (p *Project) committed(ctx context.Context) *lock.Stack {
	g, err := workspace.OpenGit(ctx, p.Root)
	if err != nil {
		return nil
	}
	defer g.Close()
	files, err := g.Commit(ctx, "HEAD")
	if err != nil {
		return nil
	}
	stack, err := lock.Load(files, p.Manifest)
	if err != nil {
		return nil
	}
	return &stack
}

// renderedFrom returns the entries that are exactly what 'up' writes for a stack, which may be nil.
// They are ours even in a clone where 'up' has never run.
func (p *Project) renderedFrom(configs clients.Configs, stack *lock.Stack) map[*clients.Entry]bool {
	if stack == nil {
		return nil
	}
	ours := map[*clients.Entry]bool{}
	for _, d := range p.compare(configs, *stack, UpOptions{NoGuard: true}) {
		ours[d.Entry] = d.Kind == clients.Match
	}
	return ours
}

// wrote reports whether this user's 'up' once left exactly this entry.
func (p *Project) wrote(e *clients.Entry) bool {
	path, err := p.writtenPath(e)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

func (p *Project) writtenPath(e *clients.Entry) (string, error) {
	data, err := canon.Marshal(struct {
		File, Name string
		Launch     clients.Launch
	}{e.Config.File, e.Name, e.Launch})
	if err != nil {
		return "", err
	}
	return home.Project(p.Root, "written", "v1", strings.TrimPrefix(canon.Digest(data), "sha256:"))
}
