package confedit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
)

// Set puts value at path, and makes the objects that are missing on the way. A new member goes last.
// Whatever in the old value equals the new one keeps its bytes.
func (d *Doc) Set(path []string, value *Node) error {
	switch old := d.Get(path...); {
	case old.Equal(value):
		return nil
	case old.Is(ObjectKind) && value.Kind == ObjectKind && len(old.Items) > 0 && len(value.Items) > 0:
		return d.merge(path, old, value)
	case old == nil:
		return d.create(path, value)
	case old.form == literal:
		return d.replace(old, value)
	}
	if err := d.Delete(path...); err != nil {
		return err
	}
	return d.create(path, value)
}

func (d *Doc) merge(path []string, old, value *Node) error {
	for _, m := range value.Items {
		if err := d.Set(append(slices.Clip(path), m.Key), m); err != nil {
			return err
		}
	}
	for _, m := range old.Items {
		if value.child(m.Key) != nil {
			continue
		}
		if err := d.Delete(append(slices.Clip(path), m.Key)...); err != nil {
			return err
		}
	}
	return nil
}

func (d *Doc) create(path []string, value *Node) error {
	above, member := path[:len(path)-1], Member(path[len(path)-1], value)
	switch parent := d.Get(above...); {
	case parent == nil || parent.Kind == NullKind:
		return d.Set(above, Object(member))
	case parent.Kind != ObjectKind:
		return d.wrongKind(above, "an object")
	case parent.form == literal:
		return d.insert(parent, member)
	case d.toml:
		return d.insertInTable(above, parent, member)
	}
	s := d.style()
	return d.splice(len(d.data), len(d.data), d.finalBreak(s)+s.value(Object(member), "", true)+s.eol)
}

// Append adds value to the array at path, which is made if it is missing.
func (d *Doc) Append(path []string, value *Node) error {
	switch array := d.Get(path...); {
	case array == nil || array.Kind == NullKind:
		return d.Set(path, Array(value))
	case array.Kind != ArrayKind || array.form != literal:
		return d.wrongKind(path, "a list in brackets")
	default:
		return d.insert(array, value)
	}
}

// Delete removes the member or element at path, if there is one.
func (d *Doc) Delete(path ...string) error {
	n := d.Get(path...)
	switch {
	case n == nil:
		return nil
	case n.form == literal:
		return d.remove(d.enclosing(path), n)
	case len(n.Items) > 0:
		last := n.Items[len(n.Items)-1].Key
		if n.Kind == ArrayKind {
			last = fmt.Sprint(len(n.Items) - 1)
		}
		if err := d.Delete(append(slices.Clip(path), last)...); err != nil {
			return err
		}
		return d.Delete(path...)
	}
	return d.removeHeader(n)
}

// enclosing returns the value whose brackets are around the one at path, or nil if none are.
func (d *Doc) enclosing(path []string) *Node {
	for i := range slices.Backward(path) {
		if n := d.Get(path[:i]...); n.form == literal {
			return n
		}
	}
	return nil
}

func (d *Doc) wrongKind(path []string, want string) error {
	return finding.BadInput(d.Span(d.Get(path...)), fmt.Sprintf("%q must be %s", strings.Join(path, "."), want), "correct it, or remove it")
}

// splice replaces data[start:end] and reads the result again, so that no edit can leave a broken file.
func (d *Doc) splice(start, end int, with string) error {
	data := slices.Concat(d.data[:start], []byte(with), d.data[end:])
	if d.reread(data, extent{start, end}) {
		return nil
	}
	edited := *d
	if err := edited.load(data); err != nil {
		return fmt.Errorf("%s cannot be edited as it is laid out\nhint: write each setting there on a line of its own", d.source.Span(start, end))
	}
	*d = edited
	return nil
}

// finalBreak is what must be added for the file to end in a line break.
func (d *Doc) finalBreak(s style) string {
	if len(d.data) == 0 || bytes.HasSuffix(d.data, []byte("\n")) {
		return ""
	}
	return s.eol
}

// rescue returns the comments inside n, each on a line of its own, and the offset to put them at.
func (d *Doc) rescue(n *Node, s style) (at int, lines string) {
	at = n.lead
	for _, statement := range d.statements {
		if statement.start <= n.lead {
			at = statement.start // an inline table must stay on one line
		}
	}
	for _, c := range d.comments {
		if n.lead <= c.start && c.end <= n.end {
			lines += string(d.data[c.start:c.end]) + s.eol + d.indentAt(at)
		}
	}
	return at, lines
}

func (d *Doc) replace(old, value *Node) error {
	s := d.style()
	if old.Get("0").Is(StringKind) {
		s.tallLists = d.beginsLine(old.Items[0].lead)
	}
	inside := *old
	inside.lead = old.start
	_, comments := d.rescue(&inside, s)
	at, _ := d.rescue(old, s)
	tall := d.beginsLine(old.lead) || old == d.root
	return d.splice(at, old.end, comments+string(d.data[at:old.start])+s.value(value, d.indentAt(old.lead), tall))
}

// insert adds the last item to an array or object in brackets.
func (d *Doc) insert(parent, item *Node) error {
	s, closing := d.style(), parent.end-1
	pieces := pieces(parent)
	if len(pieces) == 0 {
		end := len(bytes.TrimRight(d.data[:closing], space))
		if d.toml && end == parent.start+1 {
			return d.replace(parent, &Node{Kind: parent.Kind, Items: []*Node{item}})
		}
		outer := d.indentAt(parent.start)
		return d.splice(end, closing, s.eol+outer+s.unit+s.item(parent.Kind, item, outer+s.unit, true)+s.eol+outer)
	}
	last := pieces[len(pieces)-1]
	if !d.beginsLine(last.lead) {
		return d.splice(last.end, last.end, ", "+s.item(parent.Kind, item, "", false))
	}
	indent := d.indentAt(last.lead)
	before, line, at := ",", s.eol+indent+s.item(parent.Kind, item, indent, true), last.end
	if next := d.skip(at); d.data[next] == ',' {
		before, line, at = "", line+",", next+1
	}
	// A comment on the last item's line stays with that item.
	for next := d.skipBlanks(at); d.commentEnd(next) > next; next = d.skipBlanks(at) {
		at = d.commentEnd(next)
	}
	return d.splice(last.end, at, before+string(d.data[last.end:at])+line)
}

// pieces returns what stands between the commas of an array or object in brackets.
func pieces(parent *Node) []*Node {
	var all []*Node
	for _, item := range parent.Items {
		if item.form == literal {
			all = append(all, item)
		} else {
			all = append(all, pieces(item)...)
		}
	}
	slices.SortFunc(all, func(a, b *Node) int { return a.lead - b.lead })
	return all
}

// remove takes n out, with the comma that it needs among the pieces of parent, if it has one.
func (d *Doc) remove(parent, n *Node) error {
	at, comments := d.rescue(n, d.style())
	start, end, comma := n.lead, n.end, -1
	if parent != nil {
		all := pieces(parent)
		if next := d.skip(end); d.data[next] == ',' {
			comma = next
		} else if i := slices.Index(all, n); i > 0 {
			comma = d.skip(all[i-1].end)
		}
	}
	if comma == d.skipBlanks(end) {
		end, comma = comma+1, -1
	}
	switch after := d.skipBlanks(end); {
	case d.beginsLine(start) && after == d.lineEnd(after):
		start, end = d.wholeLines(start, after)
	case d.beginsLine(start) || end > n.end:
		end = after
	default:
		start = len(bytes.TrimRight(d.data[:start], " \t"))
	}
	cuts := []extent{{start, end}}
	if comma >= 0 {
		cuts = append(cuts, extent{comma, comma + 1})
	}
	switch {
	case comments != "" && at == n.lead:
		return d.cut(append(cuts[1:], extent{n.lead, max(n.end, min(end, d.lineEnd(n.end)))}), at, comments)
	case comments == "" && parent != nil && len(bytes.Trim(slices.Concat(d.data[parent.start+1:start], d.data[end:parent.end-1]), space)) == 0:
		return d.splice(parent.start+1, parent.end-1, "")
	}
	return d.cut(cuts, min(at, start), comments)
}

// wholeLines widens an extent to its lines, with one line break.
func (d *Doc) wholeLines(start, end int) (int, int) {
	start = d.lineStart(start)
	if i := bytes.IndexByte(d.data[end:], '\n'); i >= 0 {
		return start, end + i + 1
	}
	return start, len(d.data)
}

// cut removes extents that do not overlap, and adds text at an offset that lies in none of them.
func (d *Doc) cut(cuts []extent, at int, text string) error {
	mark := extent{at, at}
	cuts = append([]extent{mark}, cuts...)
	slices.SortStableFunc(cuts, func(a, b extent) int { return a.start - b.start })
	var kept strings.Builder
	for i, c := range cuts {
		if i > 0 {
			kept.Write(d.data[cuts[i-1].end:c.start])
		}
		if c == mark {
			kept.WriteString(text)
		}
	}
	return d.splice(cuts[0].start, cuts[len(cuts)-1].end, kept.String())
}
