package policy

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func TestLabelledCases(t *testing.T) {
	for line := range bytes.Lines(testkit.Read(t, testkit.Shared(t, "data", "policy", "cases.jsonl"))) {
		var c struct {
			Policy  string                    `json:"policy"`
			Tool    string                    `json:"tool"`
			Input   jsontext.Value            `json:"input"`
			Context map[string]jsontext.Value `json:"context"`
			Expect  Effect                    `json:"expect"`
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		context := map[string]lock.Attribute{}
		for name, raw := range c.Context {
			context[name] = lock.Attribute(raw)
		}
		sources, err := ReadPath(testkit.Shared(t, "data", "policy", c.Policy))
		if err != nil {
			t.Fatal(err)
		}
		p, err := Compile(sources, context)
		if err != nil {
			t.Fatal(err)
		}
		if d := p.Decide(Call{Tool: c.Tool, Input: c.Input, Root: "/repo", Disk: NoDisk{}}); d.Effect != c.Expect {
			t.Errorf("%s: %s %s: got %s (%s), want %s", c.Policy, c.Tool, c.Input, d.Effect, d.Reason, c.Expect)
		}
	}
}
