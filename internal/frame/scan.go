package frame

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"unicode"
	"unicode/utf8"
)

// value checks the value that starts at data[i], and returns its end.
func (s *Scanner) value(i, depth int, p place) (int, error) {
	switch c := at(s.data, i); c {
	case '"':
		end, _, err := checkString(s.data, i)
		return end, err
	case '{', '[':
		if depth == MaxDepth {
			return 0, ErrTooDeep
		}
		if c == '{' {
			return s.object(i, depth+1, p)
		}
		return s.array(i, depth+1, p.element())
	case 't':
		return literal(s.data, i, "true")
	case 'f':
		return literal(s.data, i, "false")
	case 'n':
		return literal(s.data, i, "null")
	}
	return number(s.data, i)
}

func (s *Scanner) array(i, depth int, p place) (int, error) {
	data := s.data
	if i = skipSpace(data, i+1); at(data, i) == ']' {
		return i + 1, nil
	}
	for {
		end, err := s.value(i, depth, p)
		if err != nil {
			return 0, err
		}
		switch i = skipSpace(data, end); at(data, i) {
		case ']':
			return i + 1, nil
		case ',':
			i = skipSpace(data, i+1)
		default:
			return 0, syntaxAt(i)
		}
	}
}

func (s *Scanner) object(i, depth int, p place) (int, error) {
	data, first := s.data, len(s.keys)
	if i = skipSpace(data, i+1); at(data, i) == '}' {
		return i + 1, nil
	}
	for {
		if at(data, i) != '"' {
			return 0, syntaxAt(i)
		}
		keyEnd, plain, err := checkString(data, i)
		if err != nil {
			return 0, err
		}
		quoted, key := data[i:keyEnd], data[i+1:keyEnd-1]
		if !plain {
			s.name = AppendText(s.name[:0], quoted)
			key = s.name
		}
		s.keys = append(s.keys, s.hash(key, p))
		inner, ok := p.member(key)
		if !ok {
			return 0, fmt.Errorf("%w: the key at byte %d differs from one of the protocol's only in case", ErrAmbiguous, i)
		}
		if i = skipSpace(data, keyEnd); at(data, i) != ':' {
			return 0, syntaxAt(i)
		}
		i = skipSpace(data, i+1)
		end, err := s.value(i, depth, inner)
		if err == nil && p == inEnvelope {
			err = s.keep(Unquote(quoted), data[i:end])
		}
		if err != nil {
			return 0, err
		}
		switch i = skipSpace(data, end); at(data, i) {
		case '}':
			if repeats(s.keys[first:]) {
				return 0, fmt.Errorf("%w: the object that ends at byte %d has a key twice", ErrAmbiguous, i)
			}
			s.keys = s.keys[:first]
			return i + 1, nil
		case ',':
			i = skipSpace(data, i+1)
		default:
			return 0, syntaxAt(i)
		}
	}
}

// A seed of this process's own keeps a sender from choosing keys that collide.
var seed = maphash.MakeSeed()

func (s *Scanner) hash(key []byte, p place) uint64 {
	if p == inArguments {
		s.foldName = s.foldName[:0]
		for _, r := range string(key) {
			s.foldName = utf8.AppendRune(s.foldName, unicode.ToLower(unicode.ToUpper(r)))
		}
		key = s.foldName
	}
	return maphash.Bytes(seed, key)
}

func repeats(hashes []uint64) bool {
	if len(hashes) > 16 {
		slices.Sort(hashes)
		return len(slices.Compact(hashes)) < len(hashes)
	}
	for i, h := range hashes {
		if slices.Contains(hashes[:i], h) {
			return true
		}
	}
	return false
}

func literal(data []byte, i int, word string) (int, error) {
	if !bytes.HasPrefix(data[i:], []byte(word)) {
		return 0, syntaxAt(i)
	}
	return i + len(word), nil
}

func number(data []byte, i int) (int, error) {
	ok := true
	digits := func() {
		ok = ok && at(data, i)-'0' < 10
		for at(data, i)-'0' < 10 {
			i++
		}
	}
	if at(data, i) == '-' {
		i++
	}
	if at(data, i) == '0' {
		i++
	} else {
		digits()
	}
	if at(data, i) == '.' {
		i++
		digits()
	}
	if at(data, i)|0x20 == 'e' {
		if i++; at(data, i) == '+' || at(data, i) == '-' {
			i++
		}
		digits()
	}
	if !ok {
		return 0, syntaxAt(i)
	}
	return i, nil
}

// at returns data[i], or past the end a byte that JSON has no use for.
func at(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}
