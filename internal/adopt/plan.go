package adopt

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Plan is a manifest that holds every entry of the configs.
type Plan struct {
	Manifest *lock.Manifest
	// Found lists what the entries start.
	Found []Row
	// Adopted holds the servers that were made from entries, each with what its users should know.
	Adopted map[string][]string
	// Secrets holds, by server and variable, the values to store before the entries are rewritten.
	Secrets map[string]map[string]string
	// Movable says that [Place.MoveLiterals] would let more servers be managed.
	Movable bool
	// Exposed says that a literal secret stays in an entry, which fails the gate.
	Exposed bool
}

// Into adds the configs' entries to a stack's manifest, which it changes. An entry that the stack
// accounts for is left to it. Any other takes its name over from the manifest, in its own client.
func Into(stack lock.Stack, configs clients.Configs, at Place) (*Plan, error) {
	m := stack.Manifest
	covered := map[*clients.Entry]bool{}
	for _, d := range configs.Compare(stack, clients.Options{}) {
		if d.Entry != nil {
			_, _, guarded := d.Entry.Guards()
			// A guarded entry says nothing of its server. It goes only with the manifest that dropped it.
			covered[d.Entry] = d.Kind == clients.Match || d.Kind == clients.Direct || guarded && d.Kind != clients.Unmanaged && m.Doc != nil
		}
	}
	var all []*candidate
	var errs []error
	byName := map[string][]*candidate{}
	for _, e := range configs.Entries() {
		if err := lock.CheckName(e.Name); err != nil {
			errs = append(errs, finding.BadInput(e.Span, fmt.Sprintf("%q cannot name a server: %v", text.Clip(e.Name, 80), err), "rename the entry"))
		}
		c := recognise(e, at)
		if all = append(all, c); !covered[e] && (!e.Parked || !e.DeclaredIn(m)) {
			byName[e.Name] = append(byName[e.Name], c)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	listClients(m, configs)
	plan := &Plan{Manifest: m, Found: rows(all), Adopted: map[string][]string{}, Secrets: map[string]map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		replaced := release(m, name, byName[name])
		for _, g := range groups(byName[name], m.Clients) {
			plan.add(name, g, replaced, byName)
		}
	}
	return plan, nil
}

// listClients adds to the manifest's clients those that have a server. The servers that it has
// already stay with the clients that they had.
func listClients(m *lock.Manifest, configs clients.Configs) {
	before := m.Clients
	if before == nil && len(m.Servers) > 0 {
		before = configs.Present()
	}
	var more []string
	for _, e := range configs.Entries() {
		if e.Ignored == "" {
			more = append(more, e.Config.Clients[0].ID)
		}
	}
	m.AddClients(before, more)
	listed := m.Clients
	// With no server anywhere, the clients are those that have a config, or else the commonest.
	for _, c := range configs {
		if id := c.Clients[0].ID; len(before) == 0 && c.Exists && len(configs.Entries()) == 0 && !slices.Contains(listed, id) {
			listed = append(listed, id)
		}
	}
	if len(listed) == 0 {
		listed = lock.Words{clients.All[0].ID}
	}
	m.Clients = listed
}

// release takes the entries' clients away from the servers that had their name there.
// It returns a server that this left with no client, if there is one.
func release(m *lock.Manifest, name string, entries []*candidate) (replaced *lock.Server) {
	for _, old := range m.Names() {
		s := m.Servers[old]
		had := s.Clients
		if had == nil {
			had = m.Clients
		}
		left := slices.DeleteFunc(slices.Clone(had), func(id string) bool {
			return clients.EntryName(old, s, id) == name && slices.ContainsFunc(entries, func(c *candidate) bool { return slices.Contains(c.readers(m.Clients), id) })
		})
		if len(left) == len(had) {
			continue
		}
		if s.Clients = left; len(left) == 0 {
			replaced = s
			delete(m.Servers, old)
		}
	}
	return replaced
}

func (p *Plan) add(entryName string, g *group, replaced *lock.Server, reserved map[string][]*candidate) {
	m, s := p.Manifest, g.server()
	moved, agree := g.sharedSecrets()
	if !agree || len(moved) > 0 && !s.Guarded() {
		s = &lock.Server{Unmanaged: "its entries hold secrets that 'mcpgate run' could not supply as they are"}
	}
	ids := slices.Sorted(maps.Keys(g.clients))
	if !slices.Equal(ids, slices.Sorted(slices.Values(m.Clients))) {
		s.Clients = ids
	}
	if replaced != nil && (s.Unmanaged != "" || replaced.Target() == "" || s.Target() == replaced.Target()) {
		// No entry can say these, so they outlast a new reading of it.
		s.Confine, s.Permissions, s.Profiles = replaced.Confine, replaced.Permissions, replaced.Profiles
		if s.Target() == replaced.Target() {
			s.AllowScripts, s.OAuth = replaced.AllowScripts, replaced.OAuth
		}
	}
	var notes []string
	for _, c := range g.members {
		notes, p.Movable, p.Exposed = append(notes, c.notes...), p.Movable || c.movable, p.Exposed || c.exposed
	}
	if !s.Guarded() {
		notes = append(notes, "the client signs in to it, so it is pinned with 'guard: false' and not relayed; to guard it, see 'mcpgate login --help'")
	}
	name := entryName
	for n := 1; m.Servers[name] != nil || name != entryName && reserved[name] != nil; n++ {
		if name = entryName + "-" + ids[0]; n > 1 {
			name = fmt.Sprintf("%s-%d", name, n)
		}
		s.As = entryName
	}
	m.Servers[name], p.Adopted[name] = s, slices.Compact(notes)
	if s.Unmanaged == "" && len(moved) > 0 {
		p.Secrets[name] = moved
	}
}
