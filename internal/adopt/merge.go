package adopt

import (
	"maps"
	"reflect"
	"slices"

	"github.com/mcpgate/mcpgate/lock"
)

// A group holds the entries of one name that are one server.
type group struct {
	members []*candidate
	// clients holds, for each client that has the server, the entry that it reads.
	clients map[string]*candidate
}

func (g *group) takes(c *candidate) bool {
	first := g.members[0]
	return first.problem == c.problem && (c.problem != "" && !c.whole || reflect.DeepEqual(first.source, c.source))
}

// groups sorts the entries of one name into servers: managed ones first, and then the larger.
func groups(entries []*candidate, listed []string) []*group {
	refuseDoubles(entries, listed)
	var all []*group
	for _, c := range entries {
		i := slices.IndexFunc(all, func(g *group) bool { return g.takes(c) })
		if i < 0 {
			i, all = len(all), append(all, &group{clients: map[string]*candidate{}})
		}
		all[i].members = append(all[i].members, c)
		for _, id := range c.readers(listed) {
			all[i].clients[id] = c
		}
	}
	rank := func(g *group) int {
		if g.members[0].problem != "" {
			return 0
		}
		return len(g.clients)
	}
	slices.SortStableFunc(all, func(a, b *group) int { return rank(b) - rank(a) })
	return all
}

// readers returns the clients for which the entry counts: the one whose file it is in, and any listed
// one that reads that file too.
func (c *candidate) readers(listed []string) []string {
	var ids []string
	for i, client := range c.entry.Config.Clients {
		if i == 0 || slices.Contains(listed, client.ID) {
			ids = append(ids, client.ID)
		}
	}
	return ids
}

// refuseDoubles leaves a name alone where one client has two different entries for it.
func refuseDoubles(entries []*candidate, listed []string) {
	var doubles []*candidate
	for _, a := range entries {
		if slices.ContainsFunc(entries, func(b *candidate) bool {
			shared := slices.ContainsFunc(a.readers(listed), func(id string) bool { return slices.Contains(b.readers(listed), id) })
			return shared && (a.problem != b.problem || !reflect.DeepEqual(a.source, b.source) || !reflect.DeepEqual(a.setup(), b.setup()))
		}) {
			doubles = append(doubles, a)
		}
	}
	for _, c := range doubles {
		c.problem = "one client has two different entries of this name"
	}
}

func (c *candidate) setup() lock.Setup {
	setup := lock.Setup{Inputs: c.inputs}
	if c.entry.Disabled {
		setup.Disabled = new(true)
	}
	return setup
}

// server returns the group as a server: what its entries share, with an override for each client that differs.
func (g *group) server() *lock.Server {
	first := g.members[0]
	if first.problem != "" && !first.whole {
		return &lock.Server{Unmanaged: first.problem}
	}
	s := &lock.Server{Source: first.source, Setup: g.base(), Unmanaged: first.problem}
	for id, c := range g.clients {
		if override := beyond(c.setup(), s.Setup); !reflect.ValueOf(override).IsZero() {
			if s.Overrides == nil {
				s.Overrides = map[string]lock.Setup{}
			}
			s.Overrides[id] = override
		}
		if c.entry.SignIn {
			s.Guard = new(false)
		}
	}
	return s
}

// base returns the setup of the commonest entry, less what some entry lacks, since an override can
// change a variable or a folder but not take it away.
func (g *group) base() lock.Setup {
	count := func(c *candidate) (n int) {
		for _, other := range g.members {
			if reflect.DeepEqual(c.inputs, other.inputs) {
				n++
			}
		}
		return n
	}
	base := slices.MaxFunc(g.members, func(a, b *candidate) int { return count(a) - count(b) }).setup()
	base.Env, base.Headers = maps.Clone(base.Env), maps.Clone(base.Headers)
	for _, c := range g.members {
		keepShared(base.Env, c.inputs.Env)
		keepShared(base.Headers, c.inputs.Headers)
		if c.inputs.Cwd == "" {
			base.Cwd = ""
		}
		if c.inputs.EnvFile == "" {
			base.EnvFile = ""
		}
		if !c.entry.Disabled {
			base.Disabled = nil
		}
	}
	return base
}

func keepShared[V any](base, other map[string]V) {
	maps.DeleteFunc(base, func(name string, _ V) bool {
		_, shared := other[name]
		return !shared
	})
}

// beyond returns the override that makes base into setup.
func beyond(setup, base lock.Setup) lock.Setup {
	var override lock.Setup
	if !slices.Equal(setup.Args, base.Args) {
		override.Args = append(lock.Words{}, setup.Args...)
	}
	if !slices.Equal(setup.EngineArgs, base.EngineArgs) {
		override.EngineArgs = append(lock.Words{}, setup.EngineArgs...)
	}
	override.Env, override.Headers = changed(setup.Env, base.Env), changed(setup.Headers, base.Headers)
	if setup.Cwd != base.Cwd {
		override.Cwd = setup.Cwd
	}
	if setup.EnvFile != base.EnvFile {
		override.EnvFile = setup.EnvFile
	}
	if setup.Off() != base.Off() {
		override.Disabled = setup.Disabled
	}
	return override
}

// changed returns the values that base lacks or has otherwise, or nil.
func changed[V any](values, base map[string]V) map[string]V {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name string, value V) bool {
		old, found := base[name]
		return found && reflect.DeepEqual(old, value)
	})
	if len(values) == 0 {
		return nil
	}
	return values
}
