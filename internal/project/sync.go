package project

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// A SyncReport says how the clients differ from each other. Its JSON is mcpm's.
type SyncReport struct {
	Clients    []string      `json:"clients"`
	Servers    []ServerDrift `json:"servers"`
	InSync     int           `json:"inSync"`
	Drifted    int           `json:"drifted"`
	Unreadable []string      `json:"unreadableClients,omitempty"`
	// Faults say why those cannot be read.
	Faults []error `json:"-"`
}

// A ServerDrift says which clients have a server, and in what their entries differ. It holds no value of theirs.
type ServerDrift struct {
	Name      string   `json:"name"`
	Present   []string `json:"present"`
	Absent    []string `json:"absent"`
	Malformed []string `json:"malformed"`
	Conflict  bool     `json:"conflict"`
	Fields    []string `json:"conflictFields,omitempty"`
}

// InSync reports whether every client that should have the server has the same one.
func (s ServerDrift) InSync() bool { return len(s.Absent)+len(s.Malformed) == 0 && !s.Conflict }

// Sync compares the clients' configs with each other, and writes nothing. What the manifest asks
// for (a server's clients, its overrides, a client's own spelling) is no drift.
func (p *Project) Sync() (*SyncReport, error) {
	stack, err := p.stackIfAny()
	if err != nil {
		return nil, err
	}
	stack.Manifest = cmp.Or(stack.Manifest, &lock.Manifest{})
	configs := clients.ReadEach(p.Files())
	if p.Global {
		if configs, err = clients.ReadEachUser(); err != nil {
			return nil, err
		}
	}
	d := &SyncReport{}
	for _, c := range configs {
		if id := c.Clients[0].ID; c.Err != nil {
			d.Unreadable, d.Faults = append(d.Unreadable, id), append(d.Faults, c.Err)
		} else if c.Exists && !slices.Contains(d.Clients, id) {
			d.Clients = append(d.Clients, id)
		}
	}
	byName := map[string][]clients.Difference{}
	for _, found := range p.compare(configs, stack, UpOptions{}) {
		// An entry that is stopped is like none, but the user has chosen so.
		if !slices.Contains(d.Unreadable, found.Client) && (found.Entry == nil || found.Entry.Ignored == "") {
			name := cmp.Or(found.Server, found.Name)
			byName[name] = append(byName[name], found)
		}
	}
	for _, e := range configs.Entries() {
		if e.Parked && !e.DeclaredIn(stack.Manifest) {
			byName[e.Name] = append(byName[e.Name], e.Order(clients.Undeclared))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s := driftOf(name, stack.Manifest.Servers[name], byName[name], d.Clients)
		if d.Servers = append(d.Servers, s); s.InSync() {
			d.InSync++
		} else {
			d.Drifted++
		}
	}
	return d, nil
}

// driftOf holds a managed server's entries to the lock, and any other's to each other.
func driftOf(name string, declared *lock.Server, found []clients.Difference, ids []string) ServerDrift {
	s := ServerDrift{Name: name}
	managed := declared != nil && declared.Unmanaged == ""
	var first *clients.Entry
	// 'up --profile' and 'up --no-guard' leave every client alike.
	alike := func(kind clients.Kind) bool {
		return !slices.ContainsFunc(found, func(d clients.Difference) bool { return d.Kind != kind })
	}
	if managed && declared.Profiles != nil && alike(clients.Missing) {
		return s
	}
	for _, d := range found {
		switch {
		case d.Entry == nil && d.Kind == clients.Missing:
			s.Absent = append(s.Absent, d.Client)
			continue
		case d.Entry == nil:
			continue
		case d.Entry.Unusable() != nil:
			s.Malformed = append(s.Malformed, d.Client)
			continue
		case managed && d.Kind != clients.Match && d.Kind != clients.Unlocked && !alike(clients.Direct):
			s.Fields = append(s.Fields, fieldName(d.Field))
		case !managed || d.Kind == clients.Unlocked:
			first = cmp.Or(first, d.Entry)
			s.Fields = append(s.Fields, differences(first.Launch, d.Entry.Launch)...)
		}
		s.Present = append(s.Present, d.Client)
	}
	for _, id := range ids {
		if !managed && !slices.Contains(s.Present, id) && !slices.Contains(s.Malformed, id) && (declared == nil || declared.Serves(id)) {
			s.Absent = append(s.Absent, id)
		}
	}
	for _, list := range []*[]string{&s.Present, &s.Absent, &s.Malformed, &s.Fields} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	s.Conflict = len(s.Fields) > 0
	return s
}

// fieldName gives mcpm's name for a field of any client's.
func fieldName(field string) string {
	return cmp.Or(map[string]string{
		"": "command", "env": "env keys", "environment": "env keys", "env_vars": "env keys",
		"headers": "header keys", "http_headers": "header keys", "httpUrl": "url", "serverUrl": "url",
	}[field], field)
}

func differences(a, b clients.Launch) (fields []string) {
	keys := func(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }
	for field, same := range map[string]bool{
		"command": a.Command == b.Command, "args": slices.Equal(a.Args, b.Args), "url": a.URL == b.URL,
		"env keys": slices.Equal(keys(a.Env), keys(b.Env)), "header keys": slices.Equal(keys(a.Headers), keys(b.Headers)),
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	return fields
}
