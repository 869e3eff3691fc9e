// Package text decodes files as editors save them, and makes foreign text safe to show.
package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8 with no byte order mark. A mark may announce UTF-16, as PowerShell's does.
// The result may share data's memory.
func Decode(data []byte) []byte {
	if len(data) > 0 && data[0] < 0x80 {
		return slices.Clip(data)
	}
	decoded, _, _ := transform.Bytes(xunicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	return decoded
}

// NewReader is [Decode] for a stream.
func NewReader(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	// Most streams have no mark, and are spared the copying.
	if first, err := in.Peek(1); err == nil && first[0] < 0x80 {
		return in
	}
	return transform.NewReader(in, xunicode.BOMOverride(transform.Nop))
}

// LF is [Decode] with CRLF line ends made LF, so that every checkout of a file gives the same bytes.
func LF(data []byte) []byte {
	return bytes.ReplaceAll(Decode(data), []byte("\r\n"), []byte("\n"))
}

// Hidden reports whether r shows as nothing, or can move the cursor, break the line or reorder text.
func Hidden(r rune) bool {
	if r < 0x80 {
		return r < ' ' || r == 0x7f
	}
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Inert returns s as one line that a terminal only prints: hidden characters become Go escapes.
func Inert(s string) string {
	var b strings.Builder
	for _, r := range s {
		if Hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// InertLines is [Inert] for text whose line breaks are ours.
func InertLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Inert(line)
	}
	return strings.Join(lines, "\n")
}

// Clip cuts s to at most n code points, and marks a cut with an ellipsis.
func Clip(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i] + "…"
		}
		n--
	}
	return s
}

// FirstLine returns s up to its first line break: of an error, the cause without the hint.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// Nearest returns the known word that is closest to word, ignoring case, or "" if none is known.
// One that word begins, as "claude" does "claude-code", is closer than any but a slip of one letter.
func Nearest(word string, known []string) string {
	word = strings.ToLower(Clip(word, 256))
	nearest, least := "", 0
	for _, k := range known {
		d := levenshtein.ComputeDistance(word, strings.ToLower(k))
		if len(word) > 2 && strings.HasPrefix(strings.ToLower(k), word) {
			d = min(d, 2)
		}
		if nearest == "" || d < least {
			nearest, least = k, d
		}
	}
	return nearest
}

// NearestName returns the server's name that typed is a few slips from, or a part of, with or without
// its namespace. It returns "" if there is none: a hint at an unrelated server gets that one removed.
func NearestName(typed string, names []string) (nearest string) {
	typed = strings.ToLower(Clip(typed, 256))
	length := len(path.Base(typed))
	slips := min(max(2, length/3), length-1)
	least := slips + 1
	for _, name := range names {
		known := strings.ToLower(name)
		if !strings.Contains(typed, "/") {
			known = path.Base(known)
		}
		d := levenshtein.ComputeDistance(typed, known)
		if length > 2 && strings.Contains(known, typed) {
			d = min(d, slips)
		}
		if d < least {
			nearest, least = name, d
		}
	}
	return nearest
}

// Count gives "1 server" or "3 servers".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ShellWord quotes s, where it needs it, for a POSIX command line that a user may paste.
func ShellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
