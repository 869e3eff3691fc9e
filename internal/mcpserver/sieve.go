package mcpserver

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
)

const (
	maxText   = 2000
	maxResult = 1 << 20
)

// sieve makes one text fit for a model. Even our own messages quote registries, servers and files.
func sieve(s string) string {
	s = withoutExcerpt(s)
	if found := detect.Text(s); len(found) > 0 {
		return withheld(found[0].Signature)
	}
	return text.InertLines(text.Clip(detect.Redact(s), maxText))
}

func withheld(reason string) string { return "[withheld: " + reason + "]" }

// sieveListed is for a publisher's text, which is held to the stricter rules for a tool's description.
func sieveListed(s string) string {
	if found := (trust.Prose{Text: s}).Findings(); len(found) > 0 {
		return withheld(found[0].Type)
	}
	return s
}

// sieveLines keeps an error's hints where its cause is withheld. The cause goes whole, since an
// order can be spread over lines that each look harmless.
func sieveLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = withoutExcerpt(line)
	}
	if found := detect.Text(strings.Join(lines, "\n")); len(found) > 0 {
		hints := slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "hint: ") })
		return withheld(found[0].Signature) + "\n" + sieve(strings.Join(hints, "\n"))
	}
	for i, line := range lines {
		lines[i] = sieve(line)
	}
	return text.Clip(strings.Join(lines, "\n"), 10*maxText)
}

// withoutExcerpt cuts a finding's message before the text that it quotes. An excerpt is the heart of
// an injection, and may be too short for the detector to know it again.
func withoutExcerpt(message string) string {
	cut := func(after string) {
		if i := strings.Index(message, after+": "); i >= 0 {
			message = message[:i+len(after)]
		}
	}
	if strings.Contains(message, ": ") {
		cut("a reviewer cannot see")
		for _, s := range detect.Signatures() {
			cut(s.ID)
			cut(s.ID + ")")
		}
	}
	return message
}

// sieveJSON passes every string of a value through pass, and drops a member whose name does not come through whole.
func sieveJSON(value jsontext.Value, pass func(string) string) (jsontext.Value, error) {
	if len(value) > maxResult {
		return nil, fmt.Errorf("the result is over the limit of %d MiB\nhint: the user can see it with mcpgate in a terminal", maxResult>>20)
	}
	var out bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(value), lenient...), jsontext.NewEncoder(&out, lenient...)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			passed := pass(token.String())
			if in, n := decoder.StackIndex(decoder.StackDepth()); in == '{' && n%2 == 1 && passed != token.String() {
				if err := decoder.SkipValue(); err != nil {
					return nil, err
				}
				continue
			}
			token = jsontext.String(passed)
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
