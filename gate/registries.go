package gate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "registries", In: Verify | Audit, Online: true, Run: checkRegistries, Rules: []*finding.Rule{
		finding.RegistryDrift, finding.VersionDeleted,
		finding.ProvenanceLost, finding.ProvenanceInvalid, finding.SignerChanged, finding.ProvenanceUnchecked, finding.RegistrySignature,
	}})
}

func checkRegistries(p *Pass) error {
	return p.Head.eachEntry(func(name string, e *lock.Entry) error {
		c, now := registryCheck{p, name, e}, p.Evidence[name]
		if now.Release != nil {
			c.release(now.Release)
		}
		if now.Listing != nil {
			c.listing(now.Listing)
		}
		return errors.Join(c.gone(c.unlessPrivate(now.ReleaseErr), "packageVersion"), c.gone(now.ListingErr, "version"), c.gone(now.ImageErr, "imageDigest"), c.provenance(now))
	})
}

type registryCheck struct {
	*Pass
	name  string
	entry *lock.Entry
}

func (c registryCheck) at(keys ...string) finding.Span {
	return c.Head.Lock.Doc.Value(append([]string{"servers", c.name}, keys...)...)
}

func (c registryCheck) report(rule *finding.Rule, keys []string, format string, args ...any) {
	c.Report(rule.At(c.at(keys...), format, args...).About(c.name, keys[0]).Fixf("find out why; to move on, %s", update(c.name)))
}

// gone reports what a registry says that it lacks, and returns any other error.
func (c registryCheck) gone(err error, key string) error {
	if errors.Is(err, web.ErrNotFound) {
		c.report(finding.VersionDeleted, []string{key}, "what is locked for %q is no longer published: %s", c.name, text.FirstLine(err.Error()))
	} else if err != nil {
		return finding.NotChecked(fmt.Errorf("%s: %w", c.name, err))
	}
	return nil
}

// unlessPrivate keeps a package from being called deleted when its own registry was not asked.
func (c registryCheck) unlessPrivate(err error) error {
	if !errors.Is(err, web.ErrNotFound) || c.entry.RegistryType != lock.NPM {
		return err
	}
	if npmrc, _ := c.Head.Files.ReadFile(".npmrc"); bytes.Contains(npmrc, []byte("registry")) {
		return fmt.Errorf("%s; the project's .npmrc may name another registry, but is never obeyed here\n"+
			"hint: if the package is private, configure its registry in your own ~/.npmrc", text.FirstLine(err.Error()))
	}
	return err
}

func (c registryCheck) release(r *registry.Release) {
	e := c.entry
	if e.RegistryType == lock.NPM {
		if !sameHashes(e.NPMIntegrity.Integrity, r.Hashes) {
			c.report(finding.RegistryDrift, []string{"npmIntegrity", "integrity"}, "npm now publishes other bytes for %s@%s", e.Identifier, e.PackageVersion)
		}
		return
	}
	// A dependency lock that cannot be read is another check's finding.
	file := lock.DepsPath(c.name, e.RegistryType)
	data, _ := lock.ReadLocked(c.Head.Files, file, e.Deps)
	tree, _ := deps.Parse(file, data)
	// A release can gain files, which no locked hash lets in.
	if own := tree.Direct(e.Identifier); own != nil && adds(r.Hashes, own.Hashes) {
		c.report(finding.RegistryDrift, []string{"packageVersion"}, "PyPI no longer publishes every file that was locked for %s %s", e.Identifier, e.PackageVersion)
	}
}

// listing is the only check that a name in the MCP Registry stands for the package in its entry.
func (c registryCheck) listing(l *registry.Listing) {
	e := c.entry
	if l.Status == registry.Deleted {
		c.report(finding.VersionDeleted, []string{"version"}, "version %q of %q was deleted from the MCP Registry: %q", e.Version, c.name, cmp.Or(l.StatusMessage, "no reason given"))
		return
	}
	offered, _ := l.Artifacts()
	offered = slices.DeleteFunc(offered, func(a lock.Artifact) bool {
		return a.RegistryType != e.RegistryType || a.Identifier != e.Identifier || a.URL != e.URL
	})
	switch {
	case len(offered) == 0:
		key := "identifier"
		if e.URL != "" {
			key = "url"
		}
		c.report(finding.RegistryDrift, []string{key}, "the MCP Registry's listing of %q does not offer what the lock runs", c.name)
	case !slices.ContainsFunc(offered, func(a lock.Artifact) bool { return sameListing(a.Listing, e.Listing) }):
		c.report(finding.RegistryDrift, []string{"listing"}, "the MCP Registry lists other arguments, variables or headers for %q than were locked", c.name)
	case !slices.ContainsFunc(offered, func(a lock.Artifact) bool { return offersVersion(a, e) }):
		c.report(finding.RegistryDrift, []string{"packageVersion"}, "the MCP Registry lists another version of %q than was locked", e.Identifier)
	}
}

func sameListing(a, b *lock.Listing) bool {
	x, errX := canon.Marshal(or(a, lock.Listing{}))
	y, errY := canon.Marshal(or(b, lock.Listing{}))
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// offersVersion takes any version for a tag, since where that pointed is not recorded.
func offersVersion(a lock.Artifact, e *lock.Entry) bool {
	source := lock.Source{NPM: a.Identifier, Version: a.PackageVersion}
	switch a.RegistryType {
	case lock.OCI:
		return (a.ImageDigest == "" || a.ImageDigest == e.ImageDigest) && cmp.Or(a.PackageVersion, lock.Latest) == cmp.Or(e.PackageVersion, lock.Latest)
	case lock.PyPI:
		source.NPM, source.PyPI = "", a.Identifier
	}
	versions, tag, err := source.Versions()
	return a.PackageVersion == e.PackageVersion || err == nil && (tag != "" || versions.Has(e.PackageVersion))
}
