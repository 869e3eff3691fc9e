package shell

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// countBreaks bounds the size of the syntax tree that source can have.
func countBreaks(source string) (n int) {
	for i := range len(source) {
		if c := source[i]; c <= ')' || c == ';' || c == '|' || c == '<' || c == '>' || c == '`' || c == ',' {
			n++
		}
	}
	return n
}

var hereOperator = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<<-?[ \t]*(['"\\]?([\w.-]+)['"]?).*\n`)
})

// breaksIn is [countBreaks] without the text of here-documents, which is one node however long it is.
// What looks like such text is cut out, and goes uncounted only if the parser then agrees that it was.
func (r *reader) breaksIn(source string) int {
	all := countBreaks(source)
	if r.breaks+all <= maxBreaks/2 {
		return all
	}
	var outline strings.Builder
	words, variables := map[uint]string{}, 0 // words holds each delimiter as written, by where its text starts
	for {
		at := hereOperator().FindStringSubmatchIndex(source)
		if at == nil {
			break
		}
		word, delimiter := source[at[2]:at[3]], source[at[4]:at[5]]
		outline.WriteString(source[:at[1]])
		source = source[at[1]:]
		body := source[:hereLength(source, delimiter)]
		source = source[len(body):]
		if quoted := word != delimiter; body == "" || !quoted && mayHoldCode(body) {
			outline.WriteString(body)
			continue
		} else if !quoted {
			variables += strings.Count(body, "$")
		}
		words[uint(outline.Len())] = word
		outline.WriteString("…\n")
	}
	outline.WriteString(source)
	text := outline.String()
	rest := countBreaks(text) + variables
	if len(words) == 0 || r.breaks+rest > maxBreaks {
		return all
	}
	file, err := r.parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return all
	}
	for node := range syntax.Preorder(file) {
		if h, ok := node.(*syntax.Redirect); ok && h.Hdoc != nil && words[h.Hdoc.Pos().Offset()] == text[h.Word.Pos().Offset():h.Word.End().Offset()] {
			delete(words, h.Hdoc.Pos().Offset())
		}
	}
	if len(words) > 0 {
		return all
	}
	return rest
}

// hereLength returns the length of the text before the first line that could end a here-document.
func hereLength(source, delimiter string) (n int) {
	for line := range strings.Lines(source) {
		if strings.TrimSpace(line) == delimiter {
			break
		}
		n += len(line)
	}
	return n
}

// mayHoldCode reports whether the text of an unquoted here-document is more than words and plain variables.
func mayHoldCode(body string) bool {
	for _, mark := range []string{"$(", "${", "$[", "`", "\\\n"} {
		if strings.Contains(body, mark) {
			return true
		}
	}
	return false
}
