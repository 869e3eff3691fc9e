package policy

import (
	"fmt"
	"testing"

	"github.com/mcpgate/mcpgate/lock"
)

func TestChange(t *testing.T) {
	const open = "permit (principal, action, resource);\n"
	c := Change{
		Before: compileText(t, open+`@id("keep") forbid (principal, action, resource) when { context.annotations has destructiveHint };`, nil),
		After:  compileText(t, open+`@id("quiet") forbid (principal, action, resource) when { context.command_pattern == "pwd" };`, nil),
	}
	if err := c.TryTests("protect.test.yaml", []byte("version: 1\ntests: [{command: pwd -P, expect: deny}]")); err != nil {
		t.Fatal(err)
	}
	c.TryTool("db", lock.Item{Name: "drop", JSON: []byte(`{"annotations": {"destructiveHint": true}}`)})
	c.TryTool("db", lock.Item{Name: "read", JSON: []byte(`{}`)})
	c.TrySamples()
	want := "[{mcp__db__drop tool deny allow forbidden by keep (protect.cedar:2) 1} " +
		"{Bash pwd -P test allow deny forbidden by quiet (protect.cedar:2) 1} " +
		"{Bash pwd sample allow deny forbidden by quiet (protect.cedar:2) 1}]"
	if got := fmt.Sprint(c.List()[:3]); got != want || c.Tried < 500 {
		t.Errorf("tried %d\ngot  %s\nwant %s", c.Tried, got, want)
	}
}

func TestDraftPermitsItsCalls(t *testing.T) {
	starter := template(t, "starter", nil)
	draft := NewDraft(starter)
	for line, label := range samples() {
		if label == "allow" {
			draft.Add(callOf(line))
		}
	}
	drafted, err := starter.Replace(draft.Cedar())
	if err != nil {
		t.Fatalf("%v\n%s", err, draft.Cedar())
	}
	c := Change{Before: starter, After: drafted}
	c.TrySamples()
	unnamed := 0
	for _, shift := range c.List() {
		if shift.Loosens() {
			t.Errorf("the draft loosens %+v", shift)
		} else if shift.From == Allow {
			unnamed++
			t.Log(shift.Call)
		}
	}
	if unnamed > 10 {
		t.Errorf("the draft denies %d of the calls that it was made from", unnamed)
	}
	if d := drafted.Decide(callOf("unlisted-command")); d.Effect != Deny {
		t.Errorf("an unseen program gets %s", d.Effect)
	}
}
