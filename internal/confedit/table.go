package confedit

import (
	"bytes"
	"slices"
	"strings"
)

// insertInTable adds a member to the TOML table at path, which is not an inline one.
func (d *Doc) insertInTable(path []string, table, member *Node) error {
	s := d.style()
	holdsValues := slices.ContainsFunc(table.Items, func(n *Node) bool { return n.Kind != ObjectKind })
	switch {
	case table.form != dotted && member.Kind == ObjectKind && (table == d.root || !holdsValues):
		return d.addSection(table, append(slices.Clip(path), member.Key), member)
	case table.form == implied:
		return d.addSection(table, path, Object(member))
	}
	line := s.key(append(table.prefix, member.Key)...) + " = " + s.value(member, "", false)
	if table.tail == 0 {
		return d.splice(0, 0, line+s.eol)
	}
	if d.enclosing(path) != nil {
		return d.splice(table.tail, table.tail, ", "+line)
	}
	i := slices.IndexFunc(d.statements, func(e extent) bool { return e.end == table.tail })
	at := d.lineEnd(table.tail)
	return d.splice(at, at, s.eol+d.indentAt(d.statements[i].start)+line)
}

// addSection writes value under the header [path], after all that parent holds.
func (d *Doc) addSection(parent *Node, path []string, value *Node) error {
	// A table that holds only one table needs no header.
	for len(value.Items) == 1 && value.Items[0].Kind == ObjectKind && d.Get(path...) == nil {
		value = value.Items[0]
		path = append(path, value.Key)
	}
	s := d.style()
	lines := []string{"[" + s.key(path...) + "]"}
	for _, m := range value.Items {
		lines = append(lines, s.item(ObjectKind, m, "", false))
	}
	section := strings.Join(lines, s.eol)
	switch {
	case len(d.data) == 0:
		return d.splice(0, 0, section+s.eol)
	case parent == d.root:
		return d.splice(len(d.data), len(d.data), d.finalBreak(s)+s.eol+section+s.eol)
	}
	at := 0
	parent.Walk(func(n *Node) { at = max(at, n.end) })
	at = d.lineEnd(at)
	return d.splice(at, at, s.eol+s.eol+section)
}

// removeHeader removes the header of a table that is empty, with a blank line that set it apart.
func (d *Doc) removeHeader(table *Node) error {
	after := d.skipBlanks(table.end)
	if after != d.lineEnd(after) {
		return d.splice(table.lead, after, "")
	}
	start, end := d.wholeLines(table.lead, after)
	if start > 0 && len(bytes.Trim(d.data[d.lineStart(start-1):start], space)) == 0 {
		start = d.lineStart(start - 1)
	}
	return d.splice(start, end, "")
}
