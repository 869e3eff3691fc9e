package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/lock"
)

const redacted = "[redacted]"

// Masked returns the entry as JSON, without its secrets. Any variable or header may be one, whatever
// it looks like, so of those only references are kept.
func (e *Entry) Masked() jsontext.Value {
	shown := map[*confedit.Node]string{}
	for _, v := range e.values() {
		shown[v.Node] = Mask(v.name, v.Text)
		if slices.Contains([]string{"env", "environment", "headers", "http_headers"}, v.field) {
			shown[v.Node] = e.maskValue(v.Text)
		}
	}
	var write func(out []byte, n *confedit.Node) []byte
	write = func(out []byte, n *confedit.Node) []byte {
		if brackets := map[confedit.Kind]string{confedit.ArrayKind: "[]", confedit.ObjectKind: "{}"}[n.Kind]; brackets != "" {
			out = append(out, brackets[0])
			for i, item := range n.Items {
				if i > 0 {
					out = append(out, ',')
				}
				if n.Kind == confedit.ObjectKind {
					out, _ = jsontext.AppendQuote(out, item.Key) // it replaces what is not UTF-8
					out = append(out, ':')
				}
				out = write(out, item)
			}
			return append(out, brackets[1])
		}
		// TOML has numbers and dates that JSON lacks.
		if n.Kind != confedit.StringKind && jsontext.Value(n.Text).IsValid() {
			return append(out, n.Text...)
		}
		out, _ = jsontext.AppendQuote(out, cmp.Or(shown[n], n.Text))
		return out
	}
	return write(nil, e.node)
}

func (e *Entry) maskValue(written string) string {
	for _, part := range lock.ParseTemplate(strings.TrimPrefix(e.Config.Clients[0].read(written), bearer)) {
		if part.Scope == lock.Text || part.Default != nil {
			return redacted
		}
	}
	return written
}

// Mask hides the secrets in a value that stands under a name, which may be "".
func Mask(name, value string) string {
	for _, part := range lock.ParseTemplate(value) {
		if part.Default != nil && len(detect.Secrets(part.Name, *part.Default)) > 0 {
			value = strings.ReplaceAll(value, *part.Default, redacted)
		}
	}
	for _, s := range slices.Backward(detect.Secrets(name, value)) {
		value = value[:s.Start] + redacted + value[s.End:]
	}
	return value
}

// Line returns the entry's address or command line, without its secrets.
func (e *Entry) Line() string {
	words := slices.Concat([]string{cmp.Or(e.URL, e.Command)}, e.Args)
	shown := make([]string, len(words))
	for i, word := range words {
		option := ""
		if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") {
			option = words[i-1]
		}
		shown[i] = Mask(option, word)
	}
	return strings.Join(shown, " ")
}

// Local returns the entries that Claude Code keeps in its user-level file for one folder alone.
func (cs Configs) Local(folder string) (entries []*Entry) {
	for _, c := range cs.of(All[0]) {
		if c.doc == nil {
			continue
		}
		for _, key := range slices.Compact([]string{folder, filepath.ToSlash(folder)}) {
			for _, n := range c.doc.Get("projects", key, All[0].root).Children() {
				if n.Kind == confedit.ObjectKind {
					e := c.entry(n, "projects", key, All[0].root)
					e.Ignored = ""
					entries = append(entries, e)
				}
			}
		}
	}
	return entries
}
