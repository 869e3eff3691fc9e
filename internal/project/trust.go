package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/osv"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrRefused matches the error for a server that the policy rules out.
var ErrRefused = errors.New("refused")

// informants are the outside sources on a server, besides its registries.
type informants struct {
	osv     *osv.Client
	scanner *trust.Scanner
}

func newInformants(ctx context.Context, root string, offline bool) informants {
	i := informants{osv: osv.New(offline)}
	if !offline {
		i.scanner = trust.NewScanner(ctx, root)
	}
	return i
}

func (i informants) advise(ctx context.Context, s *trust.Subject) {
	if s.Tree != nil {
		s.Advisories, s.Err = i.osv.Check(ctx, s.Tree)
	}
}

// adviseBriefly is for commands that go on without OSV, and so must not wait long for it.
func (i informants) adviseBriefly(ctx context.Context, s *trust.Subject) (warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, web.Patience()/2)
	defer cancel()
	if i.advise(ctx, s); s.Err != nil && !errors.Is(s.Err, osv.ErrOff) {
		return []string{text.FirstLine(s.Err.Error())}
	}
	return nil
}

// date replaces what the lock says of a release with what its registries do. Either can be nil.
func date(s *trust.Subject, release *registry.Release, listing *registry.Listing) {
	s.Published, s.Status = time.Time{}, ""
	if listing != nil {
		s.Published, s.Status = listing.Published, listing.Status
	}
	if release != nil && release.Published.After(s.Published) {
		s.Published = release.Published
	}
}

// objections returns what the policy has against a server, less what is waived.
func objections(s *trust.Subject, m *lock.Manifest, now time.Time) (*trust.Score, []finding.Finding) {
	score, found := s.Judge(m.Policy, now)
	return score, slices.DeleteFunc(found, func(f finding.Finding) bool { return m.Waives(f, now) })
}

// refusal sorts objections into those that stop 'lock' and 'up', and warnings. Unless strict is set
// a vulnerability only warns: an advisory that came out overnight must not take a team's tools away.
func refusal(found []finding.Finding, strict bool) (warnings []string, err error) {
	var causes []string
	var first finding.Finding
	vulnerabilities := 0
	for _, f := range found {
		switch {
		case f.Rule == finding.KnownVulnerability && (!strict || f.Level != finding.Error):
			vulnerabilities++
		case f.Level != finding.Error:
			warnings = append(warnings, strings.TrimPrefix(f.Message, f.Server+": "))
		default:
			if causes = append(causes, fmt.Sprintf("%s [%s]", detect.Redact(f.Message), f.Rule.ID)); len(causes) == 1 {
				first = f
			}
		}
	}
	if vulnerabilities > 0 {
		warnings = append(warnings, fmt.Sprintf("known vulnerabilities in its tree: %d; run 'mcpgate audit'", vulnerabilities))
	}
	if causes != nil {
		err = fmt.Errorf("%w: %s\nhint: %s", ErrRefused, strings.Join(causes, "\n"), first.Fix)
	}
	return warnings, err
}

// subject returns what the job knows of its server so far.
func (j *lockJob) subject(ctx context.Context) (*trust.Subject, error) {
	stack := lock.Stack{Manifest: j.manifest, Lock: &lock.File{Servers: map[string]*lock.Entry{j.Name: &j.entry}}}
	s, err := trust.Load(workspace.Overlay{Base: j.files, Changes: j.changes}, stack, j.Name)
	if err != nil {
		return nil, err
	}
	if s.Server = j.server; j.old != nil {
		s.Previous = j.old.Trust
	}
	if j.announced {
		var release *registry.Release
		if s.Tree != nil {
			release, _ = j.registry.Release(ctx, s.Tree.Kind, j.entry.Identifier, j.entry.PackageVersion) // resolving has fetched it
		}
		status := s.Status
		if date(s, release, j.listing); j.listing == nil {
			s.Status = status
		}
	}
	return s, nil
}

// captureIfTrusted judges the server before it is started, so that malware never is, and again with
// the outcome of that, which is its health check.
func (j *lockJob) captureIfTrusted(ctx context.Context) error {
	s, err := j.subject(ctx)
	if err != nil {
		return err
	}
	// What is locked already stays so without the network.
	if j.old == nil || j.old.Deps != j.entry.Deps || j.updating() {
		j.Warnings = append(j.Warnings, j.informants.adviseBriefly(ctx, s)...)
	}
	judge := func(unstarted bool) (*trust.Score, error) {
		s.Unstarted = unstarted
		score, found := objections(s, j.manifest, j.now)
		// A partial fix is better than none, and the audit that follows shows the rest.
		warnings, err := refusal(found, j.manifest.Policy.MaxSeverity != "" && j.fixes == nil)
		for _, warning := range warnings {
			if !strings.Contains(warning, "registry-status") { // resolving has said so, with the reason
				j.warnf("%s", warning)
			}
		}
		if err == nil && j.agent != nil {
			err = j.admitForAgent(s)
		}
		return score, err
	}
	if _, err := judge(true); err != nil {
		return err
	}
	if j.beforeStart != nil {
		if err := j.beforeStart(j, s); err != nil {
			return err
		}
	}
	if err := j.captureAll(ctx); err != nil {
		return err
	}
	s.Surface, _ = lock.ReadLocked(workspace.Overlay{Base: j.files, Changes: j.changes}, lock.SurfacePath(j.Name, ""), j.entry.Surface)
	s.Scan = j.informants.scanner.Scan(ctx, j.Name)
	score, err := judge(false)
	// An entry that is otherwise the same keeps its score, which time or another machine would change.
	if j.entry.Trust == nil || !sameEntries(map[string]*lock.Entry{"": j.old}, map[string]*lock.Entry{"": &j.entry}) {
		j.entry.Trust = s.Record(score)
	}
	return err
}

// A screening is what the policy makes of a lock, for 'up'.
type screening struct {
	// blocked holds, by name, why a server is ruled out.
	blocked  map[string]error
	warnings []string
	shadowed bool
}

func (p *Project) screen(ctx context.Context, stack lock.Stack, files workspace.Overlay, opts UpOptions) (*screening, error) {
	m, informants, now := stack.Manifest, newInformants(ctx, p.Root, opts.Offline), time.Now()
	result := &screening{blocked: map[string]error{}}
	var mu sync.Mutex
	var running sync.WaitGroup
	defer running.Wait()
	for _, name := range m.Names() {
		if _, err := stack.Pinned(name, ""); err != nil || !m.Servers[name].InProfile(opts.Profile) {
			continue
		}
		s, err := trust.Load(files, stack, name)
		if err != nil {
			return nil, err
		}
		running.Go(func() {
			unasked := informants.adviseBriefly(ctx, s)
			s.Scan = informants.scanner.Scan(ctx, name)
			_, found := objections(s, m, now)
			warnings, err := refusal(found, m.Policy.MaxSeverity != "")
			mu.Lock()
			defer mu.Unlock()
			result.warnings = append(result.warnings, unasked...)
			for _, warning := range warnings {
				result.warnings = append(result.warnings, name+": "+warning)
			}
			if err != nil {
				result.blocked[name] = fmt.Errorf("%s: %w", name, err)
			}
		})
	}
	running.Wait()
	if (opts.CheckShadowing || m.Policy.CheckShadowing) && stack.Lock != nil {
		for _, f := range gate.SharedToolNames(files, stack, now) {
			result.warnings, result.shadowed = append(result.warnings, f.Message), true
		}
	}
	result.warnings = slices.Compact(slices.Sorted(slices.Values(result.warnings)))
	return result, nil
}
