package confedit

import (
	"maps"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func FuzzJSON(f *testing.F) {
	fuzzEdits(f, "a.json", "// c\r\n{\r\n\t\"a\": { // c\r\n\t\t\"b\" /*c*/ : [\r\n\t\t\t\"x\", // c\r\n\t\t],\r\n\t\t\"c\": {\"a\": 1}\r\n\t},\r\n}", `{"a":{"b":1},"b":[]}`)
}

func FuzzTOML(f *testing.F) {
	fuzzEdits(f, "a.toml", "# c\nb.a = 1\n[a.b] # c\na = [\n 1, # c\n]\nb = { a.a = 1 }\n[[c]]\n[a.'c d']\nb = '''\nx'''", "a = { b = 1979-05-27 }\n")
}

// fuzzEdits demands that an edit which succeeds changes what it names, and no other value.
func fuzzEdits(f *testing.F, file string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	value := Object(Member("args", Strings("x", "y\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, edit := range []struct {
			apply func(*Doc) error
			want  *Node
		}{
			{func(d *Doc) error { return d.Set([]string{"a", "b"}, value) }, value},
			{func(d *Doc) error { return d.Delete("a", "b") }, nil},
		} {
			d, err := Parse(file, data)
			if testkit.Refused(t, data, err) {
				return
			}
			others := func() map[string]string {
				all := flatten(d.Get(), "", map[string]string{})
				maps.DeleteFunc(all, func(path, _ string) bool { return path == "/a" || strings.HasPrefix(path, "/a/b") })
				return all
			}
			before := others()
			if testkit.Refused(t, data, edit.apply(d)) {
				continue
			}
			edited := d.Bytes()
			if d, err = Parse(file, edited); err != nil || !d.Get("a", "b").Equal(edit.want) || !maps.Equal(before, others()) {
				t.Fatalf("%v in:\n%s", err, edited)
			}
		}
	})
}
