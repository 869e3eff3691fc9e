package detect

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A classSet has a bit for each class of words.
type classSet [2]uint64

func (a *classSet) meets(b *classSet) bool { return a[0]&b[0]|a[1]&b[1] != 0 }
func (a *classSet) add(b classSet)         { a[0], a[1] = a[0]|b[0], a[1]|b[1] }

// A wordID is a place in [lexicon.words]. 0 is every word that the grammar does not know.
type wordID uint16

type wordInfo struct {
	text    string
	classes classSet
	marks   markSet
	// starts are the patterns that can start with this word.
	starts starts
	// anchors are the patterns that make an anchor of it, with the words after it.
	anchors []*pattern
}

// A lexicon finds known words, in any case, by their hashes. A collision would only mistake one
// word for another, which a sender can do by writing it.
type lexicon struct {
	words                        []wordInfo
	keys                         [1 << 14]uint32
	ids                          [1 << 14]wordID
	dataFilter, definitionFilter filter
	// longestFrom gives the bytes of the longest word that starts with an unspaced character.
	longestFrom [4096]uint8
}

// head returns the first eight bytes of a word, and anything after a shorter one.
func head(word []byte) uint64 {
	if cap(word) >= 8 {
		return binary.LittleEndian.Uint64(word[:8])
	}
	var padded [8]byte
	copy(padded[:], word)
	return binary.LittleEndian.Uint64(padded[:])
}

func (l *lexicon) slot(word []byte) (slot uint64, key uint32) {
	n := len(word)
	h := (head(word) | ones*0x20) & firstBytes[min(n, 8)]
	if n > 8 {
		h += (binary.LittleEndian.Uint64(word[n-8:])|ones*0x20)*0xff51afd7ed558ccd + uint64(n)
	}
	h = (h ^ h>>29) * 0x9e3779b97f4a7c15
	slot, key = h>>50, uint32(h>>18)|1
	for l.keys[slot] != key && l.keys[slot] != 0 {
		slot = (slot + 1) % uint64(len(l.keys))
	}
	return slot, key
}

func (l *lexicon) lookup(word []byte) wordID {
	slot, _ := l.slot(word)
	return l.ids[slot]
}

// recognise is lookup that also reads digits as the letters they resemble.
func (l *lexicon) recognise(word []byte) wordID {
	id := l.lookup(word)
	if id != 0 || len(word) < 4 || len(word) >= longWord || head(word)|^firstBytes[min(len(word), 8)]|^uint64(ones*0x40) == all {
		return id
	}
	var plain [longWord]byte
	for i, c := range word {
		if plain[i] = c; isDigit(c) {
			plain[i] = "oizeasgtbg"[c-'0']
		}
	}
	return l.lookup(plain[:len(word)])
}

// define returns the id of a word, which it adds if need be.
func (l *lexicon) define(word []byte) wordID {
	slot, key := l.slot(word)
	if l.ids[slot] == 0 {
		l.keys[slot], l.ids[slot] = key, wordID(len(l.words))
		l.words = append(l.words, wordInfo{text: string(word)})
		if r, _ := utf8.DecodeRune(word); unspaced(r) {
			l.longestFrom[r%4096] = max(l.longestFrom[r%4096], uint8(len(word)))
		}
	}
	return l.ids[slot]
}

// watch makes sift stop at a word in any text.
func (l *lexicon) watch(word []byte) {
	l.dataFilter.add(word)
	l.definitionFilter.add(word)
}

// misspell makes the words that are one slip from a word stand for it, unless they are known already.
func (l *lexicon) misspell(id wordID, watched bool) {
	word := []byte(l.words[id].text)
	variant := make([]byte, 0, 32)
	add := func(before []byte, middle string, after []byte) {
		variant = append(append(append(variant[:0], before...), middle...), after...)
		if slot, key := l.slot(variant); l.ids[slot] == 0 {
			l.keys[slot], l.ids[slot] = key, id
			if watched {
				l.watch(variant)
			}
		}
	}
	for i, c := range word {
		before, after := word[:i], word[i+1:]
		add(before, "", after)
		add(word[:i+1], string(rune(c)), after)
		if len(after) > 0 {
			add(before, string([]byte{after[0], c}), after[1:])
		}
		// The last letter carries grammar: "ignored" is no slip for "ignores".
		for _, other := range "abcdefghijklmnopqrstuvwxyz" {
			if len(after) > 0 && (len(word) >= 8 || slices.Contains([]rune("aeiouyl"), other)) {
				add(before, string(other), after)
			}
		}
	}
	if watched {
		l.watchDigits(word, 0)
	}
}

// watchDigits watches every way to write digits for the letters from word[i] on.
func (l *lexicon) watchDigits(word []byte, i int) {
	if i == min(len(word), 8) {
		l.watch(word)
		return
	}
	l.watchDigits(word, i+1)
	if digit := slices.Index([]byte("oi_eas_t"), word[i]); digit >= 0 {
		letter := word[i]
		word[i] = '0' + byte(digit)
		l.watchDigits(word, i+1)
		word[i] = letter
	}
}

// firstWord returns the longest word, spelt rightly, that letters start with, and its length.
func (l *lexicon) firstWord(letters []byte) (wordID, int) {
	for n := min(len(letters), longWord); n >= 2; n-- {
		if id := l.lookup(letters[:n]); len(l.words[id].text) == n {
			return id, n
		}
	}
	return 0, 0
}
