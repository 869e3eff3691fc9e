package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "protections", In: Verify | Audit, Run: checkProtections, Rules: []*finding.Rule{
		finding.ServerUnmanaged, finding.ServerUnguarded, finding.ServerLoosened,
	}})
}

func checkProtections(p *Pass) error {
	m := p.Head.Manifest
	for name, server := range m.Servers {
		loosened := map[string]bool{}
		if p.Base != nil && p.Base.Declared() {
			for _, l := range p.loosenings(name) {
				loosened[l.keys[0]] = true
				p.Report(finding.ServerLoosened.At(m.Doc.Value(append([]string{"servers", name}, l.keys...)...), "server %q %s", name, l.how).
					About(name, strings.Join(l.keys, ".")))
			}
		}
		switch {
		case server.Unmanaged != "" && (!loosened["unmanaged"] || p.Approved):
			p.Report(finding.ServerUnmanaged.At(m.Doc.Key("servers", name, "unmanaged"), "server %q is unmanaged: %s", name, server.Unmanaged).About(name, ""))
		case !server.Guarded() && (!loosened["guard"] || p.Approved):
			p.Report(finding.ServerUnguarded.At(m.Doc.Value("servers", name, "guard"), "server %q is started without mcpgate", name).About(name, ""))
		}
	}
	return nil
}

// LoosenedServer returns the dotted keys by which head takes a protection from the named server.
func LoosenedServer(base, head *Side, name string) (keys []string) {
	if head.Manifest.Servers[name] != nil {
		for _, l := range (&Pass{Input: Input{Base: base, Head: head}}).loosenings(name) {
			keys = append(keys, strings.Join(l.keys, "."))
		}
	}
	return keys
}

// A loosening is a protection that a server has lost, and the keys that lead to it.
type loosening struct {
	how  string
	keys []string
}

// loosenings compares a server with the base's. A new one is compared with the defaults, or else
// renaming a server would hide any change to it.
func (p *Pass) loosenings(name string) (found []loosening) {
	old, now := cmp.Or(p.Base.Manifest.Servers[name], &lock.Server{}), p.Head.Manifest.Servers[name]
	if old.Unmanaged != "" {
		return nil // it had no protection to lose
	}
	add := func(looser bool, how string, keys ...string) {
		if looser {
			found = append(found, loosening{how, keys})
		}
	}
	// A policy that confines less is reported once, and not for each server.
	confined := confinement(cmp.Or(old.Confine, p.Base.Manifest.Policy.Confine))
	byPolicy := max(confinement(p.Base.Manifest.Policy.Confine), confinement(p.Head.Manifest.Policy.Confine))
	add(now.Unmanaged != "", "is newly unmanaged", "unmanaged")
	add(old.Guarded() && !now.Guarded(), "is newly unguarded", "guard")
	add(!old.AllowScripts && now.AllowScripts, "may newly run install scripts", "allowScripts")
	add(now.Confine == "" && byPolicy < confined || now.Confine != "" && confinement(now.Confine) < confined, "is less confined than in the base", "confine")
	if confined > 0 || old.Permissions != nil {
		was, is := or(old.Permissions, lock.Permissions{}), or(now.Permissions, lock.Permissions{})
		add(widens(slices.Concat(was.Reads(), was.Write), is.Reads()), "may read more than in the base", "permissions", "read")
		add(widens(was.Write, is.Write), "may write more than in the base", "permissions", "write")
		add(leniency(is.Network) > leniency(was.Network), "may newly use the network", "permissions", "network")
	}
	return found
}
