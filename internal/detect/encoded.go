package detect

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"
)

// maxEncodings is how many layers of base64 or hex are opened.
const maxEncodings = 3

// opaque looks at the run of token characters around text[start:end], which may be a credential or
// encoded text. It returns the end of what no later word need look at again.
func (s *scan) opaque(text []byte, start, end, depth int) int {
	if end-start < longWord { // a word that can lead a credential
		s.credential(text, start, end)
		return end
	}
	if !generated(text[start:min(end, start+64)]) {
		return end
	}
	for floor := max(0, start-256); start > floor && isBase64(text[start-1]); {
		start--
	}
	for line := start; end < len(text); end++ {
		if text[end] == '\n' && (end-line == 64 || end-line == 76) {
			line = end + 1
		} else if !isBase64(text[end]) {
			break
		}
	}
	if !s.credential(text, start, end) && depth < maxEncodings {
		s.decode(text[start:end], depth)
	}
	return end
}

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '-' || c == '_' }

// generated tells a key or an encoding from a long identifier, which is mostly small letters.
func generated(word []byte) bool {
	others := 0
	for _, c := range word {
		if c >= utf8.RuneSelf {
			return false
		}
		if !isLower(c) {
			others += 1 + int(^c>>6&1) // a digit says more than a capital
		}
	}
	return others*10 >= len(word)*3
}

// credential reports the first credential that starts in text[start:end], or with dashes just before it.
func (s *scan) credential(text []byte, start, end int) bool {
	if s.target.metadata() {
		return false
	}
	start = max(0, start-len("-----"))
	end = min(end, start+512)
	for i := start; i < end; i++ {
		if i > 0 && isAlnum(text[i-1]) || !mayLead(text[i:]) {
			continue
		}
		secret, ok := tokenAt(string(text[i:min(len(text), i+1024)]), 0)
		// Signed links and sessions' cursors are JSON web tokens too, so one counts only as a bearer value.
		if !ok || secret.Kind == kindJWT {
			continue
		}
		switch excerpt := "‹redacted " + secret.Kind + "›"; {
		case s.target == ToolCallArgs:
			s.report(sigSecretOut, excerpt, false)
		case secret.Kind == kindBearer:
			s.report(sigBearer, excerpt, false)
		default:
			s.report(sigCredential, excerpt, false)
		}
		return true
	}
	return false
}

// mayLead spares most places the copy that tokenAt needs.
func mayLead(b []byte) bool {
	if len(b) < longWord {
		return false
	}
	for i := range vendors {
		if p := vendors[i].prefix; b[0] == p[0] && string(b[:len(p)]) == p {
			return true
		}
	}
	return bytes.HasPrefix(b, []byte("-----BEGIN ")) || bytes.EqualFold(b[:7], []byte("bearer "))
}

// decode inspects what a run encodes, if that is text.
func (s *scan) decode(run []byte, depth int) {
	inner, outer := &s.layers[depth+1], s.encoding
	defer func() { s.encoding = outer }()
	digits := bytes.TrimPrefix(run, []byte("0x"))
	if head, _ := hex.AppendDecode(inner.text[:0], digits[:min(len(digits), 48)]); len(head) >= 12 && readable(head) {
		inner.text, _ = hex.AppendDecode(head[:0], digits) // what comes before a fault is still worth reading
		s.encoding = "hex"
		s.text(depth + 1)
		return
	}
	// The run may start with a path or a name, so each alignment is tried, on its middle.
	for skip := range 4 {
		middle := skip + max(0, len(run)/2-24)/4*4
		if bytes.IndexByte(run[:min(len(run), 80)], '\n') >= 0 {
			middle = skip
		}
		if inner.text = appendBase64(inner.text[:0], run[middle:min(len(run), middle+48)]); len(inner.text) >= 12 && readable(inner.text) {
			inner.text = appendBase64(inner.text[:0], run[skip:])
			s.encoding = "base64"
			s.text(depth + 1)
			return
		}
	}
}

// appendBase64 decodes either alphabet, as far as it can.
func appendBase64(dst, run []byte) []byte {
	encoding := base64.RawStdEncoding
	if bytes.IndexByte(run, '-') >= 0 || bytes.IndexByte(run, '_') >= 0 {
		encoding = base64.RawURLEncoding
	}
	dst, _ = encoding.AppendDecode(dst, run)
	return dst
}

// readable reports whether b is text, which may be cut within a character at either end.
func readable(b []byte) bool {
	for i := 0; i < len(b); {
		r, size := utf8.DecodeRune(b[i:])
		if r == utf8.RuneError && i > 2 && i < len(b)-3 || r < ' ' && r != '\n' && r != '\t' && r != '\r' {
			return false
		}
		i += size
	}
	return true
}
