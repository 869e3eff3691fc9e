package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// A Standing says how a locked server stands to what is published. Its JSON is mcpm's, and then what is ours.
type Standing struct {
	Name       string  `json:"name"`
	Installed  string  `json:"installedVersion"`
	Latest     *string `json:"latestVersion"`
	TrustScore *int    `json:"latestTrustScore"`
	Level      *string `json:"latestLevel"`
	LevelLabel *string `json:"latestLevelLabel"`
	// Change is none, patch, minor, major or unknown.
	Change string `json:"versionChange"`
	Reason string `json:"error,omitzero"`
	// Wanted is what 'update' would move to, within the manifest's version and release age.
	Wanted string `json:"wantedVersion,omitzero"`
	Err    error  `json:"-"`
}

// Outdated asks the registries about each locked server that has versions. It starts nothing.
func (p *Project) Outdated(ctx context.Context) ([]Standing, error) {
	stack, err := p.stackIfAny()
	if err != nil || stack.Manifest == nil {
		return nil, err
	}
	if stack.Lock == nil && len(stack.Manifest.Servers) > 0 {
		return nil, ErrNoLock
	}
	standings, err := p.standings(ctx, stack, stack.Manifest.Names())
	var scoring sync.WaitGroup
	slots := make(chan struct{}, parallelInstalls)
	for i := range standings {
		scoring.Go(func() {
			slots <- struct{}{}
			p.score(ctx, stack, &standings[i])
			<-slots
		})
	}
	scoring.Wait()
	return standings, err
}

// score gives the latest release's trust, where that can be had.
func (p *Project) score(ctx context.Context, stack lock.Stack, s *Standing) {
	if t := stack.Entry(s.Name).Trust; s.Change == "none" && t != nil {
		s.TrustScore, s.Level, s.LevelLabel = &t.Score, &t.Level, &t.Level
	}
	if s.Change == "none" || s.Err != nil {
		return
	}
	latest := *stack.Manifest.Servers[s.Name]
	if latest.Kind() != lock.OCI {
		latest.Version = *s.Latest
	}
	if a, err := p.Assess(ctx, s.Name, &latest, false); err == nil {
		s.TrustScore, s.Level, s.LevelLabel = &a.Points, &a.Level, new(a.Level+" · not started")
	}
}

func (p *Project) standings(ctx context.Context, stack lock.Stack, names []string) ([]Standing, error) {
	quiet := *p
	quiet.Progress = func(string, ...any) {}
	l, err := quiet.newLocker(ctx, p.Files(), stack.Manifest, LockOptions{})
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		s := stack.Manifest.Servers[name]
		return stack.Entry(name) == nil || s.Unmanaged != "" || s.Kind() == lock.URL || s.Kind() == lock.Command
	})
	all := make([]Standing, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() {
			j := &lockJob{locker: l, Outcome: Outcome{Name: name}, server: stack.Manifest.Servers[name], old: stack.Entry(name)}
			s := Standing{Name: name, Installed: shownVersion(j.old), Change: "unknown"}
			if s.Err = j.stand(ctx, &s); s.Err != nil {
				s.Reason = text.FirstLine(s.Err.Error())
			}
			all[i] = s
		})
	}
	asking.Wait()
	return all, nil
}

func (j *lockJob) stand(ctx context.Context, s *Standing) error {
	source := j.server.Source
	if source.Kind() == lock.OCI {
		// Tags have no order, so this only follows the one that is named.
		now := *j.old
		var err error
		if now.ImageDigest, err = j.registry.ImageDigest(ctx, source.OCI, cmp.Or(source.Version, lock.Latest)); err != nil {
			return err
		}
		if s.Wanted, s.Latest = shownVersion(&now), new(shownVersion(&now)); now.ImageDigest == j.old.ImageDigest {
			s.Change = "none"
		}
		return nil
	}
	offer, err := j.offer(ctx)
	if err != nil {
		return err
	}
	if wanted, err := j.candidates(source, offer); err == nil {
		s.Wanted = wanted[0].Version
	}
	source.Version = lock.Latest
	versions, _, _ := allowed(source, offer) // "latest" is in every grammar
	i := slices.IndexFunc(versions, func(v string) bool { return offer.Releases[v] != nil && !offer.Releases[v].Yanked })
	if i < 0 {
		return errors.New("every version has been withdrawn")
	}
	s.Latest, s.Change = &versions[i], versionChange(s.Installed, versions[i])
	if locked := offer.Releases[s.Installed]; locked != nil && !locked.Yanked && version.Later(s.Installed, versions[i], source.Kind() == lock.PyPI) {
		s.Change = "none" // a prerelease that is ahead of the latest
	}
	return nil
}

func (j *lockJob) offer(ctx context.Context) (*registry.Package, error) {
	if kind := j.server.Kind(); kind != lock.Registry {
		return j.registry.Package(ctx, kind, j.server.Target())
	}
	listings, err := j.registry.Listings(ctx, j.Name)
	return offerOf(listings), err
}

// versionChange names the first of three numbers in which two versions differ.
func versionChange(from, to string) string {
	if from == to {
		return "none"
	}
	numbers := func(v string) []string {
		v, _, _ = strings.Cut(strings.ReplaceAll(strings.TrimPrefix(v, "v"), "+", "-"), "-")
		return strings.Split(v, ".")
	}
	a, b := numbers(from), numbers(to)
	if len(a) != 3 || len(b) != 3 || strings.Trim(strings.Join(append(a, b...), ""), "0123456789") != "" {
		return "unknown"
	}
	switch {
	case a[0] != b[0]:
		return "major"
	case a[1] != b[1]:
		return "minor"
	}
	return "patch"
}
