package adopt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/lock"
)

// takeSecrets puts references in the place of the entry's secrets, if the place says to move them
// and all of them can be moved. Otherwise it refuses the entry.
func (c *candidate) takeSecrets(at Place) {
	literals := c.entry.Secrets()
	clean, moved, count := withoutSecrets(c.entry)
	if len(literals) > 0 && (!at.MoveLiterals || count != len(literals)) {
		for _, s := range literals {
			c.refuse("its entry holds a literal %s, in %s", s.Kind, s.Where)
			c.notef("%s: %s; revoke it if it was ever committed, and run 'mcpgate init --force'", s.Span, s.Step)
		}
		c.exposed = true
		if c.movable = count == len(literals); c.movable {
			c.notef("or add --move-secrets, which moves it to your own secret store")
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		if strings.HasPrefix(moved[name], secrets.MCPMPrefix) && !at.MoveLiterals && !at.MoveMCPM {
			c.refuse("its %s is in mcpm's secret store", name)
			c.notef("add --move-secrets, which copies it to mcpgate's")
			c.movable = true
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		c.notef("%s moves to your secret store; others need 'mcpgate secrets set' or their own %s", name, name)
	}
	c.entry, c.secrets = clean, moved
}

// withoutSecrets returns a copy of the entry that refers to its secrets, their values by variable,
// and the number of its strings that held a literal one.
func withoutSecrets(e *clients.Entry) (clean *clients.Entry, moved map[string]string, count int) {
	clean, moved = new(*e), map[string]string{}
	clean.Env, clean.Headers, clean.Args = maps.Clone(e.Env), maps.Clone(e.Headers), slices.Clone(e.Args)
	for name, value := range e.Env {
		t := lock.ParseTemplate(value)
		literal := len(detect.Secrets(name, value)) > 0
		if len(t) == 1 && t[0].Scope == lock.Text && lock.IsVariableName(name) && (literal || strings.HasPrefix(value, secrets.MCPMPrefix)) {
			moved[name], clean.Env[name] = t[0].Name, "${"+name+"}"
			if literal {
				count++
			}
		}
	}
	replace := func(under, value string) string {
		found := detect.Secrets(under, value)
		// A secret among references may be a default, which is the user's to take out.
		if len(found) == 0 || strings.Contains(value, "${") {
			return value
		}
		count++
		for _, s := range slices.Backward(found) {
			name := e.SecretVariable()
			for n := 2; moved[name] != "" && moved[name] != value[s.Start:s.End]; n++ {
				name = fmt.Sprintf("%s_%d", e.SecretVariable(), n)
			}
			moved[name], value = value[s.Start:s.End], value[:s.Start]+"${"+name+"}"+value[s.End:]
		}
		return value
	}
	clean.URL, clean.Command = replace("", e.URL), replace("", e.Command)
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		clean.Headers[name] = replace(name, e.Headers[name])
	}
	for i, arg := range e.Args {
		option := ""
		if i > 0 && strings.HasPrefix(e.Args[i-1], "-") && !strings.Contains(e.Args[i-1], "=") {
			option = e.Args[i-1]
		}
		clean.Args[i] = replace(option, arg)
	}
	return clean, moved, count
}

// sharedSecrets returns the secrets of a group's entries. It reports false if two give one variable different values.
func (g *group) sharedSecrets() (map[string]string, bool) {
	all := map[string]string{}
	for _, c := range g.members {
		for name, value := range c.secrets {
			if other, seen := all[name]; seen && other != value {
				return nil, false
			}
			all[name] = value
		}
	}
	return all, true
}
