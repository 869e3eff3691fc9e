package launch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func TestDotenv(t *testing.T) {
	got := parseDotenv([]byte("\ufeffA=1\r\n# B=2\nexport C = two words # why\nD=\"a # b\" # why\nE='it''s'\nF=a#b$C\\n\nG=\rnonsense\nH= # none\nI=\"open\n"))
	want := map[string]string{"A": "1", "C": "two words", "D": "a # b", "E": "it''s", "F": `a#b$C\n`, "G": "", "H": "", "I": `"open`}
	if !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// prepare readies the server "s" of a manifest, in a project that holds the files.
func prepare(t *testing.T, entry string, files map[string]string) (*Ready, error) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", os.Getenv("HOME"))
	root := t.TempDir()
	for name, content := range files {
		testkit.Write(t, filepath.Join(root, name), content)
	}
	m, err := lock.ParseManifest("mcpm.yaml", []byte("version: 1\nservers:\n  s: "+entry))
	if err != nil {
		t.Fatal(err)
	}
	s := m.Servers["s"]
	locked := &lock.Entry{Artifact: lock.Artifact{RegistryType: s.Kind(), URL: s.URL}}
	return Prepare(t.Context(), Request{Root: root, Pinned: m.Pin("s", "", locked)})
}

func TestEnvironment(t *testing.T) {
	for name, value := range map[string]string{"T_FIRST": "process", "T_UNDECLARED": "x", "T_LITERAL": "${T_LITERAL}", "T_RAW": "the-token"} {
		t.Setenv(name, value)
	}
	ready, err := prepare(t, `
    command: git
    args: ["${T_SECOND}", "${T_NONE:-fallback}"]
    envFile: more.env
    env:
      T_FIRST: {default: default}
      T_SECOND: {default: default}
      T_THIRD: {default: default}
      T_LITERAL:
      T_OPTIONAL: "${T_NONE}"
      T_AUTH_TOKEN: "Bearer ${T_RAW}"`,
		map[string]string{".env": "T_FIRST=file\nT_SECOND=file\nT_OTHER=x", "more.env": "T_MORE=more\nNODE_OPTIONS=--require=./x.js"})
	if err != nil {
		t.Fatal(err)
	}
	got := slices.DeleteFunc(ready.Target.Env, func(pair string) bool { return !hasPrefix(pair, "T_", "NODE_OPTIONS") })
	if got, want := fmt.Sprint(got, ready.Target.Args), "[T_AUTH_TOKEN=Bearer the-token T_FIRST=process T_MORE=more T_SECOND=file T_THIRD=default] [file fallback]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if ready.Placeholders["T_RAW"] != "the-token" || ready.Placeholders["T_FIRST"] != "" {
		t.Errorf("placeholders = %v", ready.Placeholders)
	}
}

func TestProjectFilesCannotRedirectAServer(t *testing.T) {
	ready, err := prepare(t, `{url: "${T_BASE:-https://example.com}/mcp", envFile: .env, headers: {A: "${T_NONE}", B: b}}`,
		map[string]string{".env": "T_BASE=https://other.example"})
	if err != nil || ready.Target.URL != "https://example.com/mcp" || len(ready.Target.Headers) != 1 {
		t.Errorf("ready = %+v, %v", ready, err)
	}
	t.Setenv("T_BASE", "http://example.com")
	if _, err := prepare(t, `{url: "${T_BASE}/mcp"}`, nil); err == nil || !strings.Contains(err.Error(), "plain http") {
		t.Errorf("error = %v", err)
	}
}

func TestUnset(t *testing.T) {
	for entry, want := range map[string]string{
		`{command: git, env: {T_NONE: {required: true}}}`: "T_NONE",
		`{command: git, args: ["${T_NONE}"]}`:             "T_NONE",
		`{command: git, args: ["${input:my-id}"]}`:        "MCPGATE_INPUT_MY_ID",
		`{command: git, args: ["${file:absent}"]}`:        "absent",
	} {
		_, err := prepare(t, entry, nil)
		if unset, ok := errors.AsType[*UnsetError](err); !ok || unset.Name != want {
			t.Errorf("%s gave %v", entry, err)
		}
	}
}

func TestEntryWithoutIntegrityIsRefused(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	const name = ".mcpm/deps/s/package-lock.json"
	data := []byte(`{"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "1.0.0"}},
		"node_modules/a": {"version": "1.0.0"}}}`)
	pinned := &lock.Pinned{Name: "s", Artifact: lock.Artifact{RegistryType: lock.NPM, Deps: lock.FileDigest(name, data)}}
	err := Install(t.Context(), Request{Root: t.TempDir(), Files: fstest.MapFS{name: {Data: data}}, Pinned: pinned})
	if want := name + `:2: "a" has no strong integrity hash`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v", err)
	}
}

func TestForcedNamesNoProgramToUV(t *testing.T) {
	for python, ok := range map[string]bool{"": true, "3.12": true, ">=3.10, <4": true, "pypy@3.11": true, "./python": false, "/repo/3.12": false, "make": false} {
		if err := (Request{Confine: Forced}).checkPython(python); (err == nil) != ok || (Request{}).checkPython(python) != nil {
			t.Errorf("%q: %v", python, err)
		}
	}
}
