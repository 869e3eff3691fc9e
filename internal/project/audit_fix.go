package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// FixOptions are the choices of [Project.Fix].
type FixOptions struct {
	// MinTrust is in points. Remove is asked whether the servers below it may go.
	MinTrust int
	Remove   func(names []string) bool
	DryRun   bool
}

// A FixResult says what [Project.Fix] did or, in a dry run, would do.
type FixResult struct {
	report.Fix
	// Left says what was not mended, and why.
	Left    []string
	Changes []safefile.Change
}

// A fix is what 'lock' is to change in one entry.
type fix struct {
	// version is that of the server's own package, if that is to move.
	version string
	// listing is the one in the MCP Registry that offers it, for a server that has a name there.
	listing *registry.Listing
	raises  []deps.Raise
}

// Fix moves each package that has an unwaived advisory to its lowest fixed version, as far as the
// ranges that ask for it allow, and removes the servers whose scores are too low.
func (p *Project) Fix(ctx context.Context, opts FixOptions) (*FixResult, error) {
	unlock, err := p.exclusive(opts.DryRun)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	audit := p.Verify(ctx, VerifyOptions{Suite: gate.Audit})
	// A score that lacks evidence is no reason to remove a server.
	if err := audit.Err(); err != nil {
		return nil, err
	}
	result := &FixResult{Fix: report.Fix{Threshold: opts.MinTrust}}
	for _, s := range audit.Audited {
		if s.Score != nil && s.Score.Points < opts.MinTrust {
			result.Removed = append(result.Removed, s.Name)
		}
	}
	if result.Removed != nil && !opts.Remove(result.Removed) {
		result.Left, result.Removed = []string{fmt.Sprintf("%q stay, with under %d points; --yes removes them", result.Removed, opts.MinTrust)}, nil
	}
	edited := result.Removed != nil
	npmrc, _ := p.Files().ReadFile(".npmrc") // locking says so if it cannot be read
	locking, client := LockOptions{fixes: map[string]*fix{}}, registry.New(npmrc)
	for _, s := range audit.Audited {
		if slices.Contains(result.Removed, s.Name) {
			delete(stack.Manifest.Servers, s.Name)
			continue
		}
		f, server := fixFor(s.Subject, audit.Findings), stack.Manifest.Servers[s.Name]
		declared := server.Version
		left, err := f.settle(ctx, client, s.Subject, server, cutoff(stack.Manifest, s.Name, time.Now()))
		if err != nil {
			return nil, withHint(err)
		}
		for _, need := range left {
			result.Left = append(result.Left, s.Name+" needs "+need)
		}
		edited = edited || server.Version != declared
		if f.version != "" || len(f.raises) > 0 {
			locking.fixes[s.Name] = f
		}
	}
	if !edited && len(locking.fixes) == 0 {
		return result, nil
	}
	locked, err := p.planLock(ctx, p.Files(), stack, locking)
	if err == nil {
		err = locked.Err()
	}
	if err != nil {
		return nil, errors.Join(errors.New("nothing was changed, because not every server could be locked"), err)
	}
	for _, o := range locked.Servers {
		if o.Action == Updated {
			result.Updated = append(result.Updated, o.Name)
		}
		for _, warning := range o.Warnings {
			p.Progress("warning: %s: %s", o.Name, warning)
		}
	}
	if result.Changes = locked.Changes; edited {
		data, err := stack.Manifest.Rewrite()
		if err != nil {
			return nil, err
		}
		result.Changes = append(result.Changes, safefile.Change{Path: p.Manifest, Data: data})
	}
	if opts.DryRun {
		return result, nil
	}
	return result, p.apply(result.Changes)
}

// fixFor takes, for each package, the lowest version that is past all of its reported advisories.
func fixFor(s *trust.Subject, reported []finding.Finding) *fix {
	f := &fix{}
	for _, a := range s.Advisories {
		if a.Fixed == "" || !slices.ContainsFunc(reported, func(r finding.Finding) bool { return r.Server == s.Name && r.ID == a.ID }) {
			continue
		}
		to := &f.version
		if own := s.Tree.Direct(s.Entry.Identifier); own == nil || own.String() != a.Package.String() {
			i := slices.IndexFunc(f.raises, func(r deps.Raise) bool { return r.Name == a.Package.Name && r.From == a.Package.Version })
			if i < 0 {
				i, f.raises = len(f.raises), append(f.raises, deps.Raise{Name: a.Package.Name, From: a.Package.Version})
			}
			to = &f.raises[i].To
		}
		if *to == "" || version.Later(a.Fixed, *to, s.Tree.Kind == lock.PyPI) {
			*to = a.Fixed
		}
	}
	return f
}
