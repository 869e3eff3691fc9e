package gate

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// checkHashed finds an entry that leaves out a hash, and so would escape the comparison with it.
func checkHashed(p *Pass, name string, e *lock.Entry) {
	var lacks string
	switch kind := e.RegistryType; {
	case kind == lock.NPM && (e.NPMIntegrity == nil || e.NPMIntegrity.Integrity == ""):
		lacks = "integrity hash"
	case p.Head.mcpms():
	case kind == lock.OCI && e.ImageDigest == "":
		lacks = "image digest"
	case (kind == lock.NPM || kind == lock.PyPI) && e.Deps == "":
		lacks = "dependency lock"
	}
	if lacks != "" {
		p.Report(finding.IntegrityMissing.At(p.Head.Lock.Doc.Key("servers", name), "the lock has no %s for %q", lacks, name).About(name, ""))
	}
}

// checkTree holds a dependency lock, whose digest is right, to its entry. Whoever edits the one by
// hand can put the other's digest right too.
func checkTree(p *Pass, name string, e *lock.Entry, data []byte) error {
	tree, err := deps.Parse(lock.DepsPath(name, e.RegistryType), data)
	if err != nil {
		return err
	}
	report := func(f finding.Finding, id string) { p.Report(f.About(name, id).Fixf("%s", update(name))) }
	own, server := tree.Direct(e.Identifier), p.Head.Manifest.Servers[name]
	for i, pkg := range tree.Packages {
		if pkg.Unpinned != "" {
			report(finding.IntegrityMissing.At(tree.Span(pkg), "%q, which %q installs, %s", pkg.Name, name, pkg.Unpinned), pkg.Name)
		}
		// A server that has changed since it was locked is reported as that.
		if pkg.Direct && own != nil && own != &tree.Packages[i] && server != nil && server.Spec() == e.Spec && !asksFor(server, pkg) {
			report(finding.DepsMismatch.At(tree.Span(pkg), "%q is installed beside %q, but the manifest does not ask for it", pkg.Name, name), pkg.Name)
		}
	}
	switch {
	case own == nil || e.RegistryType == lock.NPM && own.Path != "node_modules/"+e.Identifier:
		report(finding.DepsMismatch.At(p.Head.Lock.Doc.Value("servers", name, "identifier"), "%s does not install %q", tree.File, e.Identifier), "")
	case !sameVersion(e, own.Version):
		report(finding.DepsMismatch.At(tree.Span(*own), "version %q of %q is installed, but the lock says %q", own.Version, e.Identifier, e.PackageVersion), "")
	case e.NPMIntegrity != nil && own.Unpinned == "" && !sameHashes(e.NPMIntegrity.Integrity, own.Hashes):
		report(finding.DepsMismatch.At(tree.Span(*own), "%q is installed with another hash than the lock's", e.Identifier), "")
	}
	return nil
}

func sameHashes(integrity string, hashes []string) bool {
	return registry.SameIntegrity(integrity, strings.Join(hashes, " "))
}

// sameVersion allows for PyPI, where 1.0 and 1.0.0 are one version.
func sameVersion(e *lock.Entry, installed string) bool {
	if installed == e.PackageVersion || e.RegistryType != lock.PyPI {
		return installed == e.PackageVersion
	}
	exact, ok := version.PEP440("==" + e.PackageVersion)
	return ok && exact.Has(installed)
}

// asksFor reports whether the package is the server's own, on another platform, or is under its 'with'.
func asksFor(server *lock.Server, pkg deps.Package) bool {
	return slices.ContainsFunc(append([]string{server.PyPI}, server.With...), func(requirement string) bool {
		if end := strings.IndexAny(requirement[min(1, len(requirement)):], "@[<>=!~; ("); end >= 0 {
			requirement = requirement[:end+1]
		}
		return requirement == pkg.Name || pkg.Path == "" && deps.NormalName(requirement) == pkg.Name
	})
}
