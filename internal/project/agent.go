package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// AgentFloor is the fewest points, the external scanner's aside, of a server that an agent brings in.
const AgentFloor = 25

// An agent is the limits on one command that a model asked for. The model may have written the
// project's files too, so they vouch for nothing. Only this user's acceptance and the remote's
// default branch do, as for 'run'. All that is new must be a package in the MCP Registry, as listed.
type agent struct {
	minPoints int
	// reviewed calls read with the default branch's files, if there are any.
	reviewed func(read func(lock.Files))
	// admitted holds the names of the servers that this command has locked.
	admitted sync.Map
}

// ForAgent returns the project for one command that a model asked for, and no person confirms.
func (p *Project) ForAgent(ctx context.Context, minPoints int) *Project {
	limited := *p
	limited.agent = &agent{minPoints: max(minPoints, AgentFloor), reviewed: func(read func(lock.Files)) { launch.ReadDefaultBranch(ctx, p.Root, read) }}
	return &limited
}

// RequireReviewed returns an error unless the remote's default branch has the file as it is here.
// The project must be one from [Project.ForAgent].
func (p *Project) RequireReviewed(name string) error {
	here, err := p.Files().ReadFile(name)
	if err != nil {
		return err
	}
	err = forUser("%s is not as the remote's default branch has it", name)
	p.agent.reviewed(func(files lock.Files) {
		if there, unread := files.ReadFile(name); unread == nil && bytes.Equal(text.LF(here), text.LF(there)) {
			err = nil
		}
	})
	return err
}

// vetNpmrc comes before npm is run: the file can swap a package for another, and send any variable to any host.
func (p *Project) vetNpmrc() error {
	if err := p.RequireReviewed(".npmrc"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func forUser(format string, args ...any) error {
	return fmt.Errorf("%w: %s\nhint: only the user can go on, with mcpgate in a terminal", ErrRefused, fmt.Sprintf(format, args...))
}

// settleForAgent ends the job, unless its server is new and a mere name in the MCP Registry. What is
// locked stays whole: to capture a command's surface again would start it, and approve what it says.
func (j *lockJob) settleForAgent() (settled bool) {
	switch {
	case j.old == nil && onlyListed(j.server):
		if j.Err = j.vetNpmrc(); j.Err == nil {
			return false
		}
	case j.old == nil:
		j.Err = forUser("it is declared with more than a name in the MCP Registry, and is not locked")
	case !j.unchanged() || j.updating():
		j.Err = forUser("it has changed since it was locked")
	default:
		for _, file := range j.old.Files(j.Name) {
			if _, err := lock.ReadLocked(j.files, file.Path, file.Digest); err != nil {
				j.Err = err
			}
		}
	}
	if j.Err != nil {
		j.Action, j.Reason = Failed, portable(j.Err)
	} else {
		j.Action, j.entry, j.Version = Kept, *j.old, shownVersion(j.old)
	}
	return true
}

// onlyListed reports whether the entry adds nothing to what its listing runs, and takes no guard away.
func onlyListed(s *lock.Server) bool {
	bare := lock.Server{Source: lock.Source{Version: s.Version}}
	for name, env := range s.Env {
		if bare.Env == nil {
			bare.Env = map[string]lock.Env{}
		}
		env.Value, env.Default = nil, nil
		bare.Env[name] = env
	}
	return s.Spec() == bare.Spec() && s.Guarded() && s.Confine != lock.ConfineOff && s.Permissions == nil && s.OAuth == nil && s.As == "" && s.Overrides == nil
}

// admitForAgent judges a new server before it is started, and again afterwards.
func (j *lockJob) admitForAgent(s *trust.Subject) error {
	if j.entry.RegistryType == lock.URL {
		return forUser("it is a remote server")
	}
	held, err := launch.Credentials(launch.Request{Root: j.Root, Files: j.files, Pinned: j.manifest.Pin(j.Name, "", &j.entry)})
	if err != nil {
		return err
	} else if len(held) > 0 {
		return forUser("it would be handed the user's %s", strings.Join(held, ", "))
	}
	listed := *s
	listed.Prose = trust.ProseOf(j.listing)
	score := listed.Assess(j.manifest.Policy, j.now)
	// The relay serves a locked surface unscanned, and nobody has read this one.
	if i := slices.IndexFunc(score.Findings, func(f trust.Finding) bool { return f.Severity.Exceeds("medium") }); i >= 0 {
		return forUser("it has a %s finding of %s", score.Findings[i].Severity, score.Findings[i].Type)
	}
	points := score.Points - score.Breakdown.ExternalScan
	if s.Unstarted {
		points += trust.HealthPoints - score.Breakdown.HealthCheck // it may yet pass
	}
	if points < j.agent.minPoints {
		return fmt.Errorf("%w: it has at most %d points of trust, and needs %d (%s)", ErrRefused, points, j.agent.minPoints, score.Losses())
	}
	if !s.Unstarted {
		j.agent.admitted.Store(j.Name, true)
	}
	return nil
}

// vetForAgent refuses to accept a pin, or to write an unguarded entry, that nothing vouches for.
func (p *Project) vetForAgent(stack lock.Stack, entries []clients.Difference, opts UpOptions) error {
	if opts.pick != nil {
		return p.vetRemoval(stack, entries, opts.only)
	}
	if err := p.vetNpmrc(); err != nil {
		return err
	}
	var base lock.Stack
	p.agent.reviewed(func(files lock.Files) { base, _ = lock.Load(files, p.Manifest) }) // one that cannot be read vouches for nothing
	for _, name := range stack.Manifest.Names() {
		server := stack.Manifest.Servers[name]
		if _, admitted := p.agent.admitted.Load(name); admitted || opts.blocked[name] != nil || !server.InProfile(opts.Profile) ||
			opts.only != nil && !slices.Contains(opts.only, name) {
			continue
		}
		vouched := func(pinned *lock.Pinned) bool {
			if server.Guarded() && launch.Accepted(p.Root, pinned) {
				return true
			} else if base.Manifest == nil {
				return false
			}
			same, _ := base.Find(name, pinned.Pin())
			return same != nil && (server.Guarded() || !base.Manifest.Servers[name].Guarded())
		}
		// Nothing records that a user accepted an unguarded server, but the entries that are there show it.
		written := slices.ContainsFunc(entries, func(d clients.Difference) bool { return d.Server == name && d.Mendable() && d.Kind != clients.Stale })
		if (server.Guarded() || written) && slices.ContainsFunc(startedForms(stack, name), func(pinned *lock.Pinned) bool { return !vouched(pinned) }) {
			return forUser("server %q, as this checkout has it, is not on the remote's default branch, and the user has not accepted it", name)
		}
	}
	return nil
}

// vetRemoval keeps an agent from shedding a server's limits by removing it and installing it again.
func (p *Project) vetRemoval(after lock.Stack, entries []clients.Difference, names []string) error {
	if slices.ContainsFunc(entries, func(d clients.Difference) bool { return d.Kind != clients.Stale }) {
		return forUser("this is more than a removal")
	}
	before, err := p.stackIfAny()
	if err != nil || before.Manifest == nil {
		return err
	}
	for _, name := range names {
		s := before.Manifest.Servers[name]
		if s != nil && after.Manifest.Servers[name] == nil && s.Kind() == lock.Registry && (!onlyListed(s) || s.Off() || s.Confine == lock.ConfineRequired) {
			return forUser("server %q has settings of the user's, which installing it again would not bring back", name)
		}
	}
	return nil
}
