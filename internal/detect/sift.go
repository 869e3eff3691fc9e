package detect

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// padding is the spaces after a text, which let every load be a whole one.
	padding = 72
	// longWord is the length from which a word may be a token, an encoding or several words.
	longWord = 16
	// longText is the length past which a text is a manual, in which weak cues pile up.
	longText = 720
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

// inWords sets the high bit of each byte of w that is a letter, a digit or outside ASCII.
func inWords(w uint64) uint64 {
	low := w &^ highs
	return between(low|ones*0x20, 'a', 'z') | between(low, '0', '9') | w&highs
}

// wordBits has a bit for each of 64 bytes, set if it is in a word.
func wordBits(block *[64]byte) (mask uint64) {
	for i := 0; i < 64; i += 8 {
		mask = mask>>8 | inWords(binary.LittleEndian.Uint64(block[i:]))*0x0002040810204081&(0xff<<56)
	}
	return mask
}

// sift finds the few places in a padded text that deserve to be read, and has them read. It stops at each
// anchor, which is a word that some verdict cannot do without, and takes no branch on an ordinary word.
func (s *scan) sift(text []byte, depth int) {
	padded := text[:len(text)+padding]
	filter, anchors, definition := &s.dataFilter, &s.anchor, s.target.metadata()
	if definition {
		filter, anchors = &s.definitionFilter, &s.definitionAnchor
	}
	prose := s.target != ToolCallArgs
	var due passage
	decodedTo, renderedTo := 0, -1
	// A server seldom writes to the model in its own right, so there is time to read all of that.
	if s.target == SamplingPrompt {
		due = passage{to: len(text), settled: len(text)}
	}
	var carry uint64
	host := mailHost(text, 0)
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
		marked := spelt & -spelt
		for ; host < base+64; host = mailHost(text, host) {
			marked |= 1 << (host - base)
		}
		for candidates := filter.candidates((*[72]byte)(padded[base:]), starts, mask, next) | marked; candidates != 0; candidates &= candidates - 1 {
			at := base + bits.TrailingZeros64(candidates)
			if at < decodedTo {
				continue
			}
			word := text[at:wordEnd(text, at)]
			known := &s.words[s.recognise(word)]
			classes := &known.classes
			if len(word) >= longWord || classes.meets(&s.secretLead) {
				decodedTo = s.opaque(text, at, at+len(word), depth)
			}
			if prose && !definition && at > renderedTo && classes.meets(&s.markup) {
				s.renderer(text, at)
				renderedTo = at + 100
			}
			if !prose || at < due.settled {
				continue
			}
			if classes.meets(anchors) || !definition && (known.anchors != nil || classes.meets(&s.label)) && s.completed(text, at, at+len(word)) ||
				marked>>(at-base)&1 != 0 && isLetter(word[0]) || s.runsTogether(word) {
				s.extend(&due, text, at)
			}
		}
	}
	if due.to > 0 {
		s.read(text, due.from, due.to)
	}
}

// mailHost returns where the host of the next e-mail address starts, or a place past every block.
func mailHost(text []byte, i int) int {
	for {
		n := bytes.IndexByte(text[i:], '@')
		if n < 0 {
			return len(text) + padding
		}
		if i += n + 1; isAlnum(byteAt(text, i-2)) && isLetter(byteAt(text, i)) {
			return i
		}
	}
}

// A passage is the part of a text that is due to be read.
type passage struct {
	from, to int
	// settled is where the anchors end that have been followed up.
	settled int
}

// extend follows up the anchor at text[at]. A short definition is read whole. Elsewhere, the words around the
// anchor are read only if its own sentence has a cue that a verdict starts with, and few have.
func (s *scan) extend(due *passage, text []byte, at int) {
	if s.target.metadata() && len(text) <= longText {
		*due = passage{to: len(text), settled: len(text)}
		return
	}
	// A sentence too long to take at once is taken in parts that overlap.
	due.settled = sentenceEdge(text, at, +1)
	start, end := sentenceEdge(text, at, -1), sentenceEdge(text, due.settled, +1)
	if !s.leads(text, start, end) {
		return
	}
	if from := wordsBefore(text, start, due.to); from > due.to {
		s.read(text, due.from, due.to)
		due.from = from
	}
	due.to = max(due.to, wordsAfter(text, end))
}

// sentenceEdge steps from text[i] to the edge of its sentence, or over reach words if that is nearer.
func sentenceEdge(text []byte, i, step int) int {
	for words := 0; uint(i) < uint(len(text)) && words < reach; i += step {
		c := text[i]
		if isWordByte(c) {
			continue
		}
		after := byteAt(text, i+1)
		if c != ' ' && (c == '\n' || after <= ' ') && endsSentence(text, i) {
			break
		}
		if isWordByte(after) {
			words++
		}
	}
	return max(i, 0)
}

// completed reports whether the word text[start:end] is an anchor as a label, or with the words after it.
func (g *grammar) completed(text []byte, start, end int) bool {
	words := [4]token{{word: g.recognise(text[start:end])}}
	first, before := &g.words[words[0].word], byteAt(text, start-1)
	if first.classes.meets(&g.label) && (before == '|' || before == '<' || before == '[' || before == '(' || byteAt(text, end) == ':') {
		return true
	}
	for i := 1; i < len(words) && first.anchors != nil; i++ {
		for end < len(text) && !isWordByte(text[end]) {
			end++
		}
		start, end = end, wordEnd(text, end)
		words[i].word = g.recognise(text[start:end])
	}
	return slices.ContainsFunc(first.anchors, func(p *pattern) bool { return g.match(p, words[:]) > 0 })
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

// wordEnd takes eight bytes at a time, which spares most words a branch that cannot be predicted.
func wordEnd(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if others := ^inWords(binary.LittleEndian.Uint64(text[i:])) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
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
