package shell

import (
	"path"
	"slices"
	"strings"
)

// A Pattern is the leading words of a command, as a rule gives them: "git push --force".
type Pattern struct {
	words   []string
	command *Command
	// open says that the last word may go on, as in "dd if=".
	open bool
}

// NewPattern reads text. If open, a command's word need only begin with the last word of text.
func NewPattern(text string, open bool) Pattern {
	p := Pattern{words: strings.Fields(text), open: open || strings.HasSuffix(text, "=")}
	words := make([]Word, len(p.words))
	for i, w := range p.words {
		words[i] = literal(w)
	}
	if len(words) > 0 {
		p.command = newCommand(words)
	}
	return p
}

// MayName is a quick test that is false only if the pattern made from text cannot match c.
func MayName(text string, c *Command) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	return len(c.Words) > 0 && (c.Words[0].Dynamic || strings.HasPrefix(c.Program, programOf(first)))
}

// Begins reports whether c begins with exactly these words. It is the test for granting something,
// so "./git" is not git, although "/usr/bin/git" is.
func (p Pattern) Begins(c *Command) bool {
	if len(p.words) == 0 || len(c.Words) < len(p.words) {
		return false
	}
	for i, want := range p.words {
		w := c.Words[i]
		same := w.Text == want || p.open && i == len(p.words)-1 && strings.HasPrefix(w.Text, want)
		if dir, name := path.Split(w.Text); !same && i == 0 {
			same = name == want && listed("/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/ /opt/homebrew/bin/", dir)
		}
		if !same {
			return false
		}
	}
	return true
}

// Resembles reports whether c is this command in any spelling. It is the test for refusing something:
// the program may be in any folder, and options may be anywhere, apart, joined or under their other names.
func (p Pattern) Resembles(c *Command) bool {
	if p.command == nil || len(c.Words) == 0 {
		return false
	}
	if p.Begins(c) {
		return true
	}
	want := p.command
	switch {
	case c.Program == want.Program, want.Program == "mkfs" && strings.HasPrefix(c.Program, "mkfs."):
	case c.Words[0].Dynamic && len(p.words) > 1: // "$X -rf dir" may well be rm
		c = newCommand(slices.Concat(want.Words[:1], c.Words[1:]))
	default:
		return false
	}
	for _, flag := range want.Flags {
		if !slices.Contains(c.Flags, flag) {
			return false
		}
	}
	rest := c.operands
	for i, w := range want.operands {
		matches := func(o operand) bool {
			if p.open && i == len(want.operands)-1 {
				return len(o.Text) >= len(w.Text) && strings.EqualFold(o.Text[:len(w.Text)], w.Text)
			}
			return strings.EqualFold(o.Text, w.Text) || o.raw == w.Text ||
				strings.Contains(o.Text, "/") && path.Clean(o.Text) == path.Clean(w.Text)
		}
		if w.after != "" || strings.ContainsAny(w.Text, "/~=") {
			// An option's value or a path, unlike a subcommand, can stand anywhere.
			if !slices.ContainsFunc(c.operands, matches) {
				return false
			}
			continue
		}
		for len(rest) > 0 && (rest[0].certain || rest[0].after != "" && !matches(rest[0])) {
			rest = rest[1:]
		}
		if len(rest) == 0 || !matches(rest[0]) {
			return false
		}
		rest = rest[1:]
	}
	return true
}
