package clients

import (
	"cmp"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

// A Kind says how an entry stands to the manifest and the lock.
type Kind string

// The kinds that [Configs.Changes] mends.
const (
	// Missing means that a declared server has no entry.
	Missing Kind = "missing"
	// Edited means that a launch field is not what the lock gives.
	Edited Kind = "edited"
	// Direct means that the entry starts the pinned version without the guard that is wanted.
	Direct Kind = "direct"
	// Stale means that mcpgate wrote the entry, and it is no longer wanted in this client or profile.
	Stale Kind = "stale"
	// Disabled means that the server is disabled, and this client would start its entry all the same.
	Disabled Kind = "disabled"
)

// The kinds that it leaves alone.
const (
	// Match means that the entry is as it should be.
	Match Kind = "match"
	// Undeclared means that somebody else's entry is not in the manifest, for this client.
	Undeclared Kind = "undeclared"
	// Unmanaged means that the manifest leaves the entry to its author.
	Unmanaged Kind = "unmanaged"
	// Unlocked means that the lock does not cover the server, so nothing can be said of its entry.
	Unlocked Kind = "unlocked"
	// Inexpressible means that the client has no way to start the server without mcpgate.
	Inexpressible Kind = "inexpressible"
)

// A Difference is how one entry, which may be absent, stands to the manifest and the lock.
type Difference struct {
	Kind   Kind   `json:"kind"`
	Client string `json:"client"`
	File   string `json:"file"`
	// Name is the entry's. Server is the manifest's name for it, if it has one.
	Name   string `json:"name"`
	Server string `json:"server,omitzero"`
	// Field is the first launch field that differs. Reason is given for [Inexpressible] and [Unlocked].
	Field  string `json:"field,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Span is the value that differs, else the entry's name, else the server's in the manifest.
	Span finding.Span `json:"span"`
	// Entry is nil if there is none.
	Entry *Entry `json:"-"`
	// Pinned is what the entry should start, if it should start anything.
	Pinned *lock.Pinned `json:"-"`

	want *confedit.Node
	// returns says that the entry goes only for a while, so that the user's settings in it must be kept.
	returns bool
}

// Mendable reports whether [Configs.Changes] acts on the difference.
func (d Difference) Mendable() bool {
	return slices.Contains([]Kind{Missing, Edited, Direct, Stale, Disabled, Halted, Resumed}, d.Kind)
}

// Options say which entries are wanted.
type Options struct {
	// Profile leaves out the servers that are in other profiles only.
	Profile string
	// NoGuard wants every server direct, as 'guard: false' wants one.
	NoGuard bool
	// Program replaces "mcpgate" in guarded entries, and RunArgs follow their pin.
	Program string
	RunArgs []string
}

// Compare returns a difference for every entry in the configs and for every one that is missing,
// sorted by file and name. Without 'clients:', the manifest's clients are those that have a config.
func (cs Configs) Compare(stack lock.Stack, opts Options) []Difference {
	c := comparison{
		stack: stack, opts: opts, names: stack.Manifest.Names(),
		entries: map[slot]*Entry{}, settled: map[slot]bool{}, forms: map[[2]string]form{},
	}
	for _, e := range cs.Entries() {
		if e.Ignored == "" && !e.Parked {
			c.entries[slot{e.Config, e.Name}] = e
		}
	}
	listed := []string(stack.Manifest.Clients)
	if listed == nil {
		listed = cs.Present()
	}
	for _, client := range All {
		if configs := cs.of(client); len(configs) > 0 && slices.Contains(listed, client.ID) {
			c.declared(client, configs)
		}
	}
	for _, e := range cs.Entries() {
		if !e.Parked && (e.Ignored != "" || !c.settled[slot{e.Config, e.Name}]) || e.Parked && c.wrote(e) && !e.DeclaredIn(stack.Manifest) {
			c.leftover(e)
		}
	}
	slices.SortStableFunc(c.found, func(a, b Difference) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Name, b.Name)) })
	return c.found
}

// A slot is the place of an entry.
type slot struct {
	config *Config
	name   string
}

type comparison struct {
	stack   lock.Stack
	opts    Options
	names   []string
	entries map[slot]*Entry
	// settled holds the slots that a server has taken, since two clients can share a file.
	settled map[slot]bool
	// forms holds each server's, by name and by the client that has an override. Digests are most of the work.
	forms map[[2]string]form
	found []Difference
}

// A form is a server as some clients start it, or the reason why the lock has none.
type form struct {
	pinned *lock.Pinned
	pin    string
	err    error
}

func (c *comparison) form(name, client string) form {
	if _, own := c.stack.Manifest.Servers[name].Overrides[client]; !own {
		client = ""
	}
	f, known := c.forms[[2]string{name, client}]
	if !known {
		if f.pinned, f.err = c.stack.Pinned(name, client); f.err == nil {
			f.pin = f.pinned.Pin()
		}
		c.forms[[2]string{name, client}] = f
	}
	return f
}

// EntryName returns the name that a server of the manifest has in the client's config.
func EntryName(name string, server *lock.Server, client string) string {
	return cmp.Or(server.Overrides[client].As, server.As, name)
}

// declared judges the entries of the servers that are meant for the client.
func (c *comparison) declared(client *Client, configs Configs) {
	home := configs[max(0, slices.IndexFunc(configs, func(c *Config) bool { return c.Exists }))]
	for _, name := range c.names {
		server := c.stack.Manifest.Servers[name]
		if !server.Serves(client.ID) || !server.InProfile(c.opts.Profile) || server.Unmanaged != "" {
			continue
		}
		var slots []slot
		entryName := EntryName(name, server, client.ID)
		for _, config := range configs {
			if s := (slot{config, entryName}); c.entries[s] != nil {
				slots = append(slots, s)
			}
		}
		if slots == nil {
			slots = []slot{{home, entryName}}
		}
		for _, s := range slots {
			if !c.settled[s] {
				c.settled[s] = true
				c.judge(client, name, s)
			}
		}
	}
}

func (c *comparison) judge(client *Client, name string, s slot) {
	server, writer := c.stack.Manifest.Servers[name], s.config.Clients[0]
	d := Difference{Client: client.ID, File: s.config.File, Name: s.name, Server: name, Entry: c.entries[s]}
	off := server.For(client.ID).Off()
	switch {
	case d.Entry != nil:
		d.Span = d.Entry.Span
	case off:
		return
	case c.stack.Manifest.Doc != nil:
		d.Span = c.stack.Manifest.Doc.Key("servers", name)
	}
	defer func() { c.found = append(c.found, d) }()
	if off && !writer.enabled {
		d.Kind, d.returns = Disabled, true
		return
	}
	f := c.form(name, client.ID)
	if d.Pinned = f.pinned; f.err != nil {
		d.Kind, d.Reason = Unlocked, f.err.Error()
		return
	}
	guard := server.Guarded() && !c.opts.NoGuard
	launch := writer.direct(d.Pinned)
	if guard {
		launch = writer.guarded(f.pinned, f.pin, c.opts)
	}
	var err error
	if d.want, err = writer.render(launch, off); err != nil {
		d.Kind, d.Reason = Inexpressible, err.Error()
		return
	}
	if d.Entry == nil {
		d.Kind = Missing
		return
	}
	switch fields := differing(d.Entry.node, d.want); {
	case len(fields) == 0:
		d.Kind = Match
	case guard && d.Entry.isDirect(d.Pinned, off):
		d.Kind = Direct
	default:
		d.Kind = Edited
		d.Field, d.Span = d.Entry.place(fields, d.want)
	}
}

// isDirect reports whether the entry is exactly the one that starts p without mcpgate.
func (e *Entry) isDirect(p *lock.Pinned, off bool) bool {
	writer := e.Config.Clients[0]
	want, err := writer.render(writer.direct(p), off)
	return err == nil && len(differing(e.node, want)) == 0
}

// place returns the first of the differing fields that the entry has, and the value in it that differs.
func (e *Entry) place(fields []string, want *confedit.Node) (string, finding.Span) {
	doc := e.Config.doc
	for _, field := range fields {
		have, wanted := e.node.Get(field), want.Get(field)
		if have == nil {
			continue
		}
		for i, item := range have.Items {
			other := wanted.Get(item.Key)
			if have.Kind == confedit.ArrayKind && i < len(wanted.Children()) {
				other = wanted.Items[i]
			}
			if !item.Equal(other) {
				return field, doc.Span(item)
			}
		}
		return field, doc.Span(have)
	}
	return fields[0], e.Span
}

// wrote reports whether the entry calls 'mcpgate run' for this stack.
func (c *comparison) wrote(e *Entry) bool {
	_, _, guarded := e.Guards()
	return guarded && e.Ignored == "" && slices.Equal(e.Args[4:], c.opts.RunArgs)
}

// leftover judges an entry that no managed server has taken.
func (c *comparison) leftover(e *Entry) {
	d := Difference{Kind: Undeclared, Client: e.Config.Clients[0].ID, File: e.Config.File, Name: e.Name, Span: e.Span, Entry: e}
	if c.wrote(e) {
		d.Kind = Stale
	}
	for _, client := range e.Config.Clients {
		for _, name := range c.names {
			server := c.stack.Manifest.Servers[name]
			if EntryName(name, server, client.ID) != e.Name {
				continue
			}
			if server.Unmanaged != "" && server.Serves(client.ID) {
				d.Kind, d.Server = Unmanaged, name
				c.found = append(c.found, d)
				return
			}
			f := c.form(name, client.ID)
			d.returns = server.Serves(client.ID) && !server.InProfile(c.opts.Profile)
			if d.Server = name; f.err == nil && e.Ignored == "" && e.isDirect(f.pinned, e.Disabled && client.enabled) {
				d.Kind = Stale
			}
		}
	}
	c.found = append(c.found, d)
}
