// Package worddiff compares two texts word by word, and shows the result on one line.
package worddiff

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/mcpgate/mcpgate/internal/text"
)

// An Op says which of the two texts has a segment.
type Op string

// The ops.
const (
	Kept    Op = "kept"
	Removed Op = "removed"
	Added   Op = "added"
)

// A Segment is a run of text. It is raw: escape it for wherever it goes.
type Segment struct {
	Op   Op     `json:"op"`
	Text string `json:"text"`
}

// A Diff gives the old text without its added segments, and the new one without its removed ones.
type Diff []Segment

// Compare returns the diff of two texts. The search has a fixed depth, so time is linear, and past
// about a hundred changed words the diff gets coarser.
func Compare(before, after string) Diff {
	a, b := words(before), words(after)
	var edits []lcs.Diff
	for _, e := range lcs.DiffLines(a, b) {
		// A phrase reads better replaced whole than around each of its spaces.
		if last := len(edits) - 1; last >= 0 && e.Start-edits[last].End == 1 && a[e.Start-1] == " " {
			edits[last].End, edits[last].ReplEnd = e.End, e.ReplEnd
		} else {
			edits = append(edits, e)
		}
	}
	var d Diff
	add := func(op Op, words []string) {
		if len(words) > 0 {
			d = append(d, Segment{op, strings.Join(words, "")})
		}
	}
	done := 0
	for _, e := range edits {
		add(Kept, a[done:e.Start])
		add(Removed, a[e.Start:e.End])
		add(Added, b[e.ReplStart:e.ReplEnd])
		done = e.End
	}
	add(Kept, a[done:])
	return d
}

// words splits s into runs of letters and digits, and single characters of any other kind.
func words(s string) []string {
	var all []string
	start, inWord := 0, false
	for i, r := range s {
		letter := (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unicode.Is(unicode.Ideographic, r)
		if i > 0 && (!letter || !inWord) {
			all, start = append(all, s[start:i]), i
		}
		inWord = letter
	}
	if s != "" {
		all = append(all, s[start:])
	}
	return all
}

// Brief returns d with the middle of each long kept segment left out. No change is ever cut.
func (d Diff) Brief() Diff {
	const context = 60
	brief := make(Diff, len(d))
	for i, s := range d {
		if runes := []rune(s.Text); s.Op == Kept && len(runes) > 3*context {
			s.Text = string(runes[:context]) + " … " + string(runes[len(runes)-context:])
		}
		brief[i] = s
	}
	return brief
}

// Terminal returns d as one line, with [-removed-] and {+added+} text, and hidden characters as escapes.
func (d Diff) Terminal(colour bool) string {
	// Added text that closed its own mark could pass for kept text.
	marks := strings.NewReplacer("[-", `[\-`, "-]", `-\]`, "{+", `{\+`, "+}", `+\}`)
	var b strings.Builder
	for _, s := range d {
		// The second pass finds the marks that overlapped one of the first.
		shown, code := marks.Replace(marks.Replace(text.Inert(s.Text))), ""
		switch s.Op {
		case Removed:
			shown, code = "[-"+shown+"-]", "\x1b[31m"
		case Added:
			shown, code = "{+"+shown+"+}", "\x1b[32m"
		}
		if colour && code != "" {
			shown = code + shown + "\x1b[0m"
		}
		b.WriteString(shown)
	}
	return b.String()
}
