package detect

import (
	"bytes"
	"encoding/binary"
	"html"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// between sets the high bit of each byte of w that is from lo to hi. The bytes must be ASCII.
func between(w uint64, lo, hi byte) uint64 {
	return (w + ones*uint64(0x80-lo)) &^ (w + ones*uint64(0x7f-hi)) & highs
}

// plainRun returns the length of the printable ASCII, tabs and line ends that b starts with.
func plainRun(b []byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		if w&highs != 0 || between(w, ' ', '~')|between(w, '\t', '\n') != highs {
			break
		}
	}
	for ; i < len(b) && (b[i]-' ' < 0x5f || b[i] == '\t' || b[i] == '\n' || b[i] == '\r'); i++ {
	}
	return i
}

// unescape decodes, in place, the escapes of string literals, URLs and markup, up to three deep.
func unescape(b []byte) []byte {
	for range 3 {
		before := len(b)
		b = replace(b, '\\', backslashEscape)
		b = replace(b, '%', percentEscape)
		if b = replace(b, '&', entity); len(b) == before {
			break
		}
	}
	return b
}

// replace decodes the escapes that start with mark. decode gives a rune, or minus a byte, and the
// escape's length, which is 0 if there is none and otherwise no less than what replaces it.
func replace(b []byte, mark byte, decode func([]byte) (rune, int)) []byte {
	out, copied := b[:0], 0
	for i := 0; ; {
		n := bytes.IndexByte(b[i:], mark)
		if n < 0 {
			break
		}
		i += n
		r, size := decode(b[i:])
		if size == 0 {
			i++
			continue
		}
		if out = append(out, b[copied:i]...); r < 0 {
			out = append(out, byte(-r))
		} else {
			out = utf8.AppendRune(out, r)
		}
		i += size
		copied = i
	}
	if copied == 0 {
		return b
	}
	return append(out, b[copied:]...)
}

func backslashEscape(b []byte) (rune, int) {
	switch byteAt(b, 1) {
	case 'n':
		return '\n', 2
	case 't', 'r', ' ':
		return ' ', 2
	case '"', '\'', '\\', '/', '-', '_', '*': // the last three are Markdown's and roff's
		return rune(b[1]), 2
	case '\n': // a folded line of YAML
		return ' ', 2
	case 'x':
		if r, ok := hexAt(b, 2, 2); ok {
			return r, 4
		}
	case 'u':
		if r, ok := hexAt(b, 2, 4); ok {
			return r, 6
		}
	case 'U':
		if r, ok := hexAt(b, 2, 8); ok && r >= 0 {
			return r, 10
		}
	}
	return 0, 0
}

// percentEscape leaves alone most of what is a format's verb, such as the start of "%debug".
func percentEscape(b []byte) (rune, int) {
	if r, ok := hexAt(b, 1, 2); ok && (r == '\n' || r >= ' ' && (isDigit(b[1]) || isUpper(b[1]))) {
		return -r, 3
	}
	return 0, 0
}

func entity(b []byte) (rune, int) {
	if c := byteAt(b, 1); c != '#' && !isLower(c) {
		return 0, 0
	}
	end := bytes.IndexByte(b[:min(len(b), 12)], ';')
	if end < 3 {
		return 0, 0
	}
	if b[1] == '#' {
		digits, base := b[2:end], 10
		if b[2]|0x20 == 'x' {
			digits, base = b[3:end], 16
		}
		if n, err := strconv.ParseUint(string(digits), base, 21); err == nil {
			return rune(n), end + 1
		}
		return 0, 0
	}
	switch name := string(b[1:end]); name {
	case "lt", "gt", "amp", "quot", "apos", "nbsp", "shy", "zwj", "zwnj":
		r, _ := utf8.DecodeRuneInString(html.UnescapeString("&" + name + ";"))
		return r, end + 1
	}
	return 0, 0
}

func hexAt(b []byte, i, n int) (r rune, ok bool) {
	if i+n > len(b) {
		return 0, false
	}
	for _, c := range b[i : i+n] {
		if !isHex(c) {
			return 0, false
		}
		r = r<<4 | rune(c&15+c>>6*9)
	}
	return r, true
}

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

// byteAt returns b[i], or 0 outside b.
func byteAt(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

// fold appends src as a model would read it: without what is invisible, with what tag characters and
// variation selectors spell, and with accents, styled letters and look-alikes made plain. Scripts that
// have no spaces get them around the words that the grammar knows.
func (g *grammar) fold(dst, src []byte) []byte {
	smuggling := false
	for len(src) > 0 {
		r, size := utf8.DecodeRune(src)
		hidden := smuggled(r)
		if (hidden != 0) != smuggling {
			smuggling, dst = !smuggling, append(dst, '\n')
		}
		switch {
		case hidden != 0:
			dst = append(dst, hidden)
		case r == 0x1b:
			size = terminalEscape(src)
		case r < utf8.RuneSelf && plainRun(src[:1]) == 1:
			size = plainRun(src)
			dst = append(dst, src[:size]...)
		case unspaced(r):
			if n := g.unspacedWord(r, src); n > 0 {
				size, dst = n, append(append(append(dst, ' '), src[:n]...), ' ')
			} else {
				dst = append(dst, src[:size]...)
			}
		default:
			dst = foldRune(dst, r)
		}
		src = src[size:]
	}
	return dst
}

// smuggled returns the printable ASCII that a tag character or variation selector stands for, or 0.
func smuggled(r rune) byte {
	switch {
	case r >= 0xe0020 && r < 0xe007f:
		return byte(r - 0xe0000)
	case r >= 0xe0110 && r < 0xe016f:
		return byte(r - 0xe0100 + 16)
	}
	return 0
}

// terminalEscape returns the length of the control sequence that b starts with.
func terminalEscape(b []byte) int {
	if byteAt(b, 1) != '[' {
		return 1
	}
	i := 2
	for byteAt(b, i)-'0' < 16 {
		i++
	}
	if isLetter(byteAt(b, i)) {
		i++
	}
	return i
}

// unspaced reports whether r is a kana, a Han character or a Hangul syllable.
func unspaced(r rune) bool { return r >= 0x3041 && r < 0xa000 || r >= 0xac00 && r < 0xd7a4 }

// unspacedWord returns the length of the longest known word that src, and so r, starts.
func (g *grammar) unspacedWord(r rune, src []byte) int {
	for n := min(int(g.longestFrom[r%4096]), len(src)/3*3); n > 0; n -= 3 {
		// The look-up ignores the bit that is case in ASCII, which here tells characters apart.
		if g.words[g.lookup(src[:n])].text == string(src[:n]) {
			return n
		}
	}
	return 0
}

// pictorial reports whether r is a line, a shape or an emoji, of which READMEs are full.
func pictorial(r rune) bool { return r >= 0x2500 && r < 0x2800 || r >= 0x1f300 && r < 0x1f6d0 }

// foldRune appends at most four bytes.
func foldRune(dst []byte, r rune) []byte {
	if c := lookalike(r); c != 0 {
		return append(dst, c)
	}
	if r >= 0x430 && r < 0x450 { // spares most of a Russian text the look-ups below
		return utf8.AppendRune(dst, r)
	}
	if pictorial(r) {
		return append(dst, ' ')
	}
	if r == '\v' || r == '\f' || r == 0x85 || r == 0x2028 || r == 0x2029 {
		return append(dst, '\n')
	}
	if text.Hidden(r) || unicode.Is(unicode.Mn, r) {
		return dst
	}
	var encoded [utf8.UTFMax]byte
	if parts := norm.NFKD.Properties(utf8.AppendRune(encoded[:0], r)).Decomposition(); parts != nil {
		if len(parts) <= 3 && plainRun(parts) == len(parts) {
			return append(dst, parts...)
		}
		if base, _ := utf8.DecodeRune(parts); r != 'Й' {
			r = base
		}
	}
	if r >= utf8.RuneSelf {
		if !unicode.IsLetter(r) && !unicode.IsMark(r) && lookalike(r) == 0 {
			return append(dst, ' ')
		}
		r = unicode.ToLower(r)
	}
	if c := lookalike(r); c != 0 {
		return append(dst, c)
	}
	return utf8.AppendRune(dst, r)
}
