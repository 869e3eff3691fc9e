package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// resolve fills in the entry's version and artifact, with no network where the old entry will do.
func (j *lockJob) resolve(ctx context.Context) error {
	source, keep := j.server.Source, j.old != nil && !j.updating() && j.old.Satisfies(j.server) == nil
	if _, tag, _ := source.Versions(); source.Kind() == lock.NPM && tag != lock.Latest {
		j.entry.DistTag = tag
	}
	switch kind, f := source.Kind(), j.fixes[j.Name]; {
	case f != nil && f.listing != nil:
		return j.adopt(ctx, f.listing, true)
	case kind == lock.URL:
		j.entry.Artifact = lock.Artifact{RegistryType: kind, URL: source.URL}
	case kind == lock.Command:
		j.entry.Artifact = lock.Artifact{RegistryType: kind, Identifier: source.Command}
	case keep && j.old.Spec != "" && j.suits(j.old.Artifact):
		j.entry.Version, j.entry.Artifact = j.old.Version, j.old.Artifact
		if kind != lock.Registry {
			j.entry.Bin = ""
		}
	case kind == lock.Registry:
		return j.resolveListed(ctx, keep)
	default:
		j.entry.Artifact = lock.Artifact{RegistryType: kind, Identifier: source.Target(), PackageVersion: source.Version}
		if keep = false; kind == lock.OCI {
			j.entry.PackageVersion, j.entry.ImageDigest = lock.ImageVersion(source.Version)
		}
	}
	return j.pin(ctx, keep)
}

// pin makes the artifact exact. Unless kept is set, its version is only what was asked for.
func (j *lockJob) pin(ctx context.Context, kept bool) (err error) {
	a := &j.entry.Artifact
	switch {
	case a.RegistryType == lock.NPM || a.RegistryType == lock.PyPI:
		if f := j.fixes[j.Name]; f != nil && f.version != "" {
			a.PackageVersion, kept = f.version, false
		}
		if !kept || a.PackageVersion == "" {
			if err := j.chooseRelease(ctx); err != nil {
				return err
			}
		}
		return j.pinTree(ctx)
	case a.RegistryType == lock.OCI && (!kept || a.ImageDigest == ""):
		if err := j.online(); err != nil {
			return err
		}
		a.ImageDigest, err = j.registry.ImageDigest(ctx, a.Identifier, strings.Trim(a.PackageVersion+"@"+a.ImageDigest, "@"))
	}
	return withHint(err)
}

// resolveListed resolves a name in the MCP Registry. With keep, it stays at the old entry's listing.
func (j *lockJob) resolveListed(ctx context.Context, keep bool) error {
	if err := j.online(); err != nil {
		return err
	}
	if keep {
		listing, err := j.registry.Listing(ctx, j.Name, j.old.Version)
		if err != nil {
			return withHint(err)
		}
		return j.adopt(ctx, listing, true)
	}
	listings, err := j.registry.Listings(ctx, j.Name)
	if err != nil {
		return withHint(err)
	}
	releases, err := j.candidates(j.server.Source, offerOf(listings))
	for _, release := range releases {
		listing := listings[slices.IndexFunc(listings, func(l *registry.Listing) bool { return l.Version == release.Version })]
		// A listing can be old enough while its package is not.
		if err = j.adopt(ctx, listing, false); !errors.Is(err, errTooYoung) {
			break
		}
	}
	return err
}

// offerOf gives the versions of a listed server as if they were a package's.
func offerOf(listings []*registry.Listing) *registry.Package {
	offer := &registry.Package{Releases: map[string]*registry.Release{}, Tags: map[string]string{}}
	for _, l := range listings {
		offer.Releases[l.Version] = &registry.Release{Version: l.Version, Published: l.Published, Yanked: l.Status == registry.Deleted}
		if l.Latest {
			offer.Tags[lock.Latest] = l.Version
		}
	}
	return offer
}

// adopt locks the best way to run a listing. With keep, that is the old entry's package, at its version.
func (j *lockJob) adopt(ctx context.Context, listing *registry.Listing, keep bool) error {
	message := text.Clip(cmp.Or(listing.StatusMessage, "no reason given"), 200)
	switch listing.Status {
	case registry.Deleted:
		return fmt.Errorf("version %q was deleted from the MCP Registry (%q)\nhint: allow another version, then %s", listing.Version, message, j.updateHint())
	case registry.Deprecated:
		j.warnf("version %q is deprecated in the MCP Registry: %q", listing.Version, message)
	}
	artifacts, refused := listing.Artifacts()
	if len(artifacts) == 0 {
		return fmt.Errorf("its listing cannot be locked: %w\nhint: declare the server by hand, with npm:, pypi:, oci: or url:, and the arguments that you accept", errors.Join(refused...))
	}
	if artifacts = slices.DeleteFunc(artifacts, func(a lock.Artifact) bool { return !j.suits(a) }); len(artifacts) == 0 {
		return errors.New("its listing has no package or address of the kind that the manifest's keys are for\nhint: remove transport, headers, oauth, engine, engineArgs, extras or python")
	}
	if keep = keep && j.suits(j.old.Artifact) && slices.Contains([]lock.Kind{lock.NPM, lock.PyPI, lock.OCI}, j.old.RegistryType); keep {
		if artifacts = slices.DeleteFunc(artifacts, func(a lock.Artifact) bool { return !samePackage(j.old.Artifact, a) }); len(artifacts) == 0 {
			return fmt.Errorf("its listing no longer offers %q in a form that can be locked\nhint: %s", j.old.Identifier, j.updateHint())
		}
	}
	j.listing, j.entry.Version, j.entry.Artifact = listing, listing.Version, artifacts[0]
	if j.entry.RegistryType == lock.URL && len(refused) > 0 {
		j.warnf("its remote address is used, because of %v", refused[0])
	}
	// mcpm's early locks have no package version, and then the listing's stands.
	if keep = keep && j.old.PackageVersion != ""; keep && j.entry.RegistryType == lock.OCI {
		_, version := lock.SplitImage(j.old.Identifier)
		j.entry.PackageVersion, j.entry.ImageDigest = lock.ImageVersion(cmp.Or(version, j.old.PackageVersion))
	} else if keep {
		j.entry.PackageVersion = j.old.PackageVersion
	}
	return j.pin(ctx, keep)
}

// suits reports whether every key of the manifest's entry means something for the artifact.
// For a listing with several packages and addresses, those keys choose among them.
func (j *lockJob) suits(a lock.Artifact) bool {
	s, transport := j.server, lock.StreamableHTTP
	if a.Listing != nil {
		transport = cmp.Or(a.Listing.Transport, transport)
	}
	switch {
	case s.Kind() != lock.Registry:
		return true
	case s.Transport != "" || len(s.Headers) > 0 || s.OAuth != nil:
		return a.RegistryType == lock.URL && transport == cmp.Or(s.Transport, transport)
	case s.Engine != "" || s.EngineArgs != nil:
		return a.RegistryType == lock.OCI
	case s.Python != "" || s.Extras != nil:
		return a.RegistryType == lock.PyPI
	}
	return true
}
