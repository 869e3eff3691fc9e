package confedit

import (
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
)

// reread takes in JSON in which old has been replaced, by parsing only the innermost object around
// that. A client's state can be megabytes, and a command can make an edit for each server. It changes
// nothing, and returns false, where the whole file must be read.
func (d *Doc) reread(data []byte, old extent) bool {
	chain := d.root.objectsAround(old)
	if d.toml || len(chain) < 2 {
		return false
	}
	n, growth := chain[len(chain)-1], len(data)-len(d.data)
	start, end := n.start, n.end
	part := &Doc{file: d.file, depth: len(chain) - 1}
	if part.load(data[start:end+growth]) != nil || part.root.end != len(part.data) {
		return false
	}
	values := d.values + part.values + 1
	if n.Walk(func(*Node) { values-- }); values > maxValues {
		return false
	}

	d.root.move(end, growth)
	part.root.move(0, start)
	// What a caller has taken from the document keeps its content, so the way to the object is copied.
	fresh := *n
	fresh.Items, fresh.index = part.root.Items, part.root.index
	root := &fresh
	for i := len(chain) - 2; i >= 0; i-- {
		root = chain[i].replacing(chain[i+1], root)
	}
	merge := func(outer, inner []extent) (all []extent) {
		for _, e := range inner {
			all = append(all, extent{e.start + start, e.end + start})
		}
		for _, e := range outer {
			if e.end <= start {
				all = append(all, e)
			} else if e.start >= end {
				all = append(all, extent{e.start + growth, e.end + growth})
			}
		}
		slices.SortFunc(all, func(a, b extent) int { return a.start - b.start })
		return all
	}
	d.comments, d.trailingCommas = merge(d.comments, part.comments), merge(d.trailingCommas, part.trailingCommas)
	d.data, d.source, d.root, d.values = data, finding.NewSource(d.file, data), root, values
	return true
}

// objectsAround returns the values from n down to the innermost object that has e between its brackets.
func (n *Node) objectsAround(e extent) []*Node {
	if n.start >= e.start || n.end <= e.end {
		return nil
	}
	for _, item := range n.Items {
		if inner := item.objectsAround(e); inner != nil {
			return append([]*Node{n}, inner...)
		}
	}
	if n.Kind != ObjectKind {
		return nil
	}
	return []*Node{n}
}

// move adds to each offset, in n and below it, that is at from or later.
func (n *Node) move(from, by int) {
	if n.end < from {
		return
	}
	for _, offset := range [...]*int{&n.lead, &n.start, &n.end, &n.key.start, &n.key.end} {
		if *offset >= from {
			*offset += by
		}
	}
	for _, item := range n.Items {
		item.move(from, by)
	}
}

// replacing returns a copy of n that has another item in the place of old.
func (n *Node) replacing(old, item *Node) *Node {
	c := *n
	c.Items, c.index = slices.Clone(n.Items), maps.Clone(n.index)
	if c.Items[slices.Index(c.Items, old)] = item; c.index != nil {
		c.index[item.Key] = item
	}
	return &c
}
