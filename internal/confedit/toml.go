package confedit

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

func (d *Doc) parseTOML() error {
	d.root = &Node{Kind: ObjectKind, form: headed}
	// The parser builds a whole statement before it shows any, so they are counted by their punctuation.
	values := 0
	for at, c := range d.data {
		if c == ',' || c == '=' || c == '.' || c == '[' {
			if values++; values > maxValues {
				return d.tooMany(at)
			}
		}
	}
	table := d.root
	var p unstable.Parser
	for p.Reset(d.data); p.NextExpression(); {
		var err error
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			var n *Node
			if n, err = d.keyValue(table, e, 0); err == nil {
				d.statements = append(d.statements, extent{n.lead, n.end})
			}
		} else {
			table, err = d.header(e)
		}
		if err != nil {
			return err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](p.Error()); ok {
		at := len(d.data)
		if len(syntax.Highlight) > 0 {
			at = int(p.Range(syntax.Highlight).Offset)
		}
		return d.fault(at, "broken TOML: "+syntax.Message, `look here for a missing quote, comma or bracket; between double quotes, a backslash is written \\`)
	}
	return p.Error()
}

// keys returns the parts of a dotted key, as nodes that have nothing else yet.
func keys(e *unstable.Node) []*Node {
	var parts []*Node
	for it := e.Key(); it.Next(); {
		parts = append(parts, &Node{Kind: ObjectKind, Key: string(it.Node().Data), key: extentOf(it.Node())})
	}
	return parts
}

func extentOf(e *unstable.Node) extent {
	return extent{int(e.Raw.Offset), int(e.Raw.Offset + e.Raw.Length)}
}

// descend returns the table that a part of a key names in parent. If there is none, part becomes it.
func (d *Doc) descend(parent, part *Node, as form) (*Node, error) {
	switch n := parent.child(part.Key); {
	case n == nil:
		part.form = as
		parent.add(part)
		return part, nil
	case n.form == literal:
		return nil, d.repeated(n, part.key.start)
	case n.Kind == ArrayKind:
		return n.Items[len(n.Items)-1], nil
	default:
		return n, nil
	}
}

// header reads [a.b] or [[a.b]], and returns the table that it opens.
func (d *Doc) header(e *unstable.Node) (*Node, error) {
	parts := keys(e)
	last := parts[len(parts)-1]
	if len(parts) > maxDepth {
		return nil, d.tooDeep(last.key.start)
	}
	var err error
	parent := d.root
	for _, part := range parts[:len(parts)-1] {
		if parent, err = d.descend(parent, part, implied); err != nil {
			return nil, err
		}
	}
	table, end := parent.child(last.Key), d.skip(last.key.end)+1
	switch isArray := e.Kind == unstable.ArrayTable; {
	case isArray && table == nil:
		parent.add(&Node{Kind: ArrayKind, Key: last.Key, key: last.key, form: implied, Items: []*Node{last}})
		table, end = last, end+1
	case isArray && table.Kind == ArrayKind && table.form == implied:
		table.Items = append(table.Items, last)
		table, end = last, end+1
	case table == nil:
		parent.add(last)
		table = last
	case isArray || table.Kind != ObjectKind || table.form != implied:
		return nil, d.repeated(table, last.key.start)
	}
	table.form, table.key, table.tail = headed, last.key, end
	table.lead = d.lineStart(last.key.start) + len(d.indentAt(last.key.start))
	table.end = end
	d.statements = append(d.statements, extent{table.lead, end})
	return table, nil
}

// keyValue reads a.b = value into table, and returns the value.
func (d *Doc) keyValue(table *Node, e *unstable.Node, depth int) (*Node, error) {
	parts := keys(e)
	last := parts[len(parts)-1]
	n, err := d.tomlValue(e.Value(), last.key.end, depth+len(parts))
	if err != nil {
		return nil, err
	}
	n.Key, n.key, n.lead, table.tail = last.Key, last.key, parts[0].key.start, n.end
	var prefix []string
	for _, part := range parts[:len(parts)-1] {
		if table, err = d.descend(table, part, dotted); err != nil {
			return nil, err
		}
		prefix = append(prefix, part.Key)
		table.prefix, table.tail = slices.Clip(prefix), n.end
	}
	if first := table.child(n.Key); first != nil {
		return nil, d.repeated(first, n.key.start)
	}
	table.add(n)
	return n, nil
}

// tomlValue reads the value that is the first thing after an offset. The parser gives no extent for
// arrays and inline tables, so theirs is found from what they hold.
func (d *Doc) tomlValue(e *unstable.Node, after, depth int) (*Node, error) {
	start := d.pass(after)
	if depth > maxDepth {
		return nil, d.tooDeep(start)
	}
	n := &Node{Kind: NumberKind, lead: start, start: start, end: start + 1}
	switch e.Kind {
	case unstable.Array:
		n.Kind = ArrayKind
	case unstable.InlineTable:
		n.Kind = ObjectKind
	case unstable.String:
		n.Kind = StringKind
	case unstable.Bool:
		n.Kind = BoolKind
	}
	if n.Kind < ArrayKind {
		n.Text, n.end = string(e.Data), extentOf(e).end
		n.key = extent{n.start, n.end}
		return n, nil
	}
	for it := e.Children(); it.Next(); {
		var item *Node
		var err error
		if n.Kind == ObjectKind {
			d.pass(n.end)
			item, err = d.keyValue(n, it.Node(), depth)
		} else {
			item, err = d.tomlValue(it.Node(), n.end, depth+1)
			n.Items = append(n.Items, item)
		}
		if err != nil {
			return nil, err
		}
		n.end = item.end
	}
	n.end = d.pass(n.end) + 1
	return n, nil
}

// pass goes over the punctuation between two tokens, and notes the comments there.
func (d *Doc) pass(at int) int {
	for {
		if end := d.commentEnd(at); end > at {
			d.comments, at = append(d.comments, extent{at, end}), end
		} else if strings.IndexByte(space+",=", d.data[at]) >= 0 {
			at++
		} else {
			return at
		}
	}
}
