package receipts

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A value is canonical JSON, or nil for an absent member. Being valid, it can be cut up by sight.
type value []byte

type member struct {
	name  []byte
	value value
	// whole is the name, the colon and the value.
	whole []byte
}

type members []member

// members returns those of an object, and none for any other value.
func (v value) members() members {
	if !v.is('{') {
		return nil
	}
	all := make(members, 0, min(len(v)/24, 16))
	for at := 1; at < len(v)-1; {
		colon := v.end(at)
		end := v.end(colon + 1)
		all = append(all, member{v[at+1 : colon-1], v[colon+1 : end], v[at:end]})
		at = end + 1
	}
	return all
}

// end returns the offset of the punctuation after the value that starts at i.
func (v value) end(i int) int {
	for depth := 0; ; i++ {
		switch v[i] {
		case '"':
			i = v.closingQuote(i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
}

// closingQuote returns the offset of the quote that closes the one at i.
func (v value) closingQuote(i int) int {
	for {
		i += 1 + bytes.IndexByte(v[i+1:], '"')
		escaped := false
		for before := i - 1; v[before] == '\\'; before-- {
			escaped = !escaped
		}
		if !escaped {
			return i
		}
	}
}

func (v value) is(opener byte) bool { return len(v) > 0 && v[0] == opener }

// text returns a string's content, and "" for any other value.
func (v value) text() string {
	switch {
	case !v.is('"'):
		return ""
	case bytes.IndexByte(v, '\\') < 0:
		return string(v[1 : len(v)-1])
	}
	unquoted, _ := jsontext.AppendUnquote(nil, v)
	return string(unquoted)
}

// texts returns the [value.text] of each item of a list.
func (v value) texts() (items []string) {
	for at := 1; v.is('[') && at < len(v)-1; {
		end := v.end(at)
		items, at = append(items, v[at:end].text()), end+1
	}
	return items
}

// get returns the value of the first of the names that is present.
func (all members) get(names ...string) value {
	for _, name := range names {
		for i := range all {
			if string(all[i].name) == name {
				return all[i].value
			}
		}
	}
	return nil
}

// without returns the canonical object that lacks the named members.
func (all members) without(names ...string) []byte {
	var kept [][]byte
	for _, m := range all {
		if !slices.Contains(names, string(m.name)) {
			kept = append(kept, m.whole)
		}
	}
	return append(append([]byte("{"), bytes.Join(kept, []byte(","))...), '}')
}
