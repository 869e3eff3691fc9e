// Package confedit reads and edits, in place, JSON and TOML files that belong to other programs.
//
// An edit changes the bytes of the value that it names and no others, in the file's own encoding,
// indentation and line ends. No edit removes a comment: one inside a value that goes is kept on a
// line of its own. JSON may hold comments and trailing commas, and an empty file is an empty
// object. A path is a list of keys and decimal indexes.
package confedit

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	// maxDepth bounds the nesting of a file. Real settings stay under ten levels.
	maxDepth = 200
	// maxValues bounds the memory that a file takes: a value of two bytes needs two hundred.
	maxValues = 1_000_000
)

// A Doc is a parsed file. An edit makes stale every [Node] that was taken from it before.
type Doc struct {
	file     string
	toml     bool
	encoding encoding.Encoding
	data     []byte
	source   *finding.Source
	root     *Node
	// depth is that of the root, for a part of a JSON file, and values counts those below it.
	depth, values int
	// comments are those that an edit can meet: in TOML, the ones inside values.
	comments []extent
	// trailingCommas are those of JSON.
	trailingCommas []extent
	// statements are the headers and the key-value lines of TOML.
	statements []extent
}

// An extent is data[start:end].
type extent struct{ start, end int }

// Parse reads a file as TOML if its name says so, and otherwise as JSON. Its root must be an object.
// A fault, a repeated key included, is a [finding.InputError] that quotes no value of the file.
func Parse(file string, data []byte) (*Doc, error) {
	d := &Doc{file: file, toml: strings.EqualFold(path.Ext(file), ".toml"), encoding: encodingOf(data)}
	if err := d.load(text.Decode(data)); err != nil {
		return nil, err
	}
	return d, nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

func (d *Doc) load(data []byte) error {
	*d = Doc{file: d.file, toml: d.toml, encoding: d.encoding, depth: d.depth, data: data, source: finding.NewSource(d.file, data)}
	if !utf8.Valid(data) {
		return d.fault(strings.IndexRune(string(data), utf8.RuneError), "the text is not UTF-8", "save the file as UTF-8")
	}
	parse := d.parseJSON
	if d.toml {
		parse = d.parseTOML
	}
	err := parse()
	if err == nil {
		return nil
	}
	if at := bytes.Index(append([]byte("\n"), data...), []byte("\n<<<<<<< ")); at >= 0 {
		return d.fault(at, "the file holds a merge conflict", "resolve it")
	}
	return err
}

func (d *Doc) fault(at int, cause, hint string) error {
	return finding.BadInput(d.source.Span(at, at+1), cause, hint)
}

func (d *Doc) tooDeep(at int) error {
	return d.fault(at, fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth), "check that this is the right file")
}

func (d *Doc) tooMany(at int) error {
	return d.fault(at, fmt.Sprintf("more than the limit of %d values", maxValues), "check that this is the right file")
}

// repeated is the error for a key that comes twice. Programs disagree on which of the two counts.
func (d *Doc) repeated(first *Node, at int) error {
	return d.fault(at, fmt.Sprintf("%q is already set on line %d", text.Clip(first.Key, 80), d.KeySpan(first).Line), "keep one of them")
}

// Bytes returns the file, in the encoding that it came in.
func (d *Doc) Bytes() []byte {
	data, _ := d.encoding.NewEncoder().Bytes(d.data) // the text is valid UTF-8, which each of them can encode
	return data
}

// Get returns the value at path, or nil. With no path it returns the root.
func (d *Doc) Get(path ...string) *Node { return d.root.Get(path...) }

// Span returns the place of one of the document's values. That of a TOML table is its key.
func (d *Doc) Span(n *Node) finding.Span {
	if n.form != literal {
		return d.KeySpan(n)
	}
	return d.source.Span(n.start, n.end)
}

// KeySpan returns the place of a member's key.
func (d *Doc) KeySpan(n *Node) finding.Span { return d.source.Span(n.key.start, n.key.end) }

// Comment returns the place of the first comment in JSON, which strict readers refuse.
func (d *Doc) Comment() (finding.Span, bool) { return d.first(d.comments) }

// TrailingComma returns the place of the first trailing comma in JSON, which strict readers refuse.
func (d *Doc) TrailingComma() (finding.Span, bool) { return d.first(d.trailingCommas) }

func (d *Doc) first(extents []extent) (finding.Span, bool) {
	if d.toml || len(extents) == 0 {
		return finding.Span{}, false
	}
	return d.source.Span(extents[0].start, extents[0].end), true
}
