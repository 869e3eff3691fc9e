package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// ServerNames returns, sorted, the servers that any of the stacks declares or locks.
func ServerNames(stacks ...lock.Stack) (names []string) {
	for _, s := range stacks {
		if names = append(names, s.Manifest.Names()...); s.Lock != nil {
			names = append(names, s.Lock.Names()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Release gives "npm left-pad 1.3.0", or "" for an empty entry.
func Release(e *lock.Entry) string {
	r := release{Entry: e}
	return strings.TrimSpace(r.source() + " " + r.version())
}

// A release is one side's server. What the side lacks is empty.
type release struct {
	*lock.Entry
	declared *lock.Server
	exists   bool
}

func releaseOf(side *gate.Side, name string) release {
	entry, declared := side.Entry(name), side.Manifest.Servers[name]
	return release{cmp.Or(entry, &lock.Entry{}), cmp.Or(declared, &lock.Server{}), entry != nil || declared != nil}
}

func (r release) source() string {
	target := cmp.Or(r.URL, r.Identifier)
	return strings.TrimSpace(string(r.RegistryType) + " " + pick(holdsSecret("url", target), "[redacted]", target))
}

func (r release) version() string { return cmp.Or(r.PackageVersion, r.Version) }

func (r release) digest() string {
	return cmp.Or(r.NPMIntegrity, &lock.NPMIntegrity{}).Integrity + r.ImageDigest
}

// settings are the manifest's, and what the lock adds to the launch.
func (r release) settings() settings {
	return settingsOf(struct {
		lock.Server `yaml:",inline"`
		Bin         string        `yaml:"program"`
		Listing     *lock.Listing `yaml:"listing,omitempty"`
	}{*r.declared, r.Bin, r.Listing})
}

// variables returns those that the server is given from the user's environment, and whether each is a secret.
func (r release) variables() map[string]bool {
	m := lock.Manifest{Servers: map[string]*lock.Server{"": r.declared}}
	all := map[string]bool{}
	for _, client := range append(r.declared.Variants(), "") {
		p := m.Pin("", client, r.Entry)
		names := p.Variables()
		for _, part := range p.References() {
			if part.Scope == lock.Input {
				names = append(names, lock.InputVariable(part.Name))
			}
		}
		for _, name := range names {
			all[name] = all[name] || p.Inputs.Env[name].Secret || detect.CredentialName(name)
		}
	}
	return all
}

func (s sides) server(server string) *Group {
	was, is := releaseOf(s.base, server), releaseOf(s.head, server)
	g := &Group{Title: "server updated", Name: name(server)}
	g.Note = name(strings.TrimSpace(arrow(was.source(), is.source()) + " " + arrow(was.version(), is.version())))
	switch {
	case !is.exists:
		g.Title = "server removed"
		g.add(Info, "agents lose its tools")
		return g
	case !was.exists:
		g.Title = "server added"
		g.add(Risk, "agents gain a server")
	case was.RegistryType == "" && is.RegistryType != "":
		g.add(Review, "newly locked")
	case was.RegistryType != is.RegistryType || was.URL != is.URL || was.Identifier != is.Identifier:
		g.add(Risk, "comes from elsewhere", arrow(was.source(), cmp.Or(is.source(), "not locked")))
	case was.version() != is.version():
		g.add(Review, "runs another release", arrow(was.version(), is.version()))
	case was.digest() != is.digest() && was.digest() != "":
		g.add(Risk, "other bytes under the same version", arrow(was.digest(), cmp.Or(is.digest(), "no digest")))
	}

	before, after := was.settings(), is.settings()
	if !was.exists || was.version() != is.version() {
		// The note says as much.
		for _, key := range []string{"version", "npm", "pypi", "oci", "url", pick(was.exists, "", "program")} {
			delete(before, key)
			delete(after, key)
		}
	}
	loosened := gate.LoosenedServer(s.base, s.head, server)
	g.settings("", before, after, loosened)
	g.same(maps.Equal(before, after), "arguments and permissions")

	had, has, asks := was.variables(), is.variables(), false
	for _, variable := range slices.Sorted(maps.Keys(has)) {
		if _, old := had[variable]; !old {
			asks = true
			g.add(pick(has[variable], Risk, Review), pick(has[variable], "asks for secrets", "reads variables"), variable)
		}
	}
	g.same(!asks, "secrets asked for")

	g.provenance(was, is)
	s.surfaces(g, server, was, is)
	s.dependencies(g, server, was, is)
	if len(g.Items) > 0 {
		g.advisories(subject(s.base, server), subject(s.head, server))
	}
	if a, b := Trust(was.Trust), Trust(is.Trust); a != b && b != "" {
		g.add(pick(a != "" && is.Trust.Score < was.Trust.Score, Review, Info), "trust score", arrow(a, b))
	}
	if !was.exists {
		g.Same = nil
	}
	return g
}

// Trust gives "62/80 (safe)", or "" where there is no score.
func Trust(t *lock.Trust) string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%d/%d (%s)", t.Score, t.MaxPossible, t.Level)
}

func (g *Group) same(same bool, what string) {
	if same {
		g.Same = append(g.Same, what)
	}
}

func (g *Group) provenance(was, is release) {
	switch how := lock.BuilderChange(was.Provenance, is.Provenance); {
	case how != "":
		g.add(Risk, "builder changed", how)
	case was.Provenance.State() == lock.Verified:
		g.same(true, "builder (verified)")
	case is.Provenance.State() != was.Provenance.State() || is.Deps != "" && is.version() != was.version():
		g.add(Info, "provenance", is.Provenance.Describe())
	}
}

func (s sides) dependencies(g *Group, server string, was, is release) {
	files := []string{lock.DepsPath(server, was.RegistryType), lock.DepsPath(server, is.RegistryType)}
	a, b, differ := s.read(g, files[0], files[1])
	if g.same(!differ && b != nil, "dependencies"); !differ {
		return
	}
	before, after := g.packages(files[0], a), g.packages(files[1], b)
	lists, scripts := map[string][]string{}, false
	for _, pkg := range union(before, after) {
		old, now := before[pkg], after[pkg]
		for _, p := range now {
			i := slices.IndexFunc(old, func(o deps.Package) bool { return o.Version == p.Version })
			if i >= 0 && slices.ContainsFunc(p.Hashes, func(h string) bool { return !slices.Contains(old[i].Hashes, h) }) {
				g.add(Risk, "dependencies with other hashes under the same version", pkg+" "+p.Version)
			}
			if p.InstallScript && (i < 0 || !old[i].InstallScript) {
				scripts = true
				runs := is.declared.AllowScripts
				g.add(pick(runs, Risk, Review), pick(runs, "new install scripts, which will run", "new install scripts, which are not run"), pkg+" "+p.Version)
			}
		}
		if from, to := versions(old), versions(now); from != to && (pkg != is.Identifier || from == "" && a != nil) {
			kind := pick(from == "", "added", pick(to == "", "removed", "updated"))
			lists[kind] = append(lists[kind], pkg+" "+arrow(from, to))
		}
	}
	g.same(!scripts, "install scripts")
	for _, kind := range []string{"added", "updated", "removed"} {
		if list := lists[kind]; list != nil {
			g.add(pick(kind == "added", Review, Info), "dependencies "+kind, list...)
		}
	}
	if len(g.Items) == 0 {
		g.add(Review, "dependency lock edited", files[1])
	}
}

// packages returns a dependency lock's entries by name.
func (g *Group) packages(file string, data []byte) map[string][]deps.Package {
	if data == nil {
		return nil
	}
	tree, err := deps.Parse(file, data)
	if g.failed(err) {
		return nil
	}
	byName := map[string][]deps.Package{}
	for _, p := range tree.Packages {
		byName[p.Name] = append(byName[p.Name], p)
	}
	return byName
}

func versions(packages []deps.Package) string {
	all := map[string]bool{}
	for _, p := range packages {
		all[text.Clip(cmp.Or(p.Version, "?"), maxName)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(all)), " and ")
}
