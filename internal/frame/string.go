package frame

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// equal sets the high bit of the first byte of w that is c. Bits after that one mean nothing.
func equal(w uint64, c byte) uint64 {
	w ^= ones * uint64(c)
	return (w - ones) &^ w & highs
}

// checkString returns the end of the string at data[i], and whether it is ASCII with no escape.
func checkString(data []byte, i int) (end int, plain bool, err error) {
	j := i + 1
	for ; j+8 <= len(data); j += 8 {
		w := binary.LittleEndian.Uint64(data[j:])
		if special := equal(w, '"') | equal(w, '\\') | (w-ones*' '|w)&highs; special != 0 {
			if j += bits.TrailingZeros64(special) / 8; data[j] == '"' {
				return j + 1, true, nil
			}
			break
		}
	}
	end = stringEnd(data, i)
	switch {
	case end > len(data) || !validEscapes(data[j:end-1]):
		return 0, false, syntaxAt(i)
	case !utf8.Valid(data[j : end-1]):
		return 0, false, fmt.Errorf("%w: the string at byte %d is not UTF-8", ErrAmbiguous, i)
	}
	return end, false, nil
}

// stringEnd returns the end of the string at data[i], which is past len(data) if it has none.
func stringEnd(data []byte, i int) int {
	// Most strings are short keys, for which a call to IndexByte costs more than the search.
	for j := i + 1; j < i+17 && j+8 <= len(data); j += 8 {
		if quotes := equal(binary.LittleEndian.Uint64(data[j:]), '"'); quotes != 0 {
			if j += bits.TrailingZeros64(quotes) / 8; data[j-1] != '\\' {
				return j + 1
			}
			break
		}
	}
	for {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return len(data) + 1
		}
		i += n + 1
		k := i - 1
		for data[k] == '\\' {
			k--
		}
		if (i-k)%2 == 1 {
			return i + 1
		}
	}
}

// The states of the automaton that checks escapes. Each is the offset of its six bits in a row.
const (
	failed = iota * 6
	inText
	afterBackslash
	needs4Digits
	needs3Digits
	needs2Digits
	needs1Digit
)

// rows holds, for each byte, the next state of every state. A step is then one shift and no branch,
// which matters because source code has an escape every dozen bytes, at places no processor predicts.
var rows = sync.OnceValue(func() *[256]uint64 {
	var rows [256]uint64
	for c := ' '; c < 256; c++ {
		rows[c] = inText << inText
	}
	rows['\\'] = afterBackslash << inText
	rows['u'] |= needs4Digits << afterBackslash
	for _, c := range `"\/bfnrt` {
		rows[c] |= inText << afterBackslash
	}
	for _, c := range "0123456789abcdefABCDEF" {
		rows[c] |= needs3Digits<<needs4Digits | needs2Digits<<needs3Digits | needs1Digit<<needs2Digits | inText<<needs1Digit
	}
	return &rows
})

func validEscapes(text []byte) bool {
	next, state := rows(), uint64(inText)
	for ; len(text) >= 8; text = text[8:] {
		state = next[text[0]] >> (state & 63)
		state = next[text[1]] >> (state & 63)
		state = next[text[2]] >> (state & 63)
		state = next[text[3]] >> (state & 63)
		state = next[text[4]] >> (state & 63)
		state = next[text[5]] >> (state & 63)
		state = next[text[6]] >> (state & 63)
		state = next[text[7]] >> (state & 63)
	}
	for _, c := range text {
		state = next[c] >> (state & 63)
	}
	return state&63 == inText
}

// Text returns the text of a JSON string, and "" for any other value.
func Text(value []byte) string { return string(Unquote(value)) }

// Unquote is [Text] as bytes, which are value's own unless it has an escape. It is nil for other values.
func Unquote(value []byte) []byte {
	switch {
	case len(value) < 2 || value[0] != '"':
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	return AppendText(nil, value)
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendText appends the text of a JSON string, given with its quotes, to dst.
func AppendText(dst, quoted []byte) []byte {
	src, i, n := quoted[1:len(quoted)-1], 0, len(dst)
	dst = slices.Grow(dst, len(src))[:n+len(src)]
	for i < len(src) {
		if i+2*block <= len(src) {
			read, written := unescapeBlock((*[2 * block]byte)(dst[n:]), (*[2 * block]byte)(src[i:]))
			if i, n = i+read, n+written; read >= block {
				continue
			}
		}
		switch c := at(src, i+1); {
		case src[i] != '\\':
			plain := bytes.IndexByte(src[i:], '\\')
			if plain < 0 {
				plain = len(src) - i
			}
			i, n = i+plain, n+copy(dst[n:], src[i:i+plain])
		case c != 'u' || i+6 > len(src):
			dst[n] = unescaped[c]
			i, n = i+2, n+1
		default:
			r, size := escapedRune(src[i:])
			i, n = i+size, n+utf8.EncodeRune(dst[n:], r)
		}
	}
	return dst[:n]
}

const block = 64

// unescapeBlock reads one block, or up to a \u. Its escapes are all found first, so that no search waits
// for the copy before it. Each copy takes a whole block, and the next one overwrites what was too much.
func unescapeBlock(dst, src *[2 * block]byte) (i, n int) {
	for marks := backslashes(src); i < block; {
		from, to := src[i&(block-1):][:block], dst[n&(block-1):][:block]
		*(*[16]byte)(to) = *(*[16]byte)(from)
		*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
		*(*[16]byte)(to[32:]) = *(*[16]byte)(from[32:])
		*(*[16]byte)(to[48:]) = *(*[16]byte)(from[48:])
		next := bits.TrailingZeros64(marks)
		if i, n = next, n+next-i; marks == 0 || src[i+1] == 'u' {
			break
		}
		dst[n&(block-1)] = unescaped[src[i+1]]
		i, n, marks = i+2, n+1, marks&^(3<<(i&63))
	}
	return i, n
}

// backslashes returns a bit for each byte of b's first block that is one.
func backslashes(b *[2 * block]byte) uint64 {
	word := func(i int) uint64 {
		w := binary.LittleEndian.Uint64(b[i:]) ^ ones*'\\'
		return (^(w&^highs + (highs - ones) | w) & highs) * 0x0002040810204081 >> 56 << i
	}
	return word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
}

// escapedRune reads the \u escape that src starts with, or the pair of them.
func escapedRune(src []byte) (r rune, size int) {
	if r = hex4(src[2:]); utf16.IsSurrogate(r) && len(src) >= 12 && src[6] == '\\' && src[7] == 'u' {
		if pair := utf16.DecodeRune(r, hex4(src[8:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func hex4(digits []byte) (r rune) {
	for _, c := range digits[:4] {
		r = r<<4 | rune(c&15+c>>6*9)&15
	}
	return r
}
