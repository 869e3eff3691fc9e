package shell

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Word is one argument, without its quotes.
type Word struct {
	// Text keeps as written whatever cannot be known before the line runs.
	Text string
	// Dynamic says that there is such a part.
	Dynamic bool
	glob    bool
	raw     string
}

func literal(text string) Word { return Word{Text: text, raw: text} }

// with returns w with other text, such as the value in "--output=value".
func (w Word) with(text string) Word {
	w.Text, w.raw = text, text
	return w
}

// words expands braces, the tilde and known variables.
func (r *reader) words(list []*syntax.Word, s *scope) []Word {
	words := make([]Word, 0, len(list))
	for _, w := range list {
		if r.exhausted {
			break
		}
		raw := r.text(w)
		spellings := [][]syntax.WordPart{w.Parts}
		if split := *w; len(raw) < 1024 && strings.Contains(raw, ",") && syntax.SplitBraces(&split) {
			spellings = braces(split.Parts)
			r.spend(len(spellings))
		}
		for _, parts := range spellings {
			word := r.word(parts, s)
			if len(parts) == 1 && !word.Dynamic && is[*syntax.ParamExp](parts[0]) && strings.Contains(word.Text, " ") {
				for field := range strings.FieldsSeq(word.Text) {
					words = append(words, word.with(field))
				}
				continue
			}
			word.raw = raw
			words = append(words, word)
			raw = ""
		}
	}
	return words
}

func is[T syntax.WordPart](part syntax.WordPart) bool {
	_, ok := part.(T)
	return ok
}

// braces multiplies out {a,b}, up to a limit.
func braces(parts []syntax.WordPart) [][]syntax.WordPart {
	const maxSpellings = 256
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			choices = nil
			for _, elem := range brace.Elems {
				choices = append(choices, braces(elem.Parts)...)
			}
		}
		var longer [][]syntax.WordPart
		for _, head := range all {
			for _, tail := range choices[:min(len(choices), maxSpellings-len(longer))] {
				longer = append(longer, slices.Concat(head, tail))
			}
		}
		all = longer
	}
	return all
}

func (r *reader) word(parts []syntax.WordPart, s *scope) Word {
	var w Word
	texts := make([]string, len(parts))
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			w.glob = w.glob || strings.ContainsAny(lit.Value, "*?[")
			if texts[i] = unescape(lit.Value, ""); i == 0 {
				texts[i] = r.tilde(texts[i])
			}
			continue
		}
		piece := r.expansion(part, s)
		texts[i], w.Dynamic = piece.Text, w.Dynamic || piece.Dynamic
		w.glob = w.glob || is[*syntax.ParamExp](part) && !piece.Dynamic && strings.Contains(piece.Text, "*")
	}
	w.Text = strings.Join(texts, "")
	return w
}

// quoted expands the inside of double quotes or of a here-document, where a backslash escapes special.
func (r *reader) quoted(parts []syntax.WordPart, special string, s *scope) Word {
	var w Word
	texts := make([]string, len(parts))
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			texts[i] = unescape(lit.Value, special)
			continue
		}
		piece := r.expansion(part, s)
		texts[i], w.Dynamic = piece.Text, w.Dynamic || piece.Dynamic
	}
	w.Text = strings.Join(texts, "")
	return w
}

func (r *reader) expansion(part syntax.WordPart, s *scope) Word {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		if part.Dollar {
			return Word{Text: escapes(part.Value)}
		}
		return Word{Text: part.Value}
	case *syntax.DblQuoted:
		return r.quoted(part.Parts, "$`\"\\", s)
	}
	source := r.text(part)
	if value, ok := r.lookup(source, s); ok && r.spend(len(value)/16) {
		return Word{Text: value}
	}
	return Word{Text: source, Dynamic: true}
}

// lookup gives the value of a variable that the line has set, or of one that names a known folder.
func (r *reader) lookup(source string, s *scope) (string, bool) {
	name := strings.Trim(source, "${}`")
	if value, ok := s.vars[name]; ok && source[0] == '$' {
		return value, true
	}
	switch name {
	case "HOME", "USERPROFILE":
		return r.place.Home, r.place.Home != ""
	case "PWD", "(pwd)", "pwd":
		return s.dir.path, !s.dir.unsure
	case "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "(git rev-parse --show-toplevel)":
		return r.place.Root, true
	}
	return "", false
}

func (r *reader) tilde(text string) string {
	if r.place.Home != "" && (text == "~" || strings.HasPrefix(text, "~/")) {
		return r.place.Home + text[1:]
	}
	return text
}

// unescape drops a backslash before any of the special characters, or before any character if none is given.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (special == "" || strings.IndexByte(special, text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// escapes decodes the backslash sequences of $'…' and printf.
func escapes(text string) string {
	var b strings.Builder
	for text != "" {
		c, _, rest, err := strconv.UnquoteChar(text, '\'')
		if err != nil {
			c, rest = rune(text[0]), text[1:]
		}
		b.WriteRune(c)
		text = rest
	}
	return b.String()
}

// IsAbs is [filepath.IsAbs], and true of "/tmp" on Windows too, where Git Bash reads it so.
func IsAbs(path string) bool { return strings.HasPrefix(path, "/") || filepath.IsAbs(path) }

func (f folder) enter(to Word) folder {
	switch {
	case to.Dynamic || to.glob || len(f.path)+len(to.Text) > 4096:
		return folder{f.path, true}
	case IsAbs(to.Text):
		return folder{path: filepath.Clean(to.Text)}
	}
	return folder{filepath.Join(f.path, to.Text), f.unsure}
}
