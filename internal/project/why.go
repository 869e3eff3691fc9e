package project

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/evidence"
	"github.com/mcpgate/mcpgate/internal/provenance"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// An Assessment is one server's score, with all else that speaks for or against it. Its JSON is mcpm's.
type Assessment struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	trust.Score
	// Provenance is in words, and may be foreign.
	Provenance string     `json:"provenance"`
	Variables  []Variable `json:"environmentVariables"`
	// Objections are the policy's and OSV's, less those that are waived.
	Objections []finding.Finding `json:"-"`
	// NotRun says, a line each, what was not checked.
	NotRun []string `json:"notRun"`
}

// A Variable is one that a server's listing or manifest entry declares.
type Variable struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Secret   bool   `json:"secret"`
}

// Assess scores a server without starting it. Given a server, it scores what that would now resolve
// to. Otherwise it takes the name's entry in the lock, else in the manifest, else the MCP Registry's latest.
// The project need have no manifest.
func (p *Project) Assess(ctx context.Context, name string, server *lock.Server, offline bool) (*Assessment, error) {
	stack, err := lock.Load(p.Files(), p.Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		stack.Manifest = &lock.Manifest{Servers: map[string]*lock.Server{}}
	} else if err != nil {
		return nil, err
	}
	a, m := &Assessment{Name: name}, stack.Manifest
	var s *trust.Subject
	if _, unpinned := stack.Pinned(name, ""); server == nil && unpinned == nil {
		s, err = a.locked(ctx, p.Files(), stack, offline)
	} else {
		// Every name in the MCP Registry has a slash.
		if mistyped := m.Servers[name] == nil && !strings.Contains(name, "/") && len(m.Servers) > 0; server == nil && (mistyped || errors.Is(unpinned, lock.ErrUnmanaged)) {
			return nil, unpinned
		}
		if server != nil || m.Servers[name] == nil {
			m.Servers[name] = server
		}
		if m.Servers[name] == nil {
			m.Servers[name] = &lock.Server{Source: lock.Source{Version: lock.Latest}}
		}
		s, err = a.resolved(ctx, p, stack, offline)
	}
	if err != nil {
		return nil, err
	}
	root := p.Root
	if m.Doc == nil {
		root = "" // it may well be the home folder, where scanners are installed
	}
	informants, now := newInformants(ctx, root, offline), time.Now()
	if informants.advise(ctx, s); s.Err != nil {
		a.NotRun = append(a.NotRun, text.FirstLine(s.Err.Error()))
	} else if why := s.Unscanned(); why != "" {
		a.NotRun = append(a.NotRun, "vulnerabilities cannot be checked: "+why)
	}
	s.Scan = informants.scanner.Scan(ctx, name)
	a.Score, a.Version, a.Provenance = *s.Assess(m.Policy, now), shownVersion(s.Entry), s.Entry.Provenance.Describe()
	_, a.Objections = objections(s, m, now)
	a.Objections = slices.DeleteFunc(a.Objections, func(f finding.Finding) bool { return f.Rule == finding.TrustFinding })
	env := m.Pin(name, "", s.Entry).Inputs.Env
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		a.Variables = append(a.Variables, Variable{variable, env[variable].Required, env[variable].Secret})
	}
	return a, nil
}

func (a *Assessment) locked(ctx context.Context, files lock.Files, stack lock.Stack, offline bool) (*trust.Subject, error) {
	s, err := trust.Load(files, stack, a.Name)
	if err != nil {
		return nil, err
	}
	if !offline {
		e := evidence.Gather(ctx, &lock.File{Version: lock.FileVersion, Servers: map[string]*lock.Entry{a.Name: s.Entry}}, files)[a.Name]
		if e.ReleaseErr == nil && e.ListingErr == nil {
			date(s, e.Release, e.Listing)
			return s, nil
		}
	}
	a.NotRun = append(a.NotRun, "the registries gave no answer, so the release's date and status are the lock's")
	return s, nil
}

// resolved does the part of locking that runs none of the server's code.
func (a *Assessment) resolved(ctx context.Context, p *Project, stack lock.Stack, offline bool) (*trust.Subject, error) {
	quiet := *p
	quiet.Progress = func(string, ...any) {}
	// No .npmrc is obeyed, since the project may be a stranger's.
	l := &locker{
		Project: &quiet, LockOptions: LockOptions{Offline: offline}, files: p.Files(), manifest: stack.Manifest,
		registry: registry.New(nil), now: time.Now(), processes: make(chan struct{}, 1),
	}
	l.provenance = provenance.New(ctx, l.registry)
	j := &lockJob{locker: l, Outcome: Outcome{Name: a.Name}, server: stack.Manifest.Servers[a.Name]}
	// Without npm or uv there is still the package itself to judge.
	if err := j.resolve(ctx); errors.As(err, new(*deps.ToolError)) || errors.Is(err, exec.ErrNotFound) {
		a.NotRun = append(a.NotRun, "its dependencies were not resolved: "+text.FirstLine(err.Error()))
	} else if err != nil {
		return nil, err
	}
	if j.tree != nil {
		var err error
		if j.entry.Provenance, err = j.checkProvenance(ctx); err != nil {
			a.NotRun = append(a.NotRun, "its provenance is not verified: "+text.FirstLine(err.Error()))
		}
	}
	s, err := j.subject(ctx)
	if err == nil {
		s.Unstarted = true // with no health check, its score would be judged too low
	}
	return s, err
}
