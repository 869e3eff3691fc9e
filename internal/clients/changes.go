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
		// A copy is edited, so that the entries keep their places.
		doc, err := confedit.Parse(c.File, c.data)
		if err != nil {
			return nil, err
		}
		for _, d := range own {
			if err := c.mend(doc, d); err != nil {
				return nil, err
			}
		}
		change := safefile.Change{Path: filepath.ToSlash(c.File), Data: doc.Bytes()}
		if filepath.IsAbs(c.File) {
			change.Mode = safefile.Private // clients keep tokens in their user-level files
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *Config) mend(doc *confedit.Doc, d Difference) error {
	switch d.Kind {
	case Stale, Disabled:
		return doc.Delete(d.Entry.path...)
	case Missing:
		return doc.Set([]string{c.Clients[0].root, d.Name}, d.want)
	}
	// The entry keeps every field that is not a launch field, or that is right already.
	fields, entry := differing(d.Entry.node, d.want), confedit.Object()
	for _, m := range d.Entry.node.Items {
		if !slices.Contains(fields, m.Key) {
			entry.Items = append(entry.Items, m)
		}
	}
	for _, m := range d.want.Items {
		if slices.Contains(fields, m.Key) {
			entry.Items = append(entry.Items, m)
		}
	}
	return doc.Set(d.Entry.path, entry)
}
