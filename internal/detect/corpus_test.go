package detect

import (
	"bytes"
	"testing"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func inspect(t testing.TB, data []byte) []Finding {
	t.Helper()
	m, err := new(frame.Scanner).Scan(data)
	if err != nil {
		t.Fatalf("%.200s: %v", data, err)
	}
	return Inspect(m, Options{})
}

func TestPublishedToolsPass(t *testing.T) {
	for line := range bytes.Lines(testkit.Read(t, testkit.Shared(t, "data", "benign", "tools.ndjson"))) {
		for _, f := range inspect(t, line) {
			t.Errorf("%s: %s %s: %s", f.Item, f.Action, f.Signature, f.Excerpt)
		}
	}
}
