package project

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// settle drops what cannot be had, and says why, so that one fix which came out this morning does not hold up the rest.
func (f *fix) settle(ctx context.Context, client *registry.Client, s *trust.Subject, server *lock.Server, cutoff time.Time) (left []string, err error) {
	obtainable := func(name, fixed string) (string, error) {
		offer, err := client.Package(ctx, s.Tree.Kind, name)
		if err != nil {
			return "", err
		}
		switch r := lowestFrom(offer, fixed, s.Tree.Kind == lock.PyPI); {
		case r == nil:
			left = append(left, fmt.Sprintf("%s@%s, which its registry lacks", name, fixed))
		case !cutoff.IsZero() && r.Published.After(cutoff):
			left = append(left, fmt.Sprintf("%s@%s, which %v; wait, or waive release-age", name, r.Version, errTooYoung))
		default:
			return r.Version, nil
		}
		return "", nil
	}
	var raises []deps.Raise
	for _, raise := range f.raises {
		if raise.To, err = obtainable(raise.Name, raise.To); err != nil {
			return nil, err
		} else if raise.To != "" {
			raises = append(raises, raise)
		}
	}
	if f.raises = raises; f.version != "" {
		f.version, err = obtainable(s.Entry.Identifier, f.version)
	}
	if f.version == "" {
		return left, err
	}
	obstacle, err := f.moveServer(ctx, client, s, server, cutoff)
	if obstacle != "" {
		left, f.version, f.listing = append(left, obstacle), "", nil
	}
	return left, err
}

// lowestFrom returns the fixed release or, if that was withdrawn, the next one that is no prerelease.
func lowestFrom(offer *registry.Package, fixed string, python bool) *registry.Release {
	if r := offer.Releases[fixed]; r != nil && !r.Yanked {
		return r
	}
	parse := version.NPM
	if python {
		parse = version.PEP440
	}
	var lowest *registry.Release
	if later, ok := parse(">=" + fixed); ok {
		for _, v := range later.Best(offer.Versions()) {
			if r := offer.Releases[v]; !r.Yanked && (lowest == nil || version.Later(lowest.Version, v, python)) {
				lowest = r
			}
		}
	}
	return lowest
}

// moveServer makes room for the fixed version in the manifest's entry, or says what stands in the way.
func (f *fix) moveServer(ctx context.Context, client *registry.Client, s *trust.Subject, server *lock.Server, cutoff time.Time) (left string, err error) {
	to := f.version
	if server.Kind() == lock.Registry {
		listings, err := client.Listings(ctx, s.Name)
		if err != nil {
			return "", err
		}
		if f.chooseListing(listings, s.Entry); f.listing == nil {
			return fmt.Sprintf("version %s of its package, which no listing in the MCP Registry offers", to), nil
		}
		if to = f.listing.Version; !cutoff.IsZero() && f.listing.Published.After(cutoff) {
			return fmt.Sprintf("version %s, which %v", to, errTooYoung), nil
		}
	}
	switch allowed, tag, _ := server.Versions(); {
	case allowed.Exact || server.Version == s.Entry.Version && s.Entry.Version != "":
		server.Version = to
	case tag == "" && !allowed.Has(to):
		return fmt.Sprintf("version %s, which %q in the manifest rules out", to, server.Version), nil
	}
	return "", nil
}

// chooseListing takes the lowest listing, from the locked one on, that offers the fixed package or a later one.
func (f *fix) chooseListing(listings []*registry.Listing, e *lock.Entry) {
	fixed, python := f.version, e.RegistryType == lock.PyPI
	for _, l := range listings {
		prerelease := strings.Contains(l.Version, "-") && !strings.Contains(e.Version, "-")
		if l.Status == registry.Deleted || prerelease || version.Later(e.Version, l.Version, false) || f.listing != nil && !version.Later(f.listing.Version, l.Version, false) {
			continue
		}
		artifacts, _ := l.Artifacts()
		for _, a := range artifacts {
			// Some listings name a tag or a range, and leave the choice to us.
			allowed, tag, err := askedFor(a).Versions()
			switch {
			case !samePackage(e.Artifact, a) || err != nil:
			case tag != "" || allowed.Has(fixed):
				f.listing, f.version = l, fixed
			case version.Later(a.PackageVersion, fixed, python):
				f.listing, f.version = l, a.PackageVersion
			}
		}
	}
}
