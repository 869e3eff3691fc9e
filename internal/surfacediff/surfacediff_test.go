package surfacediff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/lock"
)

func TestCompare(t *testing.T) {
	parse := func(body string) *lock.Surface {
		s, err := lock.ParseSurface("s.json", []byte(`{"surfaceVersion":1,`+body+`}`))
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	before := parse(`"capabilities": {"tools": {}}, "tools": [{"name":"gone"}, {"name":"same"}, {"name":"twice"},
		{"name":"read","description":"Reads a note.","annotations":{"readOnlyHint":true},
		 "inputSchema":{"properties":{"id":{"description":"Its id."}},"required":["id"]}}],
		"prompts":[{"name":"plan","arguments":[{"name":"day"}]}]`)
	after := parse(`"capabilities":{"tools":{}}, "instructions":"Hello.", "tools": [{"name":"same"}, {"name":"twice"}, {"name":"twice","title":"Two"},
		{"name":"read","description":"Reads a secret.","annotations":{"readOnlyHint":false},
		 "inputSchema":{"properties":{"id":{"description":"Its key."},"title":{}},"required":["id","title"]}}],
		"prompts":[{"name":"plan","arguments":[{"name":"city"},{"name":"day"}]}]`)
	var got strings.Builder
	for _, c := range Compare(before, after) {
		for _, f := range c.Fields {
			fmt.Fprintf(&got, "%s %s|%s|%s %s|%s|%s\n", c.Title(), c.Kind, f.Path, f.Aspect, f.Kind, f.Parameter, f.Words().Terminal(false))
		}
	}
	const want = `instructions added|instructions|prose added||{+Hello.+}
tool "gone" removed|name|other removed||[-"gone"-]
tool "read" changed|annotations.readOnlyHint|annotation changed||[-true-]{+false+}
tool "read" changed|description|prose changed||Reads a [-note-]{+secret+}.
tool "read" changed|inputSchema.properties.id.description|prose changed|id|Its [-id-]{+key+}.
tool "read" changed|inputSchema.properties.title|parameter added|title|{+{}+}
tool "read" changed|inputSchema.required|parameter changed||["id{+","title+}"]
tool "twice" changed||other changed||{+[{"name":"twice","title":"Two"},+}{"name":"twice"}{+]+}
prompt "plan" changed|arguments.city|parameter added|city|{+{"name":"city"}+}
`
	if got.String() != want {
		t.Errorf("got:\n%s", &got)
	}
	if changes := Compare(after, after); changes != nil || len(Compare(nil, before)) != 6 {
		t.Errorf("against itself: %v; against nothing: %v", changes, Compare(nil, before))
	}
}
