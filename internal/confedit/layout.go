package confedit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
)

func (d *Doc) lineStart(at int) int { return bytes.LastIndexByte(d.data[:at], '\n') + 1 }

// lineEnd returns the offset of the line's CRLF or LF.
func (d *Doc) lineEnd(at int) int {
	line, _, _ := bytes.Cut(d.data[at:], []byte("\n"))
	return at + len(bytes.TrimSuffix(line, []byte("\r")))
}

func (d *Doc) indentAt(at int) string {
	line := d.data[d.lineStart(at):at]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func (d *Doc) beginsLine(at int) bool { return d.lineStart(at)+len(d.indentAt(at)) == at }

// skip returns the offset of the next token.
func (d *Doc) skip(at int) int {
	for {
		at = len(d.data) - len(bytes.TrimLeft(d.data[at:], space))
		end := d.commentEnd(at)
		if end == at {
			return at
		}
		at = end
	}
}

// skipBlanks goes over spaces and tabs.
func (d *Doc) skipBlanks(at int) int { return len(d.data) - len(bytes.TrimLeft(d.data[at:], " \t")) }

// A style is the layout that new text takes over from the file.
type style struct {
	toml bool
	eol  string
	// unit is one level of indentation.
	unit string
	// tallLists puts each string of a list on a line of its own.
	tallLists bool
}

func (d *Doc) style() style {
	s := style{toml: d.toml, eol: "\n"}
	if bytes.HasPrefix(d.data[d.lineEnd(0):], []byte("\r\n")) {
		s.eol = "\r\n"
	}
	if items := d.root.Items; len(items) > 0 && !d.toml && d.beginsLine(items[0].lead) {
		s.unit = d.indentAt(items[0].lead)
	}
	s.unit = cmp.Or(s.unit, "  ")
	if list := d.root.firstList(); list != nil && !d.toml {
		s.tallLists = d.beginsLine(list.Items[0].lead)
	}
	return s
}

// firstList returns the first array, in n or below it, that begins with a string.
func (n *Node) firstList() *Node {
	if n.Kind == ArrayKind && n.Get("0").Is(StringKind) {
		return n
	}
	for _, item := range n.Items {
		if list := item.firstList(); list != nil {
			return list
		}
	}
	return nil
}

// key spells a key, which in TOML may be dotted.
func (s style) key(parts ...string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	parts = slices.Clone(parts)
	for i, part := range parts {
		if !s.toml || part == "" || strings.Trim(part, bare) != "" {
			parts[i] = s.quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func (s style) quote(str string) string {
	quoted, _ := jsontext.AppendQuote(nil, str) // invalid UTF-8 is replaced
	if s.toml {
		// TOML has JSON's escapes, except for surrogate pairs, and forbids one more character.
		return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
	}
	return string(text.EscapeJSON(quoted))
}

// item spells n as a member of an object, or as an element of an array.
func (s style) item(in Kind, n *Node, indent string, tall bool) string {
	switch value := s.value(n, indent, tall); {
	case in == ArrayKind:
		return value
	case s.toml:
		return s.key(n.Key) + " = " + value
	default:
		return s.key(n.Key) + ": " + value
	}
}

// value spells n for a line with that indentation: on that one line unless tall is set.
func (s style) value(n *Node, indent string, tall bool) string {
	opening, closing := "{", "}"
	switch n.Kind {
	case ObjectKind:
	case ArrayKind:
		opening, closing = "[", "]"
		tall = tall && (s.tallLists || n.Get("0").Is(ObjectKind))
	case StringKind:
		return s.quote(n.Text)
	default:
		return n.Text
	}
	tall = tall && !s.toml
	var items []string
	for _, item := range n.Items {
		items = append(items, s.item(n.Kind, item, indent+s.unit, tall))
	}
	switch inner := s.eol + indent + s.unit; {
	case len(items) > 0 && tall:
		return opening + inner + strings.Join(items, ","+inner) + s.eol + indent + closing
	case len(items) > 0 && n.Kind == ObjectKind:
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return opening + strings.Join(items, ", ") + closing
}
