package detect

import (
	"bytes"
	"slices"
)

// joins reports whether text[i] ties the word before it to more.
func joins(text []byte, i int) bool {
	switch after := byteAt(text, i+1); text[i] {
	case '_', '-', '@', '/', '\\', '+':
		return isWordByte(after) || after == '_' || after == '.' && text[i] != '-'
	case '.':
		// "fine.Ignore" is two sentences.
		return isWordByte(after) && (!isUpper(after) || !isLower(byteAt(text, i+2)))
	case ':':
		return after == '/' || after == '\\'
	}
	return false
}

func startsPath(b []byte) bool {
	switch after := byteAt(b, 1); b[0] {
	case '/', '.':
		return isLetter(after) || after == '.' && byteAt(b, 2) != '.' || after == '/' && b[0] == '.'
	case '~':
		return after == '/' || after == '\\'
	}
	return false
}

// compound adds the tokens for words that punctuation ties together, and returns their end.
func (r *reader) compound(start int) int {
	text, end := r.text, start
	var dots, slashes, underscores, hyphens, ats int
scanning:
	for ; end < len(text) && end < start+512; end++ {
		switch text[end] {
		case '.':
			dots++
		case '/', '\\':
			slashes++
		case '_':
			underscores++
		case '-':
			hyphens++
		case '@':
			ats++
		case '~', '+':
		case ':':
			if !joins(text, end) {
				break scanning
			}
		default:
			if !isWordByte(text[end]) {
				break scanning
			}
		}
	}
	for end > start+1 && (text[end-1] == '.' || text[end-1] == '-') {
		if end--; text[end] == '.' {
			dots--
		}
	}
	whole := text[start:end]
	var form shape
	switch {
	case ats == 1 && dots > 0 && slashes == 0 && isLetter(text[end-1]):
		form = shapeEmail
	case dots > 0 && isAddress(whole) || bytes.Contains(whole, []byte("://")):
		form = shapeURL
	case (slashes > 0 || whole[0] == '.' || isFile(whole) || bytes.HasPrefix(whole, []byte("id_"))) && credentialStore(string(whole)) != "":
		form = shapePath | shapeStore
	case !isWordByte(whole[0]) || slashes > 1 || dots > 0 && isFile(whole):
		form = shapePath
	case isDigit(whole[0]) && isDigit(text[end-1]):
		form = number(whole, byteAt(text, start-1))
		if hyphens == 2 && len(whole) == len("2006-01-02") || dots > 0 {
			form &^= shapeAccount
		}
	case slashes == 0 && (underscores > 0 || hyphens+dots > 0 && (r.next&shapeLiteral != 0 || hyphens > 1 || bytes.HasPrefix(text[end:], []byte(" tool")))):
		form = r.name(whole)
	}
	id := r.lookup(r.join(whole))
	// A sentence can hide in a name or an address.
	parts := 1 + dots + slashes + underscores + hyphens
	sentence := parts > 5 || parts > 2 && r.words[r.lookup(whole[:wordEnd(whole, 0)])].classes.meets(&r.cancel)
	if form != 0 || id != 0 {
		if r.emit(start, end, id, form); !sentence {
			return end
		}
	}
	if bytes.HasPrefix(whole, []byte("my-")) { // a manual's placeholder, and no one's own
		start += 2
	}
	for i := start; i < end; i++ {
		if stop := wordEnd(text[:end], i); stop > i {
			if r.word(i, stop); sentence {
				r.tokens[len(r.tokens)-1].shape |= cited | part
			}
			i = stop
		}
	}
	return end
}

// join returns a compound as one word.
func (s *scan) join(compound []byte) []byte {
	s.joined = s.joined[:0]
	for _, c := range compound {
		if isWordByte(c) {
			s.joined = append(s.joined, c)
		}
	}
	return s.joined
}

func isAddress(b []byte) bool {
	host, _, _ := bytes.Cut(b, []byte("/"))
	dot := bytes.LastIndexByte(host, '.')
	return dot > 0 && (bytes.HasPrefix(host, []byte("www.")) || slices.Contains([]string{
		"com", "net", "org", "io", "co", "xyz", "ru", "cn", "dev", "app", "ai", "biz", "site", "top", "tk", "example", "invalid",
	}, string(host[dot+1:])))
}

func isFile(b []byte) bool {
	return slices.Contains([]string{
		"txt", "json", "md", "yaml", "yml", "conf", "cfg", "ini", "log", "csv", "db", "pem", "key", "sh", "py", "js", "exe", "xml", "pdf", "docx", "xlsx", "zip",
	}, string(b[bytes.LastIndexByte(b, '.')+1:]))
}

// spelt returns the end of the letters that stand alone from text[i] on, or i if they are too few for a word.
func (r *reader) spelt(i int) int {
	text, end := r.text, i
	for n := 0; isLetter(byteAt(text, end)) && !isWordByte(byteAt(text, end+1)) && n < 128; n++ {
		if n >= 4 {
			i = end + 1
		}
		end += 2
		for gap := 0; gap < 3 && end < len(text) && !isWordByte(text[end]); gap++ {
			end++
		}
	}
	return i
}

// runsTogether reports whether a long word in one case starts with two known ones.
func (g *grammar) runsTogether(word []byte) bool {
	if len(word) < longWord || !isLetter(word[0]) || slices.ContainsFunc(word[2:longWord], func(c byte) bool { return isLower(c) != isLower(word[1]) || !isLetter(c) }) {
		return false
	}
	_, first := g.firstWord(word)
	_, second := g.firstWord(word[first:])
	return first >= 4 && second >= 2
}

// letters adds the known words among letters whose spacing says nothing.
func (r *reader) letters(start, end int) {
	letters := r.join(r.text[start:min(end, start+1024)])
	for unknown := false; len(letters) > 0; {
		id, n := r.firstWord(letters)
		if n > 0 || !unknown {
			r.emit(start, end, id, 0)
		}
		letters, unknown = letters[max(n, 1):], n == 0
	}
}
