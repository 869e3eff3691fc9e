package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// A Style is a terminal's code for a look.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Cyan   Style = "36"
)

// If returns s in that style, or as it is unless on. s must be inert already.
func (style Style) If(on bool, s string) string {
	if !on || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

// Width returns how many cells s takes in a terminal.
func Width(s string) int {
	n := 0
	for _, r := range s {
		n += runeWidth(r)
	}
	return n
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Wrap breaks s into lines of at most that many cells: at a space where it can, and else inside a word.
func Wrap(s string, cells int) []string {
	var lines []string
	for {
		end, used := len(s), 0
		for i, r := range s {
			if used += runeWidth(r); used > cells && i > 0 {
				end = i
				break
			}
		}
		if end == len(s) {
			return append(lines, s)
		}
		if space := strings.LastIndexByte(s[:end+1], ' '); space > 0 {
			end = space
		}
		if lines, s = append(lines, s[:end]), strings.TrimLeft(s[end:], " "); s == "" {
			return lines
		}
	}
}
