package project

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/evidence"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/web"
)

// gather gets all that the suite's checks need from outside the repository.
func (p *Project) gather(ctx context.Context, in *gate.Input) error {
	var running sync.WaitGroup
	// The others read in meanwhile, so this goes into it only when all have ended.
	gathered := in.Evidence
	wait := func() { running.Wait(); in.Evidence = gathered }
	defer wait()
	if !in.Offline {
		running.Go(func() { gathered = evidence.Gather(ctx, in.Head.Lock, in.Head.Files) })
	}
	if in.Suite&gate.Live != 0 {
		in.Sightings = p.sight(ctx, in.Head)
	}
	if in.Suite&gate.Audit == 0 {
		return nil
	}
	var err error
	if in.Head.Subjects, err = subjects(in.Head); err != nil {
		return err
	}
	before := map[string]*trust.Subject{}
	if in.Base != nil {
		in.Base.Subjects, _ = subjects(in.Base) // what cannot be read of the base is not inherited
		for _, s := range in.Base.Subjects {
			before[s.Name] = s
		}
	}
	informants, client := newInformants(ctx, p.Root, in.Offline), registry.New(nil)
	for _, s := range in.Head.Subjects {
		old := before[s.Name]
		if in.Offline || s.Server.Unmanaged != "" {
			continue
		}
		running.Go(func() {
			informants.advise(ctx, s)
			if s.Scan = informants.scanner.Scan(ctx, s.Name); old != nil {
				old.Scan = s.Scan
				if old.Advisories = s.Advisories; old.Entry.Deps != s.Entry.Deps || old.Entry.Deps == "" {
					old.Advisories = nil
					informants.advise(ctx, old)
				}
			}
			if hours := in.InEffect().MinReleaseAgeHours; in.Base != nil && hours != nil && *hours > 0 && s.Err == nil {
				s.Dates, s.Err = dateAdditions(ctx, client, s, old)
			}
		})
	}
	wait()
	for _, s := range in.Head.Subjects {
		old := before[s.Name]
		if e := in.Evidence[s.Name]; e != nil {
			date(s, e.Release, e.Listing)
			if old != nil && old.Entry.Version == s.Entry.Version && old.Entry.Deps == s.Entry.Deps {
				date(old, e.Release, e.Listing)
			}
		}
		switch {
		case s.Entry.Spec == "": // mcpm's score counts a listing, of which the gate does not ask
			s.Previous = nil
		case old != nil && old.Entry.Spec != "": // a recorded score could have been lowered, to hide a drop
			s.Previous = old.Record(old.Assess(in.InEffect(), in.Now))
		}
	}
	return nil
}

func audited(in gate.Input) (all []report.Audited) {
	for _, s := range in.Head.Subjects {
		a := report.Audited{Subject: s, Reach: report.Reach(in.Head.Stack, s.Name)}
		if s.Server.Unmanaged == "" {
			a.Score = s.Assess(in.InEffect(), in.Now)
		}
		all = append(all, a)
	}
	return all
}

// subjects loads the servers that the manifest declares or, without one, those of the lock.
func subjects(side *gate.Side) (all []*trust.Subject, err error) {
	names := side.Manifest.Names()
	if !side.Declared() && side.Lock != nil {
		names = side.Lock.Names()
	}
	all, errs := make([]*trust.Subject, len(names)), make([]error, len(names))
	var loading sync.WaitGroup
	for i, name := range names {
		loading.Go(func() {
			if s, err := trust.Load(side.Files, side.Stack, name); err != nil {
				errs[i] = err
			} else {
				all[i] = s
			}
		})
	}
	loading.Wait()
	return slices.DeleteFunc(all, func(s *trust.Subject) bool { return s == nil }), errors.Join(errs...)
}

const datesAtOnce = 16

// dateAdditions asks when each dependency that a change adds came out. Asking of a whole tree on
// every run would take hundreds of large replies, and 'lock' has held it to the policy already.
func dateAdditions(ctx context.Context, client *registry.Client, s, old *trust.Subject) (map[string]time.Time, error) {
	if s.Tree == nil {
		return nil, nil
	}
	had := map[string]bool{}
	if own := s.Tree.Direct(s.Entry.Identifier); own != nil {
		had[own.String()] = true
	}
	if old != nil && old.Tree != nil {
		for _, p := range old.Tree.Packages {
			had[p.String()] = true
		}
	}
	dates := map[string]time.Time{}
	var mu sync.Mutex
	var requests errgroup.Group
	requests.SetLimit(datesAtOnce)
	for _, p := range slices.DeleteFunc(slices.Clone(s.Tree.Packages), func(p deps.Package) bool { return had[p.String()] || p.Bundled || p.Unpinned != "" }) {
		requests.Go(func() error {
			release, err := client.Release(ctx, s.Tree.Kind, p.Name, p.Version)
			if errors.Is(err, web.ErrNotFound) {
				return nil // it is in a registry that only the project's .npmrc names
			} else if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			dates[p.String()] = release.Published
			return nil
		})
	}
	return dates, requests.Wait()
}
