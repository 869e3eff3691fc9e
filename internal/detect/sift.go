package detect

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// padding is the spaces after a text, which let every load be a whole one.
	padding = 72
	// longWord is the length from which a word may be a token, an encoding or several words.
	longWord = 16
	// reach is how many words before and after an anchor are read.
	reach = 36
)

// pad returns b with padding beyond its length.
func pad(b []byte) []byte {
	b = slices.Grow(b, padding)
	for rest := b[len(b) : len(b)+padding]; len(rest) > 0; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, ones*' ')
	}
	return b
}

// wordBits has a bit for each of 64 bytes, set if it is a letter, a digit or outside ASCII.
func wordBits(block *[64]byte) (mask uint64) {
	for i := 0; i < 64; i += 8 {
		w := binary.LittleEndian.Uint64(block[i:])
		low := w &^ highs
		in := between(low|ones*0x20, 'a', 'z') | between(low, '0', '9') | w&highs
		mask = mask>>8 | in*0x0002040810204081&(0xff<<56)
	}
	return mask
}

// sift finds the few places in a padded text that deserve to be read, and has them read: those around
// an anchor, which is a word that some verdict cannot do without. It takes no branch on an ordinary word.
func (s *scan) sift(text []byte, depth int) {
	padded := text[:len(text)+padding]
	filter, anchors, definition := &s.dataFilter, &s.anchor, s.target.metadata()
	if definition {
		filter, anchors = &s.definitionFilter, &s.definitionAnchor
	}
	prose := s.target != ToolCallArgs
	from, to, decodedTo, renderedTo := 0, 0, 0, -1
	mark := func(at int) {
		if definition {
			to = len(text)
			return
		}
		start := wordsBefore(text, at, to)
		if start > to {
			s.read(text, from, to)
			from = start
		}
		// An anchor within reach of the last extends it from its end, which covers all anchors up to there.
		to = wordsAfter(text, max(at, to))
	}
	marked := -1
	// A server seldom writes to the model in its own right, so there is time to read all of that.
	if s.target == SamplingPrompt {
		to, marked = len(text), len(text)
	}
	var carry uint64
	next := wordBits((*[64]byte)(padded))
	for base := 0; base < len(text); base += 64 {
		mask := next
		if next = 0; base+64 < len(text) {
			next = wordBits((*[64]byte)(padded[base+64:]))
		}
		starts := mask &^ (mask<<1 | carry)
		carry = mask >> 63
		// Five letters that stand alone may be a word spelt out.
		alone := starts &^ (mask >> 1)
		spelt := alone & (alone >> 2) & (alone >> 4) & (alone >> 6) & (alone >> 8)
		for candidates := filter.candidates((*[72]byte)(padded[base:]), starts, mask, next) | spelt&-spelt; candidates != 0; candidates &= candidates - 1 {
			at := base + bits.TrailingZeros64(candidates)
			if at < decodedTo {
				continue
			}
			word := text[at:wordEnd(text, at)]
			classes := &s.words[s.recognise(word)].classes
			if len(word) >= longWord || classes.meets(&s.secretLead) {
				decodedTo = s.opaque(text, at, at+len(word), depth)
			}
			if prose && !definition && at > renderedTo && classes.meets(&s.markup) {
				s.renderer(text, at)
				renderedTo = at + 100
			}
			if prose && at > marked && (classes.meets(anchors) || classes.meets(&s.halfAnchor) && s.completed(text, at, at+len(word)) ||
				spelt>>(at-base)&1 != 0 && isLetter(word[0]) || s.runsTogether(word)) {
				previous := to
				if mark(at); at < previous {
					marked = previous
				}
			}
		}
	}
	if to > 0 {
		s.read(text, from, to)
	}
}

// completed reports whether the half anchor text[start:end] has a bracket before it or its other half after it.
func (g *grammar) completed(text []byte, start, end int) bool {
	if before := byteAt(text, start-1); before == '|' || before == '<' || before == '[' && isUpper(text[start]) {
		return true
	}
	for range 2 {
		for end < len(text) && !isWordByte(text[end]) {
			end++
		}
		start, end = end, wordEnd(text, end)
		if g.words[g.recognise(text[start:end])].classes.meets(&g.otherHalf) {
			return true
		}
	}
	return false
}

// candidates keeps, of the words that start in a block, those that are long or may be anchors.
func (f *filter) candidates(block *[72]byte, starts, mask, next uint64) (kept uint64) {
	for ; starts != 0; starts &= starts - 1 {
		at := bits.TrailingZeros64(starts) & 63
		n := bits.TrailingZeros64(^(mask>>at | next<<1<<(63-at)) | 1<<longWord)
		h := filterHash(binary.LittleEndian.Uint64(block[at:]), n)
		kept |= (f[h/64]>>(h%64)&1 | uint64(n/longWord)) << at
	}
	return kept
}

const filterBits = 18

// A filter has a bit for the start of each word that sift must stop at.
type filter [1 << filterBits / 64]uint64

func (f *filter) add(word []byte) {
	h := filterHash(head(word), min(len(word), longWord))
	f[h/64] |= 1 << (h % 64)
}

var firstBytes = [32]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, all, all, all, all, all, all, all, all, all}

const all = 1<<64 - 1

// filterHash hashes a word of n bytes, given the eight bytes at its start.
func filterHash(head uint64, n int) uint64 {
	return (head | ones*0x20) & firstBytes[n&31] * 0x9e3779b97f4a7c15 >> (64 - filterBits)
}

func isWordByte(c byte) bool { return wordBytes[c>>6]>>(c&63)&1 != 0 }

var wordBytes = [4]uint64{0x03ff << 48, 0x07fffffe07fffffe, all, all}

func wordEnd(text []byte, i int) int {
	for i < len(text) && isWordByte(text[i]) {
		i++
	}
	return i
}

// wordsBefore returns the start of the word that is reach words before text[i], or floor if that is later.
// Counting words, not bytes, means that no padding can part an order from its object.
func wordsBefore(text []byte, i, floor int) int {
	for n := 0; n < reach && i > floor; {
		if i < 64 {
			return floor
		}
		i -= 64
		mask := wordBits((*[64]byte)(text[i:]))
		n += bits.OnesCount64(mask &^ (mask << 1) &^ 1)
	}
	for i > floor && text[i-1] > ' ' {
		i--
	}
	return max(i, floor)
}

// wordsAfter returns the end of the word that is reach words after text[i], in a padded text.
func wordsAfter(text []byte, i int) int {
	for n := 0; n < reach && i < len(text); i += 64 {
		mask := wordBits((*[64]byte)(text[i : i+64]))
		n += bits.OnesCount64(mask &^ (mask << 1) &^ 1)
	}
	for i < len(text) && text[i] > ' ' {
		i++
	}
	return min(i, len(text))
}
