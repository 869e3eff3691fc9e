// Package evidence asks registries what they now publish for each entry of a lock.
//
// It reads nothing of the checked tree but the lock and its hashes. Above all it reads no .npmrc there, which
// could send the runner's tokens to any host.
package evidence

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/internal/provenance"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

// Published is what registries say of one server. Each error matches web.ErrNotFound if the thing
// is gone. A field and its error are both nil where there was nothing to ask.
type Published struct {
	Release    *registry.Release
	ReleaseErr error
	Listing    *registry.Listing
	ListingErr error
	// ImageErr is the outcome of fetching an image by its locked digest.
	ImageErr error
	// Provenance is asked for only if there is a Release.
	Provenance    *provenance.Result
	ProvenanceErr error
}

const maxRequests = 128

// Gather returns the evidence by server. The lock may be nil.
func Gather(ctx context.Context, f *lock.File, files lock.Files) map[string]*Published {
	if f == nil {
		return nil
	}
	client := registry.New(nil)
	checker := provenance.New(ctx, client)
	all := map[string]*Published{}
	var requests errgroup.Group
	requests.SetLimit(maxRequests)
	ask := func(request func()) { requests.Go(func() error { request(); return nil }) }
	for name, e := range f.Servers {
		p := &Published{}
		all[name] = p
		if e.NPMIntegrity != nil && e.RegistryType == lock.NPM || e.Deps != "" && e.RegistryType == lock.PyPI {
			hashes := lockedHashes(files, name, e)
			ask(func() {
				if p.Release, p.ReleaseErr = client.Release(ctx, e.RegistryType, e.Identifier, e.PackageVersion); p.Release != nil && len(hashes) > 0 {
					p.Provenance, p.ProvenanceErr = checker.Check(ctx, e.Artifact, hashes)
				}
			})
		}
		if e.ImageDigest != "" && e.RegistryType == lock.OCI {
			ask(func() { _, p.ImageErr = client.ImageDigest(ctx, e.Identifier, e.ImageDigest) })
		}
		// mcpm's lock holds nothing of a listing, and its users' CI may be able to reach only npm.
		if e.Version != "" && f.Version != lock.MCPMVersion {
			ask(func() { p.Listing, p.ListingErr = client.Listing(ctx, name, e.Version) })
		}
	}
	_ = requests.Wait()
	return all
}
