package gate

import (
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "lock", In: Verify | Audit | Setup, Run: checkLockCoverage, Rules: []*finding.Rule{
		finding.LockMissing, finding.LockStale, finding.LockOutdated, finding.LockDowngraded,
	}})
}

func checkLockCoverage(p *Pass) error {
	m, locked := p.Head.Manifest, p.Head.Lock
	if locked == nil {
		if len(p.Head.managed()) > 0 {
			p.Report(finding.LockMissing.At(m.Doc.Key("servers"), "no lock file found at %s", lock.PathFor(p.Head.ManifestName)))
		}
		return nil
	}
	if version := locked.Doc.Value("lockfileVersion"); p.Head.mcpms() && p.Base != nil && p.Base.Lock != nil && !p.Base.mcpms() {
		p.Report(finding.LockDowngraded.At(version, "the base's lock is mcpgate's, and this one is mcpm's"))
	} else if p.Head.mcpms() {
		p.Report(finding.LockOutdated.At(version, "this lock is mcpm's, so it fixes no dependencies and no surfaces"))
	}
	if !p.Head.Declared() {
		if len(locked.Servers) == 0 {
			p.Report(finding.LockStale.At(locked.Doc.Key(), "the lock is empty and has no manifest, so there is nothing to check").
				Fixf("restore %s, or delete the lock", p.Head.ManifestName))
		} else if !p.Head.mcpms() {
			// mcpm's lock is whole without one. With ours, no entry could start, or be checked.
			p.Report(finding.LockStale.At(locked.Doc.Key("servers"), "the lock has no manifest, so its servers cannot start").
				Fixf("restore %s, or delete the lock", p.Head.ManifestName))
		}
		return nil
	}
	for _, name := range p.Head.managed() {
		if f, stale := p.Head.stale(name); stale {
			p.Report(f.About(name, ""))
		}
	}
	for name := range p.Head.entries {
		// mcpm keeps the entry of a server that was removed.
		if server := m.Servers[name]; !p.Head.mcpms() && (server == nil || server.Unmanaged != "") {
			p.Report(finding.LockStale.At(locked.Doc.Key("servers", name), "%q is locked, but is not a managed server of the manifest", name).About(name, ""))
		}
	}
	return nil
}

// stale says how a managed server's entry fails to be the one that its declaration asks for.
func (s *Side) stale(name string) (f finding.Finding, stale bool) {
	server, entry, declared := s.Manifest.Servers[name], s.Entry(name), s.Manifest.Doc
	if entry == nil {
		return finding.LockStale.At(declared.Key("servers", name), "server %q is not in the lock", name), true
	}
	// Anyone can compute a spec, so one that matches does not show that the rest of the entry does.
	err, edited := entry.Satisfies(server), entry.Spec == server.Spec()
	switch {
	case err != nil && edited:
		key := "identifier"
		if entry.RegistryType == lock.URL {
			key = "url"
		} else if server.Kind() == lock.Registry {
			key = "version"
		} else if entry.Identifier == server.Target() {
			key = "packageVersion"
		}
		return finding.LockStale.At(s.Lock.Doc.Value("servers", name, key), "server %q: %v", name, err), true
	case err != nil:
		key := string(server.Kind())
		if server.Kind() == lock.Registry || server.Version != "" && entry.Identifier == server.Target() {
			key = "version"
		}
		return finding.LockStale.At(declared.Value("servers", name, key), "server %q: %v", name, err), true
	case s.mcpms() && slices.Contains([]lock.Kind{lock.Registry, lock.URL}, server.Kind()):
		return f, false
	case !edited:
		return finding.LockStale.At(declared.Key("servers", name), "server %q has changed since it was locked", name), true
	case server.Kind() != lock.Registry && entry.Listing != nil:
		return finding.LockStale.At(s.Lock.Doc.Key("servers", name, "listing"), "the lock adds to the launch of %q, which has no listing", name).
			Fixf("%s", update(name)), true
	case server.Bin != "" && entry.Bin != server.Bin && entry.Deps != "":
		return finding.LockStale.At(s.Lock.Doc.Value("servers", name, "bin"), "the lock runs another program of %q than the manifest names", name), true
	}
	return f, false
}
