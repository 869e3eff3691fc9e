package testkit

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// Refused reports whether a parser refused data. If so it must have given a cause, a next step, and
// a line that the data has.
func Refused(t testing.TB, data []byte, err error) bool {
	t.Helper()
	if err == nil {
		return false
	}
	fault, ok := errors.AsType[*finding.InputError](err)
	if !ok || fault.Cause == "" || fault.Hint == "" {
		t.Fatalf("no cause and hint in: %v", err)
	}
	lines := 1
	for _, r := range string(text.LF(data)) {
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) { // YAML ends a line at each
			lines++
		}
	}
	if fault.Span.Line > lines {
		t.Fatalf("the line is past the end: %v", err)
	}
	return true
}
