package lock

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// MaxYAMLSize bounds a manifest or a lock. One of 200 servers is about a tenth of it.
const MaxYAMLSize = 4 << 20

// A Doc is a parsed YAML file, kept for its positions. A path is a list of keys and decimal indexes.
type Doc struct {
	file   string
	source *finding.Source
	root   *yaml.Node
	// head and foot are the comments around the root.
	head, foot string
	// raw is the file as it was read.
	raw []byte
}

// DecodeYAML reads one YAML document into the struct that into points to. An unknown or repeated
// key, or a value of the wrong shape, is a [finding.InputError].
func DecodeYAML[T any](file string, data []byte, into *T) (*Doc, error) {
	doc, err := parseYAML(file, data)
	if err != nil {
		return nil, err
	}
	return doc, decode(doc, into, true)
}

func parseYAML(file string, data []byte) (*Doc, error) {
	if len(data) > MaxYAMLSize {
		return nil, finding.BadInput(finding.Span{File: file}, fmt.Sprintf("larger than the limit of %d MiB", MaxYAMLSize>>20), "check that this is the right file")
	}
	raw := data
	data = text.LF(data)
	doc := &Doc{file: file, raw: raw, source: finding.NewSource(file, data), root: &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}}
	if at := bytes.Index(data, []byte("\n<<<<<<< ")); at >= 0 {
		return nil, finding.BadInput(doc.source.Span(at+1, at+8), "the file holds a merge conflict", "resolve it; for a lock, take either side and run 'mcpgate lock'")
	}
	if !utf8.Valid(data) {
		at := strings.IndexRune(string(data), utf8.RuneError)
		return nil, finding.BadInput(doc.source.Span(at, at+1), "the text is not UTF-8", "save the file as UTF-8")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for seen := false; ; {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return doc, nil
		case err != nil:
			return nil, doc.syntaxError(data, err)
		case isNull(node.Content[0]):
		case seen:
			return nil, finding.BadInput(doc.span(node.Content[0]), "a second YAML document begins here", "remove the '---' above it")
		default:
			doc.root, doc.head, doc.foot, seen = node.Content[0], node.HeadComment, node.FootComment, true
		}
	}
}

// syntaxError places a fault on the first line at whose end the text shows it. The line that yaml.v3
// gives is that of the enclosing block, at times less one.
func (d *Doc) syntaxError(data []byte, fault error) error {
	var ends []int
	end := 0
	for line := range bytes.Lines(data) {
		end += len(line)
		ends = append(ends, end)
	}
	index := sort.Search(len(ends)-1, func(i int) bool {
		for decoder := yaml.NewDecoder(bytes.NewReader(data[:ends[i]])); ; {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == fault.Error()
			}
		}
	})
	hint := "indent with spaces, and quote a value that holds ': ', begins with @, *, > or {, or has ${…} inside brackets"
	if before := data[:ends[index]-1]; bytes.ContainsRune(data[bytes.LastIndexByte(before, '\n')+1:ends[index]], '\u00a0') {
		hint = "replace the no-break space on this line with an ordinary one"
	}
	_, cause := splitYAMLError(fault)
	return finding.BadInput(finding.Span{File: d.file, Line: index + 1}, cause, hint)
}

// splitYAMLError takes apart one of yaml.v3's errors, which give their line only as text.
func splitYAMLError(err error) (line int, cause string) {
	line, cause = 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(cause, "line %d:", &line); scanErr == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return line, "broken YAML: " + cause
}

func decode[T any](doc *Doc, into *T, strict bool) error {
	c := shapeCheck{doc: doc, strict: strict}
	c.check(doc.root, reflect.TypeFor[T](), "the file", 0)
	if len(c.errs) > 0 {
		return errors.Join(c.errs...)
	}
	if err := doc.root.Decode(into); err != nil {
		line, cause := splitYAMLError(err)
		return finding.BadInput(finding.Span{File: doc.file, Line: line}, cause, "write the values out in full, without tags or aliases")
	}
	return nil
}

// EncodeYAML writes value with the indentation of all our files.
func EncodeYAML[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return out.Bytes(), err
}

// File returns the name under which the document was read.
func (d *Doc) File() string { return d.file }

// Has reports whether path exists.
func (d *Doc) Has(path ...string) bool {
	_, _, found := d.find(path)
	return found
}

// Key returns the span of the last key of path or, if that is absent, of the nearest one above it.
func (d *Doc) Key(path ...string) finding.Span {
	key, _, _ := d.find(path)
	return d.span(key)
}

// Value returns the span of the scalar at path. For anything else it is [Doc.Key].
func (d *Doc) Value(path ...string) finding.Span {
	key, value, found := d.find(path)
	if found && value.Kind == yaml.ScalarNode && !isNull(value) {
		return d.span(value)
	}
	return d.span(key)
}

func (d *Doc) find(path []string) (key, value *yaml.Node, found bool) {
	key, value = d.root, d.root
	for _, step := range path {
		k, v := child(value, step)
		if k == nil {
			return key, value, false
		}
		key, value = k, v
	}
	return key, value, true
}

func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	switch node.Kind {
	case yaml.AliasNode:
		return child(node.Alias, step)
	case yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				return node.Content[i], node.Content[i+1]
			}
		}
	}
	return nil, nil
}

// span covers a scalar that stands on one line, and otherwise the rest of the node's first line.
func (d *Doc) span(node *yaml.Node) finding.Span {
	end := max(utf8.RuneCountInString(d.source.Line(node.Line)), node.Column) + 1
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		width := utf8.RuneCountInString(node.Value)
		if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			width += 2
		}
		end = min(end, node.Column+width)
	}
	return finding.Span{File: d.file, Line: node.Line, Column: node.Column, EndLine: node.Line, EndColumn: end}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
