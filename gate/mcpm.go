package gate

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

// MCPM holds the fields of mcpm's 'verify --json', for the scripts that read them.
type MCPM struct {
	// Verified counts the npm entries that match the registry, of the CheckedNPM that have a hash.
	Verified   int `json:"verified"`
	CheckedNPM int `json:"checkedNpmCount"`
	// NoBaselines says that there are npm entries, and that none has a hash.
	NoBaselines bool      `json:"noBaselines"`
	Blocked     []Blocked `json:"blocked"`
	// Unenforceable names the entries that have no hash to compare with a registry's.
	Unenforceable []string `json:"unenforceable"`
	// ProvenanceBlocked are those that fail, of the CheckedProvenance entries that were locked as verified.
	ProvenanceBlocked []Blocked `json:"provenanceBlocked"`
	CheckedProvenance int       `json:"checkedProvenanceCount"`
	// Uncovered names the servers that are declared but not locked.
	Uncovered []string `json:"uncovered"`
	// Vacuous says that the lock is empty and has no manifest.
	Vacuous bool `json:"vacuous"`
}

// Blocked is an entry that could not be matched with the registry.
type Blocked struct {
	Name string `json:"name"`
	// Reason is drift, format, could-not-verify or missing-baseline;
	// for provenance, it is signer-changed, regression or unverifiable, and has a Detail.
	Reason     string `json:"reason"`
	Identifier string `json:"identifier,omitzero"`
	NPMVersion string `json:"npmVersion,omitzero"`
	Detail     string `json:"detail,omitzero"`
}

// Summarise returns a run's input in mcpm's terms.
func Summarise(in Input) (m MCPM) {
	f := in.Head.Lock
	if f == nil {
		return m
	}
	m.Vacuous = !in.Head.Declared() && len(f.Servers) == 0
	m.Uncovered = slices.DeleteFunc(in.Head.managed(), func(name string) bool { return f.Servers[name] != nil })
	names := f.Names()
	slices.SortStableFunc(names, func(a, b string) int { return f.Doc.Key("servers", a).Line - f.Doc.Key("servers", b).Line })
	for _, name := range names {
		e := f.Servers[name]
		m.summariseProvenance(in, name, e)
		switch {
		case e.RegistryType != lock.NPM:
			if e.Deps == "" && e.ImageDigest == "" {
				m.Unenforceable = append(m.Unenforceable, name)
			}
		case e.NPMIntegrity == nil:
			m.Blocked = append(m.Blocked, Blocked{Name: name, Reason: "missing-baseline"})
		case in.Offline:
			m.CheckedNPM++
		default:
			m.CheckedNPM++
			if reason := blockedBy(e.NPMIntegrity.Integrity, in.Evidence[name].Release); reason != "" {
				m.Blocked = append(m.Blocked, Blocked{Name: name, Reason: reason, Identifier: e.Identifier, NPMVersion: e.PackageVersion})
			} else {
				m.Verified++
			}
		}
	}
	if m.NoBaselines = m.CheckedNPM == 0 && len(m.Blocked) > 0; m.NoBaselines {
		m.Blocked = nil
	}
	return m
}

func blockedBy(integrity string, published *registry.Release) string {
	switch {
	case published == nil:
		return "could-not-verify"
	case sameHashes(integrity, published.Hashes):
		return ""
	case slices.ContainsFunc(published.Hashes, func(hash string) bool {
		algorithm, _, _ := strings.Cut(hash, "-")
		return strings.Contains(integrity, algorithm+"-")
	}):
		return "drift"
	}
	return "format"
}
