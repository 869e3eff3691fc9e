package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

var errTooYoung = errors.New("is younger than policy.minReleaseAgeHours allows")

// cutoff returns the time after which a release is too young, or the zero time if none is.
func (j *lockJob) cutoff() time.Time { return cutoff(j.manifest, j.Name, j.now) }

func cutoff(m *lock.Manifest, server string, now time.Time) time.Time {
	hours, young := m.Policy.MinReleaseAgeHours, finding.Finding{Rule: finding.ReleaseAge, Server: server}
	if hours == nil || *hours == 0 || m.Waives(young, now) {
		return time.Time{}
	}
	const century = 100 * 365 * 24 // a Duration holds less than three
	return now.Add(-time.Duration(min(*hours, century)) * time.Hour)
}

func (j *lockJob) tooYoung(r *registry.Release) bool {
	cutoff := j.cutoff()
	return !cutoff.IsZero() && r.Published.After(cutoff)
}

// chooseRelease replaces the version that the artifact asks for with an exact one.
func (j *lockJob) chooseRelease(ctx context.Context) error {
	if err := j.online(); err != nil {
		return err
	}
	a := &j.entry.Artifact
	offer, err := j.registry.Package(ctx, a.RegistryType, a.Identifier)
	if err != nil {
		return withHint(err)
	}
	releases, err := j.candidates(askedFor(*a), offer)
	if err == nil {
		a.PackageVersion = releases[0].Version
	}
	return err
}

// askedFor returns a package whose version is not exact yet, as a manifest would ask for it.
func askedFor(a lock.Artifact) lock.Source {
	if a.RegistryType == lock.PyPI {
		return lock.Source{PyPI: a.Identifier, Version: a.PackageVersion}
	}
	return lock.Source{NPM: a.Identifier, Version: a.PackageVersion}
}

// candidates returns the releases that the source allows and that are old enough, the best first.
func (j *lockJob) candidates(source lock.Source, offer *registry.Package) ([]*registry.Release, error) {
	versions, exact, err := allowed(source, offer)
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: correct its version:", err)
	}
	var releases []*registry.Release
	for _, v := range versions {
		if r := offer.Releases[v]; r != nil && (exact || !r.Yanked) {
			releases = append(releases, r)
		}
	}
	if len(releases) == 0 {
		hint := "check the name and the version"
		if latest := offer.Tags[lock.Latest]; latest != "" {
			hint = fmt.Sprintf("the latest is %q", latest)
		}
		return nil, fmt.Errorf("no published version matches %q\nhint: %s", cmp.Or(source.Version, lock.Latest), hint)
	}
	best := releases[0]
	if releases = slices.DeleteFunc(releases, j.tooYoung); len(releases) == 0 {
		return nil, fmt.Errorf("version %q, published %s, %w\nhint: wait, allow an older version, or add to waivers: {rule: %s, server: %q, reason: WHY, expires: YYYY-MM-DD}",
			best.Version, best.Published.UTC().Format("2006-01-02 15:04 UTC"), errTooYoung, finding.ReleaseAge.ID, j.Name)
	}
	if releases[0] != best {
		j.Progress("%s: passing over %s, which %v", j.Name, best.Version, errTooYoung)
	}
	return releases, nil
}

// allowed orders the versions that the source allows as its ecosystem's own tool would.
func allowed(source lock.Source, offer *registry.Package) (versions []string, exact bool, err error) {
	if offer.Releases[source.Version] != nil {
		return []string{source.Version}, true, nil
	}
	r, tag, err := source.Versions()
	latest := offer.Tags[lock.Latest]
	switch {
	case err != nil:
		return nil, false, err
	case tag != "" && tag != lock.Latest:
		return []string{offer.Tags[tag]}, true, nil
	case tag != "" && latest != "":
		// The older ones stand in where the latest is too young.
		versions = []string{latest}
		if older, ok := version.NPM("<" + latest); ok {
			versions = append(versions, older.Best(offer.Versions())...)
		}
		return versions, false, nil
	}
	versions = r.Best(offer.Versions())
	if source.Kind() == lock.NPM {
		// npm takes the latest if it fits, and a deprecated version only if nothing else does.
		rank := func(v string) int {
			switch {
			case offer.Releases[v].Deprecated != "":
				return 2
			case v != latest:
				return 1
			}
			return 0
		}
		slices.SortStableFunc(versions, func(a, b string) int { return rank(a) - rank(b) })
	}
	return versions, r.Exact, nil
}

// withHint adds the next step to a registry's error that has none.
func withHint(err error) error {
	switch {
	case err == nil || strings.Contains(err.Error(), "\nhint: "):
		return err
	case errors.Is(err, web.ErrNotFound):
		return fmt.Errorf("%w\nhint: check its spelling, capitals included, and your access to a private registry", err)
	case errors.Is(err, finding.ErrNotChecked):
		return fmt.Errorf("%w\nhint: check your credentials for the registry, or try again later", err)
	}
	return err
}
