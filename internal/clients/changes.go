package clients

import (
	"path/filepath"
	"slices"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Changes returns the new content of each file in which a difference can be mended. To remove an
// entry that would be left alone, make its kind [Stale].
func (cs Configs) Changes(differences []Difference) ([]safefile.Change, error) {
	var changes []safefile.Change
	for _, c := range cs {
		own := slices.DeleteFunc(slices.Clone(differences), func(d Difference) bool { return d.File != c.File || !d.Mendable() })
		if len(own) == 0 {
			continue
		}
		doc, err := c.draft()
		if err != nil {
			return nil, err
		}
		for _, d := range own {
			if err := c.mend(doc, d); err != nil {
				return nil, err
			}
		}
		changes = append(changes, c.change(doc))
	}
	return changes, nil
}

// draft returns a copy to edit, so that the entries keep their places. A user-level file is read
// again, since a running client keeps its state there and may have saved it meanwhile.
func (c *Config) draft() (*confedit.Doc, error) {
	data := c.data
	if filepath.IsAbs(c.File) {
		if now, err := safefile.Read(c.File); err == nil {
			data = now
		} else if c.Exists {
			return nil, err
		}
	}
	return confedit.Parse(c.File, data)
}

func (c *Config) change(doc *confedit.Doc) safefile.Change {
	change := safefile.Change{Path: filepath.ToSlash(c.File), Data: doc.Bytes()}
	if filepath.IsAbs(c.File) {
		change.Mode = safefile.Private // clients keep tokens in their user-level files
	}
	return change
}

func (c *Config) mend(doc *confedit.Doc, d Difference) error {
	switch d.Kind {
	case Stale, Disabled:
		if d.returns && d.Entry.Settings() != nil {
			return d.Entry.move(doc, parked)
		}
		return d.Entry.remove(doc)
	case Halted:
		return d.Entry.halt(doc)
	case Resumed:
		return d.Entry.resume(doc)
	case Missing:
		path := []string{c.Clients[0].root, d.Name}
		i := slices.IndexFunc(c.Entries, func(e *Entry) bool { return e.Parked && e.Name == d.Name })
		if i < 0 {
			return doc.Set(path, d.want)
		}
		if err := doc.Set(path, c.Entries[i].launching(d.want)); err != nil {
			return err
		}
		return c.Entries[i].remove(doc)
	}
	return doc.Set(d.Entry.path, d.Entry.launching(d.want))
}

// launching returns the entry with the wanted launch fields. It keeps every other field, and those that are right already.
func (e *Entry) launching(want *confedit.Node) *confedit.Node {
	fields, entry := differing(e.node, want), confedit.Object()
	for _, m := range e.node.Items {
		if !slices.Contains(fields, m.Key) {
			entry.Items = append(entry.Items, m)
		}
	}
	for _, m := range want.Items {
		if slices.Contains(fields, m.Key) {
			entry.Items = append(entry.Items, m)
		}
	}
	return entry
}
