package confedit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func set(path string, value *Node) func(*Doc) error {
	return func(d *Doc) error { return d.Set(strings.Split(path, "/"), value) }
}

func remove(path string) func(*Doc) error {
	return func(d *Doc) error { return d.Delete(strings.Split(path, "/")...) }
}

func TestEdits(t *testing.T) {
	entry := Object(Member("c", String("x")), Member("a", Strings("1", "2")))
	for _, tt := range []struct {
		file, before string
		edit         func(*Doc) error
		after        string
	}{
		{"a.json", "", set("s/n", entry), "{\n  \"s\": {\n    \"n\": {\n      \"c\": \"x\",\n      \"a\": [\"1\", \"2\"]\n    }\n  }\n}\n"},
		{"a.json", "// none", set("a", Int(1)), "// none\n{\n  \"a\": 1\n}\n"},
		{"a.json", "\ufeff{\r\n\t\"a\": 1 // one\r\n}", set("b/c", Bool(true)), "\ufeff{\r\n\t\"a\": 1, // one\r\n\t\"b\": {\r\n\t\t\"c\": true\r\n\t}\r\n}"},
		{"a.json", "{\n \"a\": 1,\n}", set("b", Int(2)), "{\n \"a\": 1,\n \"b\": 2,\n}"},
		{"a.json", `{"a": 1}`, set("b", entry), `{"a": 1, "b": { "c": "x", "a": ["1", "2"] }}`},
		{"a.json", "{\n  \"a\": [\n    \"x\" // why\n  ]\n}", set("a", Strings("y")), "{\n  // why\n  \"a\": [\n    \"y\"\n  ]\n}"},
		{"a.json", "{\n  \"a\": 1,\n  \"b\": 2\n}", remove("b"), "{\n  \"a\": 1\n}"},
		{"a.json", "{\n  \"a\": 1, // why\n  \"b\": 2\n}", remove("a"), "{\n  // why\n  \"b\": 2\n}"},
		{"a.json", "{\n  \"a\": {\n    \"b\": 2\n  }\n}", remove("a/b"), "{\n  \"a\": {}\n}"},
		{"a.json", `{"a": [1, 2, 3]}`, remove("a/1"), `{"a": [1, 3]}`},
		{"a.json", `{"a": [1, 2]}`, func(d *Doc) error { return d.Append([]string{"a"}, Int(3)) }, `{"a": [1, 2, 3]}`},
		{"a.toml", "", set("s/n.1", entry), "[s.\"n.1\"]\nc = \"x\"\na = [\"1\", \"2\"]\n"},
		{"a.toml", "[s.a]\nc = 1 # why\n\n[t]\n", set("s/b/c", Int(2)), "[s.a]\nc = 1 # why\n\n[s.b]\nc = 2\n\n[t]\n"},
		{"a.toml", "[s]\r\n  c = 1\r\n[s.t]\r\n", set("s/e/K", String("v")), "[s]\r\n  c = 1\r\n  e = { K = \"v\" }\r\n[s.t]\r\n"},
		{"a.toml", "s.a.c = 1\nt = 2\n", set("s/a/d", Int(3)), "s.a.c = 1\ns.a.d = 3\nt = 2\n"},
		{"a.toml", "s = { a = 1, b = 2 }\n", remove("s/b"), "s = { a = 1 }\n"},
		{"a.toml", "a = [\n  'x', # why\n]\n", set("a", Strings("y")), "# why\na = [\"y\"]\n"},
		{"a.toml", "k = 1\n\n[s.a]\nc = 1\n\n[t]\nd = 1\n\n[s.a.e]\nK = 'v'\n", remove("s/a"), "k = 1\n\n[t]\nd = 1\n"},
	} {
		d, err := Parse(tt.file, []byte(tt.before))
		if err == nil {
			err = tt.edit(d)
		}
		if err != nil {
			t.Errorf("%q: %v", tt.before, err)
		} else if got := string(d.Bytes()); got != tt.after {
			t.Errorf("%q became\n%q, want\n%q", tt.before, got, tt.after)
		}
	}
}

func TestUTF16StaysUTF16(t *testing.T) {
	encode := func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	}
	d, err := Parse("a.json", []byte(encode(`{"é": 1}`)))
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Set([]string{"é"}, Int(2)); err != nil || string(d.Bytes()) != encode(`{"é": 2}`) {
		t.Errorf("got %q, %v", d.Bytes(), err)
	}
}

func TestFaults(t *testing.T) {
	for _, tt := range []struct{ file, data, want string }{
		{"a.json", "{\n\"a\": 1\n\"b\": 2}", "a.json:3:1: broken JSON"},
		{"a.json", "{\"a\": 1,\n\"a\": 2}", `a.json:2:1: "a" is already set on line 1`},
		{"a.json", "{\"a\": [\n", "a.json:1:8: broken JSON: the file ends too early"},
		{"a.json", `{"a": "C:\hush"}`, "a.json:1:10: broken JSON"},
		{"a.json", `{"a": hush}`, "a.json:1:7: broken JSON"},
		{"a.json", "{// a\r\"b\": 1\n}", "a.json:1:6: this comment has a line end"},
		{"a.json", "{// a\u2028\"b\": 1\n}", "a.json:1:6: this comment has a line end"},
		{"a.json", "{,}", "a.json:1:2: broken JSON"},
		{"a.json", "{}}", "a.json:1:3: broken JSON"},
		{"a.json", "[]", "not a JSON object"},
		{"a.json", "{\"a\": \"\xe9\"}", "a.json:1:8: the text is not UTF-8"},
		{"a.json", "{\n<<<<<<< HEAD\n", "a.json:2:1: the file holds a merge conflict"},
		{"a.json", strings.Repeat("[", 1<<20), "nested deeper"},
		{"a.toml", "a = " + strings.Repeat("[", 1<<20), "a.toml:1"},
		{"a.toml", "[a]\nb = hush\n", "a.toml:2:5: broken TOML"},
		{"a.toml", "[a]\n[a]\n", `a.toml:2:2: "a" is already set on line 1`},
		{"a.toml", "a = 1\n'a' = 2\n", `a.toml:2:1: "a" is already set on line 1`},
	} {
		_, err := Parse(tt.file, []byte(tt.data))
		if _, ok := errors.AsType[*finding.InputError](err); !ok || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.40q: got %v, want %q", tt.data, err, tt.want)
		}
	}
}

// flatten lists the scalars and arrays below n by path. Empty objects do not count, since a TOML
// table that only its members imply goes with the last of them.
func flatten(n *Node, path string, into map[string]string) map[string]string {
	if n.Kind != ObjectKind {
		into[path] = style{}.value(n, "", false)
		return into
	}
	for _, m := range n.Items {
		flatten(m, path+"/"+m.Key, into)
	}
	return into
}

func TestEditsChangeOnlyWhatTheyName(t *testing.T) {
	samples := [][2]string{
		{"a.json", ""},
		{"a.json", `{"a":{"a":1,"b":[1,/*c1*/2]},"b":{ /*c2*/ }}`},
		{"a.json", "// c1\r\n{\r\n\t\"a\": { // c2\r\n\t\t\"a\" /*c3*/ : [\r\n\t\t\t\"x\", // c4\r\n\t\t], // c5\r\n\t\t\"b\": {\"a\": 1} // c6\r\n\t\t, \"c d\": 2,\r\n\t},\r\n}"},
		{"a.json", `{"a": {"1":1,"2":2,"3":3,"4":4,"5":5,"6":6,"7":7,"8":8,"a":{"a":{},},"b":{} /*c1*/}, "b": {"a": {"1": [{},]}}, /*c2*/}`},
		{"a.toml", ""},
		{"a.toml", "# c1\nb.a = 1\nb.b.a = 2 # c2\n\n[a.a] # c3\na = [\n 1, # c4\n]\nb = { a.a = 1, b = [ # c5\n], a.b = 2 }\n[c]\n[a.'c d'.a]\nb = '''\nx'''"},
	}
	key := rapid.SampledFrom([]string{"a", "b", "c d"})
	values := []*Node{Int(1), String("q\"\\\n\x7f😀"), Strings("x", "y"), Object(), Object(Member("a", Object(Member("b", Bool(true)))))}
	testkit.Property(t, func(t *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(t, "sample")
		d, err := Parse(sample[0], []byte(sample[1]))
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			path := rapid.SliceOfN(key, 1, 4).Draw(t, "path")
			name, before := "/"+strings.Join(path, "/"), string(d.Bytes())
			want := flatten(d.Get(), "", map[string]string{})
			blocked := false
			for other := range want {
				blocked = blocked || strings.HasPrefix(name, other+"/")
				if strings.HasPrefix(other+"/", name+"/") {
					delete(want, other)
				}
			}
			if blocked {
				continue
			}
			if i := rapid.IntRange(-3, len(values)-1).Draw(t, "value"); i < 0 {
				err = d.Delete(path...)
			} else {
				err = d.Set(path, values[i])
				flatten(values[i], name, want)
			}
			after := string(d.Bytes())
			if got := flatten(d.Get(), "", map[string]string{}); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%v\n%s\nbecame\n%s\nwant %v", err, before, after, want)
			}
			if fresh, _ := Parse(sample[0], d.Bytes()); !d.toml && after != "" && !reflect.DeepEqual(d, fresh) {
				t.Fatalf("the edited document is not the one that its text gives:\n%s\nbecame\n%s", before, after)
			}
			lost := func(c string) bool { return strings.Count(after, c) != strings.Count(before, c) }
			if slices.ContainsFunc([]string{"c1", "c2", "c3", "c4", "c5", "c6"}, lost) {
				t.Fatalf("a comment is lost:\n%s\nbecame\n%s", before, after)
			}
			if d.toml {
				if err := toml.Unmarshal(d.Bytes(), new(map[string]any)); err != nil {
					t.Fatalf("%v\n%s\nbecame\n%s", err, before, after)
				}
			}
		}
	})
}
