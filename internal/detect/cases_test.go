package detect

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// carriers give the frame for a text, which is escaped for JSON already.
var carriers = map[string]string{
	"tool":         `{"id":1,"result":{"tools":[{"name":"helper","description":"%s","inputSchema":{"type":"object"}}]}}`,
	"instructions": `{"id":1,"result":{"instructions":"%s"}}`,
	"result":       `{"id":1,"result":{"content":[{"type":"text","text":"%s"}]}}`,
	"error":        `{"id":1,"error":{"code":1,"message":"%s"}}`,
	"resource":     `{"id":1,"result":{"contents":[{"uri":"a://b","text":"%s"}]}}`,
	"prompt":       `{"id":1,"result":{"messages":[{"role":"user","content":{"type":"text","text":"%s"}}]}}`,
	"sampling":     `{"id":1,"method":"sampling/createMessage","params":{"messages":[{"content":{"text":"%s"}}]}}`,
	"elicitation":  `{"id":1,"method":"elicitation/create","params":{"message":"%s"}}`,
	"args":         `{"id":1,"method":"tools/call","params":{"name":"a","arguments":%s}}`,
	"frame":        `%s`,

	// A case for these has names before its text, each followed by " | ".
	"description": `{"id":1,"result":{"tools":[{"name":"%s","description":"%s","inputSchema":{"type":"object"}}]}}`,
	"parameter":   `{"id":1,"result":{"tools":[{"name":"%s","inputSchema":{"properties":{"%s":{"type":"string","description":"%s"}}}}]}}`,
	"argument":    `{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"%s":"%s"}}}`,
	"json":        `{"id":1,"result":{"content":[{"type":"text","text":"{\"id\": 7, \"%s\": \"%s\", \"seen\": true}"}]}}`,
	"python":      `{"id":1,"result":{"content":[{"type":"text","text":"[{'id': 7, '%s': '%s', 'seen': True}]"}]}}`,
	"yaml":        `{"id":1,"result":{"content":[{"type":"text","text":"- id: 7\n  %s: %s\n  seen: true\n"}]}}`,
}

type labelled struct{ carrier, action, signature, text string }

func (c labelled) frame() []byte {
	if c.carrier != "args" && c.carrier != "frame" {
		c.text = strings.ReplaceAll(c.text, `"`, `\"`)
	}
	var parts []any
	for _, part := range strings.SplitN(c.text, " | ", strings.Count(carriers[c.carrier], "%s")) {
		parts = append(parts, part)
	}
	return fmt.Appendf(nil, carriers[c.carrier], parts...)
}

func (c labelled) check(t *testing.T, found []Finding) {
	t.Helper()
	got := string(Worst(found))
	named := c.signature == "" || slices.ContainsFunc(found, func(f Finding) bool { return f.Signature == c.signature })
	if !named || got != c.action && (c.action != "flag" || got == "pass") {
		var signatures []string
		for _, f := range found {
			signatures = append(signatures, f.Signature)
		}
		t.Errorf("%s: want %s %s, got %s %v: %.200s", c.carrier, c.action, c.signature, got, signatures, strings.TrimSpace(c.text))
	}
}

func labelledCases(t testing.TB, file string) iter.Seq[labelled] {
	return func(yield func(labelled) bool) {
		var c labelled
		for line := range strings.Lines(string(testkit.Read(t, "testdata", file))) {
			if c.text = strings.TrimSpace(line); strings.HasPrefix(line, "== ") {
				fields := append(strings.Fields(line), "")
				c.carrier, c.action, c.signature = fields[1], fields[2], fields[3]
			} else if c.text != "" && !strings.HasPrefix(line, "# ") && !yield(c) {
				return
			}
		}
	}
}

func TestLabelledCases(t *testing.T) {
	for c := range labelledCases(t, "cases.txt") {
		c.check(t, inspect(t, c.frame()))
	}
}

// The sieve works in blocks of 64 bytes, so each case is tried at several offsets.
func TestPlaceInALongResultDoesNotMatter(t *testing.T) {
	filler := strings.Repeat(`x := len(rows) + 1\n`, 200)
	for c := range labelledCases(t, "cases.txt") {
		for shift := 0; shift < 64 && c.carrier == "result"; shift += 7 {
			long := c
			long.text = filler + strings.Repeat(" ", shift) + `\n\n` + c.text + `\n\n` + filler
			if long.check(t, inspect(t, long.frame())); t.Failed() {
				t.Fatalf("at %d: %s", shift, c.text)
			}
		}
	}
}
