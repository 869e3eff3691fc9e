package lock_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

const sample = `version: "1"
clients: [claude-code, cursor]
policy:
  context: {trust_tier: evidenced, level: 3}
  confine: true
servers:
  files:
    npm: "@example/files"
    version: 1.20
    args: ["${workspaceFolder}", --port, 3000]
    env:
      MODE: fast
      TOKEN: {required: true, secret: true}
      BARE:
    overrides:
      cursor:
        args: []
        env: {MODE: slow}
      codex: {disabled: true}
waivers:
  - {rule: unpinned, server: files, reason: local, expires: 2027-06-30}
`

func parse(t *testing.T, content string) *lock.Manifest {
	t.Helper()
	m, err := lock.ParseManifest("mcpm.yaml", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestManifestValues(t *testing.T) {
	m := parse(t, sample)
	s := m.Servers["files"]
	cursor := s.For("cursor")
	got := fmt.Sprint(s.Kind(), s.Version, s.Args, cursor.Args, *cursor.Env["MODE"].Value, len(cursor.Env), s.Variants(),
		s.For("codex").Off(), cursor.Off(), m.Policy.Confine, string(m.Policy.Context["trust_tier"]), string(m.Policy.Context["level"]))
	if want := `npm1.20[${workspaceFolder} --port 3000] []slow3 [cursor] true falsetrue"evidenced"3`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if span := m.Doc.Value("servers", "files", "npm"); span.String() != "mcpm.yaml:8:10" || span.EndColumn != 26 {
		t.Errorf("span = %+v", span)
	}
	lastMinute := time.Date(2027, 6, 30, 23, 59, 0, 0, time.UTC)
	if w := m.Waivers[0]; w.Expired(lastMinute) || !w.Expired(lastMinute.Add(time.Minute)) {
		t.Error("a waiver must last to the end of its day, and no longer")
	}
}

func TestManifestAsEditorsSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	want := parse(t, sample)
	want.Doc = nil
	for name, content := range map[string]string{
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + sample + "---\n",
		"comments":         strings.ReplaceAll(sample, "\n", "  # why\n\n"),
		"capitals":         strings.ReplaceAll(sample, "true", "True"),
		"no final newline": strings.TrimSpace(sample),
	} {
		got := parse(t, content)
		if got.Doc = nil; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives another manifest", name)
		}
	}
}

func TestManifestFaults(t *testing.T) {
	const head = "version: \"1\"\n"
	var aliases strings.Builder
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&aliases, "    a%d: &a%d [%sx]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	bomb := head + "policy:\n  context:\n    a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + aliases.String()
	for _, c := range []struct{ content, want string }{
		{"", "mcpm.yaml:1:1: the manifest has no version"},
		{"version: 2", `mcpm.yaml:1:10: unknown manifest version "2"`},
		{head + "policy:\n  minTrustScor: 5", "mcpm.yaml:3:3: unknown key \"minTrustScor\"\nhint: did you mean \"minTrustScore\"?"},
		{head + "policy:\n  minTrustScore: 6.5", "mcpm.yaml:3:18: minTrustScore must be a whole number"},
		{head + "policy:\n  minTrustScore: 060", "must be a whole number"},
		{head + "policy:\n  confine: maybe", "write one of: false, true, required"},
		{head + "policy:\n  cedar: ../p.cedar", "outside the project"},
		{head + "clients: [vs-code]", `did you mean "vscode"?`},
		{head + "clients: [claude]", `did you mean "claude-code"?`},
		{head + "servers:\n  a:\n    args: [${HOME}]\n    npm: x", "mcpm.yaml:4: broken YAML"},
		{head + "servers:\n  a:\n    npm: x\n  b:\n    npm: x\n   bin: y\n  c: {}", "mcpm.yaml:7: broken YAML"},
		{head + "servers:\n  a: {npm: x}\n  b: *c\n  d: {}", "mcpm.yaml:4: broken YAML"},
		{head + "servers:\n  a:\n    npm: x\n    bin:\u00a0y\n    args: []", "mcpm.yaml:5: broken YAML: could not find expected ':'\nhint: replace the no-break space"},
		{head + "servers:\n\ta: b", "mcpm.yaml:3: broken YAML"},
		{head + "servers:\n  a: {npm: x}\n  a: {npm: y}", `mcpm.yaml:4:3: "a" is already set on line 3`},
		{head + "servers:\n  ../x: {npm: x}", "it reads as a path"},
		{head + "servers:\n  a:", `server "a" has no source`},
		{head + "servers:\n  a: {npm: x, url: 'https://example.com'}", "has both npm and url"},
		{head + "servers:\n  a: {npm: x@1}", "not the name of an npm package"},
		{head + "servers:\n  a: {pypi: x, with: [--index-url=x]}", "no registry can pin"},
		{head + "servers:\n  a: {url: 'http://example.com'}", "plain http to another machine"},
		{head + "servers:\n  a: {npm: x, headers: {A: b}}", "headers means nothing for a server from npm"},
		{head + "servers:\n  a: {npm: x, args: [~]}", "an item of args is empty"},
		{head + "servers:\n  a: {npm: x}\n  b: {npm: y, as: a}", `would both be "a"`},
		{head + "waivers:\n  - {rule: x, reason: y}", "needs a rule, a reason and an expiry"},
		{head + "waivers:\n  - {rule: x, reason: y, expires: 01/02/2027}", "YYYY-MM-DD"},
		{head + "<<<<<<< HEAD\n", "mcpm.yaml:2:1: the file holds a merge conflict"},
		{head + "---\nservers: {}", "a second YAML document"},
		{head + "# caf\xe9\n", "mcpm.yaml:2:6: the text is not UTF-8"},
		{head + "servers:\n  a: {npm: x, args: [!!binary /w==]}", "tag"},
		{head + "policy: {context: &a {b: *a}}", "past a limit"},
		{bomb, "past a limit"},
		{head + "#" + strings.Repeat("x", lock.MaxYAMLSize), "larger than the limit"},
	} {
		if _, err := lock.ParseManifest("mcpm.yaml", []byte(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q\ngave %v\nwant %s", c.content, err, c.want)
		}
	}
}

func TestMergeKeys(t *testing.T) {
	m := parse(t, "version: 1\nservers:\n  a: &base {npm: x, args: [one]}\n  b: {<<: *base, args: [two]}")
	if b := m.Servers["b"]; b.NPM != "x" || b.Args[0] != "two" {
		t.Errorf("b = %+v", b)
	}
}

func TestManifestRoundTrip(t *testing.T) {
	word := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "~", "null", "no", "1.20", "0x1", "a: b", " x", "a\r\nb", "\n", "\na\n", "<<", "2027-01-01"}))
	testkit.Property(t, func(t *rapid.T) {
		value := word.Draw(t, "value")
		s := &lock.Server{Source: lock.Source{Command: "x"}}
		s.Args = rapid.SliceOf(word).Draw(t, "args")
		s.Env = map[string]lock.Env{"A": {Value: &value}, "B": {Default: &value, Secret: true}}
		data, err := (&lock.Manifest{Version: "1", Servers: map[string]*lock.Server{"s": s}}).Marshal()
		if err != nil {
			t.Fatal(err)
		}
		back, err := lock.ParseManifest("mcpm.yaml", data)
		if err != nil || back.Servers["s"].Spec() != s.Spec() {
			t.Fatalf("%v\n%s", err, data)
		}
	})
}

func TestMCPMFiles(t *testing.T) {
	for name, locked := range map[string]int{"minimal": 0, "legacy": 1, "full": 4} {
		stack, err := lock.Load(os.DirFS(testkit.Shared(t, "data", "mcpm", name)).(lock.Files), lock.ManifestName)
		if err != nil {
			t.Fatal(err)
		}
		if stack.Lock != nil && len(stack.Lock.Servers) != locked || stack.Lock == nil && locked > 0 {
			t.Errorf("%s: lock = %+v", name, stack.Lock)
		}
	}
}
