package frame

import (
	"bytes"
	"iter"
)

// Members yields each key of an object, unquoted, with its raw value. It yields nothing for other values.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		i := skipSpace(object, 0)
		for opener := byte('{'); at(object, i) == opener; opener = ',' {
			if i = skipSpace(object, i+1); at(object, i) != '"' {
				return
			}
			keyEnd := stringEnd(object, i)
			start := skipSpace(object, skipSpace(object, keyEnd)+1)
			end := skipValue(object, start)
			if end == start || !yield(Unquote(object[i:keyEnd]), object[start:end]) {
				return
			}
			i = skipSpace(object, end)
		}
	}
}

// Elements yields each index of an array with its raw element. It yields nothing for other values.
func Elements(array []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		i := skipSpace(array, 0)
		for n, opener := 0, byte('['); at(array, i) == opener; n, opener = n+1, ',' {
			start := skipSpace(array, i+1)
			end := skipValue(array, start)
			if end == start || !yield(n, array[start:end]) {
				return
			}
			i = skipSpace(array, end)
		}
	}
}

// Get returns the raw value at a path of keys, or nil.
func Get(value []byte, path ...string) []byte {
	for _, name := range path {
		var found []byte
		for key, member := range Members(value) {
			if string(key) == name {
				found = member
				break
			}
		}
		value = found
	}
	return value
}

// Strings yields every string within a value, at any depth and with its quotes, and whether it is a key.
func Strings(value []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for i := 0; i < len(value); i++ {
			if value[i] != '"' {
				continue
			}
			end := stringEnd(value, i)
			if end > len(value) || !yield(value[i:end], at(value, skipSpace(value, end)) == ':') {
				return
			}
			i = end - 1
		}
	}
}

// Offset returns where part starts in whole. Every raw value that this package gives is such a part.
func Offset(whole, part []byte) int { return cap(whole) - cap(part) }

// skipValue returns the end of the value at data[i], or i if there is none or it is cut short.
func skipValue(data []byte, i int) int {
	if i >= len(data) {
		return i
	}
	if c := data[i]; c != '"' && c != '{' && c != '[' {
		return i + max(0, bytes.IndexAny(data[i:], ",]} \t\r\n"))
	}
	depth := 0
	for j := i; j < len(data); {
		switch data[j] {
		case '"':
			j = stringEnd(data, j) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if j++; depth == 0 && j <= len(data) {
			return j
		}
	}
	return i
}
