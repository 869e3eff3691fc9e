package lock

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/text"
)

// Rewrite returns a parsed manifest as it is now. Only the lines of what has changed differ from its
// file. A file that cannot be edited by lines (one in flow style, say) gets the layout of
// [Manifest.Marshal], with the comments of the keys and items that are still there.
func (m *Manifest) Rewrite() ([]byte, error) {
	var parsed Manifest
	if err := m.Doc.root.Decode(&parsed); err != nil {
		return nil, err
	}
	before, after := differing(&parsed, m)
	was, err := m.Doc.commented(before)
	if err != nil {
		return nil, err
	}
	now, err := m.Doc.commented(after)
	if err != nil {
		return nil, err
	}
	data := splice(text.LF(m.Doc.raw), m.Doc.root, was, now)
	if !says(data, m) {
		if now, err = m.Doc.commented(m); err != nil {
			return nil, err
		}
		// The parser hands the comments that stand apart, at either end, to the document.
		data, err = EncodeYAML(&yaml.Node{Kind: yaml.DocumentNode, HeadComment: m.Doc.head, FootComment: m.Doc.foot, Content: []*yaml.Node{now}})
	}
	if bytes.Contains(m.Doc.raw, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(m.Doc.raw, mark) {
		data = append(mark, data...)
	}
	return data, err
}

// commented encodes a manifest with the document's comments.
func (d *Doc) commented(m *Manifest) (*yaml.Node, error) {
	var root yaml.Node
	err := root.Encode(m)
	copyComments(&root, d.root)
	return &root, err
}

// differing returns two manifests without the servers that they share, since encoding is most of the
// work. One of those stays, so that neither passes for a manifest with none.
func differing(a, b *Manifest) (x, y *Manifest) {
	x, y = new(*a), new(*b)
	x.Servers, y.Servers = maps.Clone(a.Servers), maps.Clone(b.Servers)
	shared := slices.DeleteFunc(a.Names(), func(name string) bool { return !reflect.DeepEqual(a.Servers[name], b.Servers[name]) })
	for _, name := range shared[min(1, len(shared)):] {
		delete(x.Servers, name)
		delete(y.Servers, name)
	}
	return x, y
}

// Same reports whether two manifests say the same.
func (m *Manifest) Same(other *Manifest) bool {
	a, b := differing(m, other)
	x, errX := a.Marshal()
	y, errY := b.Marshal()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// says reports whether a file is the manifest.
func says(data []byte, m *Manifest) bool {
	var read Manifest
	_, err := DecodeYAML("", data, &read)
	return err == nil && read.Same(m)
}

// A splicer edits a file's lines. A line's text may become several lines, or none, so that the
// parser's line numbers hold throughout.
type splicer struct{ lines, edited []string }

// splice applies to a file, whose parsed root is old, what differs between was and now. It may get
// an unusual layout wrong, so its result must be checked.
func splice(data []byte, old, was, now *yaml.Node) []byte {
	lines := slices.Collect(strings.Lines(string(data)))
	// YAML has more line breaks than these.
	if !isBlock(old) || bytes.ContainsAny(data, "\r\u0085\u2028\u2029") {
		return nil
	}
	s := splicer{lines, slices.Clone(lines)}
	s.mapping(old, was, now, len(lines))
	return []byte(strings.Join(s.edited, ""))
}

func isBlock(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

// mapping edits a block mapping whose lines end before the index end.
func (s splicer) mapping(old, was, now *yaml.Node, end int) {
	indent, last := strings.Repeat(" ", old.Content[0].Column-1), 0
	for i := 0; i < len(old.Content); i += 2 {
		key, value, next := old.Content[i], old.Content[i+1], end
		if i+2 < len(old.Content) {
			next = old.Content[i+2].Line - 1
		}
		first := key.Line - 1
		last = s.lastLine(first, next, indent)
		_, before := child(was, key.Value)
		newKey, after := child(now, key.Value)
		switch {
		case render(key, before, "") == render(key, after, ""):
		case after == nil:
			for first > 0 && strings.HasPrefix(s.lines[first-1], indent+"#") {
				first--
			}
			clear(s.edited[first : last+1])
		case before != nil && isBlock(value) && after.Kind == yaml.MappingNode && len(after.Content) > 0:
			s.mapping(value, before, after, last+1)
		default:
			// The comments around the pair stay where they are.
			bare := *newKey
			bare.HeadComment, bare.FootComment = "", ""
			clear(s.edited[first : last+1])
			s.edited[first] = render(&bare, after, indent)
		}
	}
	for pair := range slices.Chunk(now.Content, 2) {
		_, before := child(was, pair[0].Value)
		if key, _ := child(old, pair[0].Value); key == nil && render(pair[0], before, "") != render(pair[0], pair[1], "") {
			if s.edited[last] != "" && !strings.HasSuffix(s.edited[last], "\n") {
				s.edited[last] += "\n"
			}
			s.edited[last] += render(pair[0], pair[1], indent)
		}
	}
}

// lastLine returns the last line of a pair, less the blank lines and the comments that lead to the next.
func (s splicer) lastLine(first, next int, indent string) int {
	last := max(first, next-1)
	for ; last > first; last-- {
		line := strings.TrimSpace(s.lines[last])
		if line != "" && (line[0] != '#' || strings.HasPrefix(s.lines[last], indent+" ")) {
			break
		}
	}
	return last
}

// render returns a pair as indented lines, or "" if it has no value.
func render(key, value *yaml.Node, indent string) string {
	if value == nil {
		return ""
	}
	data, _ := EncodeYAML(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}) // a failure shows in the check
	var b strings.Builder
	for line := range strings.Lines(string(data)) {
		if line != "\n" {
			b.WriteString(indent)
		}
		b.WriteString(line)
	}
	return b.String()
}
