package lock_test

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func locked(t *testing.T, manifest string) lock.Stack {
	t.Helper()
	m := parse(t, manifest)
	entry := &lock.Entry{Spec: m.Servers["files"].Spec()}
	entry.Artifact = lock.Artifact{RegistryType: lock.NPM, Identifier: "@example/files", PackageVersion: "1.20.0", Deps: "sha256:d"}
	entry.Surface = "sha256:s"
	data, err := (&lock.File{Servers: map[string]*lock.Entry{"files": entry}}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	stack, err := lock.Load(fstest.MapFS{"mcpm.yaml": {Data: []byte(manifest)}, "mcpm-lock.yaml": {Data: data}}, "mcpm.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return stack
}

func pin(t *testing.T, stack lock.Stack, client string) string {
	t.Helper()
	p, err := stack.Pinned("files", client)
	if err != nil {
		t.Fatal(err)
	}
	return p.Pin()
}

// Committed client configs hold these digests, so they must never change for the same files.
func TestDigestsAreFrozen(t *testing.T) {
	stack := locked(t, sample)
	got := stack.Entry("files").Spec + " " + pin(t, stack, "")
	if want := "sha256:6ec32c4d863e45827cdd2bec392489a30c9d8c5c88888f0ae7311fce85776168 " +
		"sha256:12f93d6d9ee3444ac14121a9da5e95558227f7f486524851565793044648696a"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPinCoversWhatRuns(t *testing.T) {
	base := pin(t, locked(t, sample), "")
	for _, c := range []struct {
		old, replacement string
		moves            bool
	}{
		{"3000", "3001", true},
		{"MODE: fast", "MODE: faster", true},
		{"confine: true", "confine: false", true},
		{"    version:", "    allowScripts: true\n    version:", true},
		{"    version:", "    permissions: {write: [/]}\n    version:", true},
		{"    version:", "    profiles: [dev]\n    version:", false},
		{"MODE: slow", "MODE: slower", false},
		{"evidenced", "other", false},
	} {
		if moved := pin(t, locked(t, strings.Replace(sample, c.old, c.replacement, 1)), "") != base; moved != c.moves {
			t.Errorf("%q: pin moved = %v", c.replacement, moved)
		}
	}
	for name, edit := range map[string]func(*lock.Entry){
		"surface": func(e *lock.Entry) { e.Surface += "x" },
		"deps":    func(e *lock.Entry) { e.Deps += "x" },
		"bin":     func(e *lock.Entry) { e.Bin = "x" },
	} {
		stack := locked(t, sample)
		if edit(stack.Entry("files")); pin(t, stack, "") == base {
			t.Errorf("the pin does not cover the %s", name)
		}
	}
}

func TestFindByPin(t *testing.T) {
	stack := locked(t, sample)
	if p, err := stack.Find("files", pin(t, stack, "cursor")); err != nil || len(p.Inputs.Args) != 0 {
		t.Errorf("cursor's form = %+v, %v", p, err)
	}
	if p, err := stack.Find("files", "sha256:other"); p != nil || err != nil {
		t.Errorf("an unknown pin gave %+v, %v", p, err)
	}
	for name, edit := range map[string]func(*lock.Entry){
		"identifier": func(e *lock.Entry) { e.Identifier = "other" },
		"version":    func(e *lock.Entry) { e.PackageVersion = "2.0.0" },
		"deps":       func(e *lock.Entry) { e.Deps = "" },
	} {
		edited := locked(t, sample)
		edit(edited.Entry("files"))
		if _, err := edited.Find("files", ""); !errors.Is(err, lock.ErrStale) {
			t.Errorf("an edited %s gave %v", name, err)
		}
	}
	stack.Manifest.Servers["files"].Args = nil
	if _, err := stack.Find("files", ""); !errors.Is(err, lock.ErrStale) {
		t.Errorf("an edited manifest gave %v", err)
	}
}

func TestLockFaults(t *testing.T) {
	for content, want := range map[string]string{
		"servers: {}":        "no lockfileVersion",
		"lockfileVersion: 3": "use a newer mcpgate",
		"lockfileVersion: 2\nservers: {a: {registryType: npm, identifier: ../x}}":                                                        "not the name of an npm package",
		"lockfileVersion: 2\nservers: {a: {registryType: npm, identifier: x, dep: y}}":                                                   `did you mean "deps"?`,
		"lockfileVersion: 1\nservers: {a: {registryType: npm, identifier: x, packageVersion: 1.0.0, npmIntegrity: {npmVersion: 2.0.0}}}": "differ",
	} {
		if _, err := lock.ParseLock("mcpm-lock.yaml", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
}

func TestSlugs(t *testing.T) {
	for name, want := range map[string]string{"my-notes": "my-notes", "Notes": "notes-", "io.x/y": "io.x-y-", "con": "_con-", "..": "_-"} {
		if got := lock.Slug(name); strings.TrimRight(got, "0123456789abcdef") != want {
			t.Errorf("Slug(%q) = %q", name, got)
		}
	}
	testkit.Property(t, func(t *rapid.T) {
		a, b := rapid.String().Draw(t, "a"), rapid.String().Draw(t, "b")
		if slug := lock.Slug(a); strings.ContainsAny(slug, `/\:@`) || slug[0] == '.' || a != b && strings.EqualFold(slug, lock.Slug(b)) {
			t.Fatalf("Slug(%q) = %q", a, slug)
		}
	})
}

func TestTemplates(t *testing.T) {
	for template, want := range map[string]string{
		"a ${X} b":                     "a <X> b",
		"${env:X}${Y:-z}":              "<X><Y>",
		"${workspaceFolder}/x":         "<workspaceFolder>/x",
		"$${X} $X ${} ${a b} ${":       "${X} $X ${} ${a b} ${",
		"${input:my-id} ${file:~/key}": "<my-id> <~/key>",
	} {
		got, err := lock.ParseTemplate(template).Expand(func(p lock.Part) (string, error) { return "<" + p.Name + ">", nil })
		if got != want || err != nil {
			t.Errorf("%q expands to %q, %v", template, got, err)
		}
	}
	testkit.Property(t, func(t *rapid.T) {
		literal := rapid.StringOf(rapid.RuneFrom([]rune("${}:-Xa"))).Draw(t, "text")
		got, err := lock.ParseTemplate(lock.Part{Name: literal}.String()).Expand(func(lock.Part) (string, error) { return "", errors.New("a reference") })
		if got != literal || err != nil {
			t.Fatalf("escaped text came back as %q, %v", got, err)
		}
	})
}

func TestSurfaceFile(t *testing.T) {
	s, err := lock.ParseSurface("s.json", []byte(`{"surfaceVersion":1,"tools":[{"name":"b","z":1.0,"description":"x`+"\u200b"+`y"},{"name":"a"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	data, err := s.Marshal()
	const want = `{
  "surfaceVersion": 1,
  "tools": [
    {
      "name": "a"
    },
    {
      "description": "x\u200by",
      "name": "b",
      "z": 1
    }
  ]
}
`
	if string(data) != want || err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	digest := lock.FileDigest("s.json", data)
	resaved := "\ufeff" + strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(want)
	if lock.FileDigest("s.json", []byte(resaved)) != digest || lock.FileDigest("s.json", []byte(strings.Replace(want, "x", "x ", 1))) == digest {
		t.Error("the digest must ignore layout, and nothing else")
	}
}
