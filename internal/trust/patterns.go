package trust

import (
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/lock"
)

// An origin is something that a server's code comes from, under each name that a pattern can give it.
type origin struct {
	kind  lock.Kind
	names []string
}

// admission applies allowUrlServers, deny and allow.
func (s *Subject) admission(policy lock.Policy) (found []finding.Finding) {
	refuse := func(id, format string, args ...any) {
		found = append(found, finding.ServerNotAllowed.At(s.Span, format, args...).About(s.Name, id))
	}
	if allowed := policy.AllowURLServers; allowed != nil && !*allowed && s.Entry.RegistryType == lock.URL {
		refuse("allowUrlServers", "%q is a remote server, and policy.allowUrlServers is false", s.Name)
	}
	name, chosen := origin{lock.Registry, []string{s.Name}}, []origin{s.origin()}
	var indirect []origin
	if s.Tree != nil {
		for _, p := range s.Tree.Packages {
			if o := (origin{s.Tree.Kind, []string{p.Name, p.String()}}); p.Direct {
				chosen = append(chosen, o)
			} else {
				indirect = append(indirect, o)
			}
		}
	}
	all := slices.Concat([]origin{name}, chosen, indirect)
	for _, pattern := range policy.Deny {
		if i := slices.IndexFunc(all, func(o origin) bool { return o.matches(pattern) }); i >= 0 {
			refuse(pattern, "policy.deny rules %q out: %q matches %q", s.Name, all[i].names[0], pattern)
		}
	}
	// Whoever adds a server chooses its label, so only a name in the MCP Registry can vouch for it.
	if policy.Allow == nil {
		return found
	}
	if s.listed() && name.allowedBy(policy.Allow) {
		chosen = slices.DeleteFunc(chosen[1:], func(o origin) bool { return o.names[0] == s.origin().names[0] })
	}
	if i := slices.IndexFunc(chosen, func(o origin) bool { return !o.allowedBy(policy.Allow) }); i >= 0 {
		refuse("allow", "%q runs %s:%s, which is not in policy.allow", s.Name, chosen[i].kind, chosen[i].names[0])
	}
	return found
}

func (s *Subject) origin() origin {
	e := s.Entry
	name := e.Identifier
	switch e.RegistryType {
	case lock.URL:
		// An address that cannot be parsed has a variable in its host, which could then be any.
		name = "(unknown host)"
		if u, err := url.Parse(e.URL); err == nil && u.Host != "" {
			name = strings.TrimSuffix(u.Hostname(), ".")
		}
		return origin{lock.URL, []string{name}}
	case lock.OCI:
		name, _ = lock.SplitImage(name)
		if host, _, nested := strings.Cut(name, "/"); nested && strings.ContainsAny(host, ".:") {
			return origin{lock.OCI, []string{name, host}}
		}
		return origin{lock.OCI, []string{name, "docker.io/" + name, "docker.io"}}
	case lock.PyPI:
		name = deps.NormalName(name)
	}
	return origin{e.RegistryType, []string{name, name + "@" + e.PackageVersion}}
}

func (o origin) allowedBy(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// Anyone can publish a package, or commit a program, whose name looks like a host's.
		first, _, _ := strings.Cut(pattern, "/")
		hostLike := strings.Contains(strings.TrimLeft(first, "."), ".") && !strings.ContainsAny(first, ":@")
		return o.matches(pattern) && (!hostLike || !slices.Contains([]lock.Kind{lock.NPM, lock.PyPI, lock.Command}, o.kind))
	})
}

// matches ignores case. A pattern can begin with the kind, as in "npm:", and its * stands for any text.
func (o origin) matches(pattern string) bool {
	pattern = strings.TrimPrefix(strings.ToLower(pattern), string(o.kind)+":")
	if name, version, versioned := strings.Cut(pattern, "@"); o.kind == lock.PyPI {
		if pattern = deps.NormalName(name); versioned {
			pattern += "@" + version
		}
	}
	return slices.ContainsFunc(o.names, func(name string) bool {
		// A pattern for hosts must not match the end of an image's path.
		hostOnly := o.kind == lock.OCI && strings.Contains(pattern, ".") && !strings.Contains(pattern, "/")
		return glob(pattern, strings.ToLower(name)) && (!hostOnly || !strings.Contains(name, "/"))
	})
}

func glob(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 {
		return name == pattern
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
