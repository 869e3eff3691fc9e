package confedit

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const space = " \t\r\n"

func (d *Doc) parseJSON() error {
	plain := d.plainJSON()
	// Some clients would read on from there, and start what the rest of the line holds.
	for _, c := range d.comments {
		comment := bytes.TrimSpace(d.data[c.start:c.end])
		if i := bytes.IndexAny(comment, "\r\u2028\u2029"); i >= 0 && comment[1] == '/' {
			return d.fault(c.start+i, "this comment has a line end that only some clients take for one", "save the file with LF or CRLF line ends")
		}
		// What is added after such a comment would be part of it.
		if comment[1] == '*' && !bytes.HasSuffix(comment[2:], []byte("*/")) {
			return d.fault(c.start, "broken JSON: this comment never ends", "close it with */")
		}
	}
	if len(bytes.Trim(plain, space)) == 0 {
		d.root = &Node{Kind: ObjectKind, form: implied}
		return nil
	}
	// JavaScript writes half a surrogate pair as an escape, which this decoder counts as invalid UTF-8.
	p := jsonParser{d, plain, jsontext.NewDecoder(bytes.NewBuffer(plain), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	var err error
	if d.root, err = p.value(d.depth); err != nil {
		return err
	}
	if rest := bytes.TrimLeft(plain[d.root.end:], space); len(rest) > 0 {
		return d.fault(len(plain)-len(rest), "broken JSON: text follows the closing bracket", "remove it, or the bracket that closes too early")
	}
	if d.root.Kind != ObjectKind {
		return d.fault(d.root.start, "the file is not a JSON object", "enclose its settings in { and }")
	}
	return nil
}

// plainJSON notes the comments and trailing commas, and returns the text with spaces in their place.
func (d *Doc) plainJSON() []byte {
	plain := bytes.Clone(d.data)
	comma, previous := -1, byte('[')
	for i := 0; i < len(plain); i++ {
		c := plain[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '/':
			if end := d.commentEnd(i); end > i {
				d.comments = append(d.comments, extent{i, end})
				copy(plain[i:], bytes.Repeat([]byte(" "), end-i))
				i = end - 1
				continue
			}
		case '"':
			for i++; i < len(plain) && plain[i] != '"'; i++ {
				if plain[i] == '\\' {
					i++
				}
			}
		case '}', ']':
			if comma >= 0 {
				d.trailingCommas = append(d.trailingCommas, extent{comma, comma + 1})
				plain[comma] = ' '
			}
		}
		if comma = -1; c == ',' && previous != '[' && previous != '{' {
			comma = i
		}
		previous = c
	}
	return plain
}

// commentEnd returns the end of the comment that begins at an offset, or that offset if none does.
func (d *Doc) commentEnd(at int) int {
	switch rest := d.data[at:]; {
	case d.toml && bytes.HasPrefix(rest, []byte("#")), !d.toml && bytes.HasPrefix(rest, []byte("//")):
		return d.lineEnd(at)
	case !d.toml && bytes.HasPrefix(rest, []byte("/*")):
		if i := bytes.Index(rest[2:], []byte("*/")); i >= 0 {
			return at + 2 + i + 2
		}
		return len(d.data)
	}
	return at
}

type jsonParser struct {
	doc     *Doc
	plain   []byte
	decoder *jsontext.Decoder
}

// token reads one token, and gives its extent.
func (p jsonParser) token() (jsontext.Token, extent, error) {
	start := len(p.plain) - len(bytes.TrimLeft(p.plain[p.decoder.InputOffset():], space+",:"))
	token, err := p.decoder.ReadToken()
	if err == nil {
		return token, extent{start, int(p.decoder.InputOffset())}, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return token, extent{}, p.doc.fault(int(syntax.ByteOffset), "broken JSON: "+syntax.Err.Error(),
			`look here for a missing comma or bracket; text needs straight double quotes, and a backslash is written \\`)
	}
	return token, extent{}, p.doc.fault(len(bytes.TrimRight(p.plain, space)), "broken JSON: the file ends too early", "add the missing quote or closing bracket")
}

func (p jsonParser) value(depth int) (*Node, error) {
	token, at, err := p.token()
	if err != nil {
		return nil, err
	}
	n := &Node{lead: at.start, start: at.start, end: at.end, key: at}
	switch token.Kind() {
	case '{':
		n.Kind = ObjectKind
		return n, p.items(n, '}', depth)
	case '[':
		n.Kind = ArrayKind
		return n, p.items(n, ']', depth)
	case '"':
		n.Kind = StringKind
	case '0':
		n.Kind = NumberKind
	case 't', 'f':
		n.Kind = BoolKind
	}
	n.Text = token.String()
	return n, nil
}

func (p jsonParser) items(n *Node, closing jsontext.Kind, depth int) error {
	if depth == maxDepth {
		return p.doc.tooDeep(n.start)
	}
	for p.decoder.PeekKind() != closing {
		item, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		if p.doc.values++; p.doc.values > maxValues {
			return p.doc.tooMany(item.start)
		}
		if n.Kind == ArrayKind {
			n.Items = append(n.Items, item)
			continue
		}
		if first := n.child(item.Text); first != nil {
			return p.doc.repeated(first, item.start)
		}
		member, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		member.Key, member.key, member.lead = item.Text, item.key, item.start
		n.add(member)
	}
	_, at, err := p.token()
	n.end = at.end
	return err
}
