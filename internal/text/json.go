package text

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// EscapeJSON returns the same JSON with the hidden characters in its strings as \u escapes,
// so that a reviewer sees them and a terminal does not obey them.
func EscapeJSON(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		// Valid JSON has escaped the characters below the space already, except as layout.
		if r < ' ' || !Hidden(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
