package clients

import (
	"slices"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

// The kinds that no comparison yields. They switch an entry that the manifest does not describe.
const (
	// Halted keeps the entry, in a form that its client does not start.
	Halted Kind = "halted"
	// Resumed undoes that.
	Resumed Kind = "resumed"
)

// Order returns the difference by which [Configs.Changes] removes ([Stale]), halts or resumes the entry.
func (e *Entry) Order(kind Kind) Difference {
	return Difference{Kind: kind, Client: e.Config.Clients[0].ID, File: e.Config.File, Name: e.Name, Span: e.Span, Entry: e}
}

// Stopped reports whether the entry is disabled in a way that its client is known to heed.
func (e *Entry) Stopped() bool {
	return e.Parked || e.Config.Clients[0].enabled && e.node.Get("enabled").Scalar() == "false"
}

// DeclaredIn reports whether a server of the manifest has the entry's name in its client.
func (e *Entry) DeclaredIn(m *lock.Manifest) bool {
	for name, server := range m.Servers {
		if slices.ContainsFunc(e.Config.Clients, func(c *Client) bool { return EntryName(name, server, c.ID) == e.Name }) {
			return true
		}
	}
	return false
}

// halt uses the client's own flag, or else moves the entry to where mcpm parks them.
func (e *Entry) halt(doc *confedit.Doc) error {
	if e.Config.Clients[0].enabled {
		return doc.Set(append(slices.Clip(e.path), "enabled"), confedit.Bool(false))
	}
	return e.move(doc, parked)
}

func (e *Entry) resume(doc *confedit.Doc) error {
	root := e.Config.Clients[0].root
	if e.Parked {
		if err := e.move(doc, root); err != nil {
			return err
		}
	}
	if err := doc.Delete(root, e.Name, "disabled"); err != nil {
		return err
	}
	return doc.Delete(root, e.Name, "enabled")
}

func (e *Entry) move(doc *confedit.Doc, under string) error {
	if err := doc.Set([]string{under, e.Name}, confedit.Object(e.node.Items...)); err != nil {
		return err
	}
	return e.remove(doc)
}

// remove also takes away mcpm's key, once that holds nothing.
func (e *Entry) remove(doc *confedit.Doc) error {
	if e.Parked && doc.Get(e.path...) != nil && len(doc.Get(parked).Children()) == 1 {
		return doc.Delete(parked)
	}
	return doc.Delete(e.path...)
}

// Sharing returns the client's id, and those of the clients that read a file which it reads.
func (cs Configs) Sharing(id string) []string {
	ids := []string{id}
	for _, c := range cs.of(Lookup(id)) {
		for _, client := range c.Clients {
			if !slices.Contains(ids, client.ID) {
				ids = append(ids, client.ID)
			}
		}
	}
	return ids
}
