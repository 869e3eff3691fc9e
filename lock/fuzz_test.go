package lock

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// An edit must give a manifest that says what was meant, whatever the layout.
func FuzzManifest(f *testing.F) {
	f.Add(testkit.Read(f, "../examples/team/mcpm.yaml"))
	f.Add([]byte("version: \"1\"\nservers:\n  a: &x {npm: a, version: '1', env: {A: {secret: true}}} # c\n  b: *x\n  c:\n    command: c\n    args:\n    - |\n      x\n"))
	f.Add([]byte(`{version: "1", servers: {a: {url: "https://a.example"}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := ParseManifest(ManifestName, data)
		if testkit.Refused(t, data, err) {
			return
		}
		for i, name := range m.Names() {
			if span := m.Doc.Value("servers", name); span.Line < 1 || span.EndColumn <= span.Column {
				t.Fatalf("%q is at %+v", name, span)
			}
			if i == 0 {
				delete(m.Servers, name)
			} else {
				m.Servers[name].Profiles = []string{"work"}
			}
		}
		m.Clients = []string{"cursor"}
		edited, err := m.Rewrite()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := ParseManifest(ManifestName, edited); err != nil || !again.Same(m) {
			t.Fatalf("%v in:\n%s", err, edited)
		}
	})
}

func FuzzLock(f *testing.F) {
	f.Add(testkit.Read(f, "../examples/team/mcpm-lock.yaml"))
	f.Add([]byte("lockfileVersion: 1\nlockedAt: x\nservers:\n  a: {version: 1.0.0, registryType: npm, identifier: a}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := ParseLock("mcpm-lock.yaml", data)
		if testkit.Refused(t, data, err) || file.Version != FileVersion {
			return
		}
		written, err := file.Marshal()
		if err == nil {
			file, err = ParseLock("mcpm-lock.yaml", written)
		}
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := file.Marshal(); !bytes.Equal(again, written) {
			t.Fatalf("%s\nbecame\n%s", written, again)
		}
	})
}

func FuzzSurface(f *testing.F) {
	f.Add([]byte(`{"surfaceVersion":1,"instructions":"i","tools":[{"name":"a","description":"\u200b","inputSchema":{"n":1.0}}],"prompts":[{"name":"p"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := ParseSurface("a.json", data)
		if testkit.Refused(t, data, err) {
			return
		}
		written, err := s.Marshal()
		if err != nil {
			return
		}
		if s, err = ParseSurface("a.json", written); err != nil {
			t.Fatal(err)
		}
		if again, _ := s.Marshal(); !bytes.Equal(again, written) {
			t.Fatalf("%s\nbecame\n%s", written, again)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add("a${A:-b}$${c}${env:D}${input:e}${file:f}${dataDir}${")
	f.Fuzz(func(t *testing.T, s string) {
		if parts := ParseTemplate(s); !reflect.DeepEqual(ParseTemplate(parts.String()), parts) {
			t.Fatalf("%q is written as %q, which means something else", s, parts.String())
		}
	})
}
