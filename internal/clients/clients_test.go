package clients

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

type files map[string]string

func (f files) ReadFile(name string) ([]byte, error) {
	if data, ok := f[name]; ok {
		return []byte(data), nil
	}
	return nil, fs.ErrNotExist
}

// locked returns the manifest with a lock that has every server at version 1.2.3.
func locked(t testing.TB, manifest string) lock.Stack {
	t.Helper()
	m, err := lock.ParseManifest("mcpm.yaml", []byte("version: \"1\"\n"+manifest))
	if err != nil {
		t.Fatal(err)
	}
	file := &lock.File{Servers: map[string]*lock.Entry{}}
	for name, s := range m.Servers {
		file.Servers[name] = &lock.Entry{Spec: s.Spec(), Artifact: lock.Artifact{
			RegistryType: s.Kind(), Identifier: s.Target(), URL: s.URL, PackageVersion: "1.2.3", Deps: "sha256:0d",
		}}
		if s.Kind() == lock.OCI {
			file.Servers[name].PackageVersion, file.Servers[name].ImageDigest = lock.Latest, "sha256:0a"
		}
	}
	return lock.Stack{Manifest: m, Lock: file}
}

// up mends the files, and returns what differed before.
func (f files) up(t testing.TB, stack lock.Stack, opts Options) []Difference {
	t.Helper()
	configs, err := Read(f)
	if err != nil {
		t.Fatal(err)
	}
	differences := configs.Compare(stack, opts)
	changes, err := configs.Changes(differences)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range changes {
		f[c.Path] = string(c.Data)
	}
	return differences
}

func TestTableCoversTheManifestsClients(t *testing.T) {
	var ids []string
	for _, c := range All {
		ids = append(ids, c.ID)
	}
	if !slices.Equal(ids, lock.ClientIDs) {
		t.Errorf("got %v, want %v", ids, lock.ClientIDs)
	}
}

const everyKind = `clients: [claude-code, copilot-cli, codex, cursor, gemini-cli, opencode, vscode, windsurf]
servers:
  files: {npm: "@x/files", args: ["${workspaceFolder}"], env: {TOKEN: {required: true}, MODE: fast, LEVEL: {default: info}}}
  sheets: {pypi: sheets, extras: [mcp], bin: serve, python: "3.12", disabled: true}
  forge: {oci: x/forge, engineArgs: [--init], env: {KEY: {}}}
  api: {url: "https://api.example.com/mcp", headers: {Authorization: "Bearer ${T}", X-Team: "${TEAM}", X-Region: west}}
  events: {url: "https://events.example.com/sse", transport: sse, headers: {X-Key: "${input:key}"}}
  local: {command: ./serve, cwd: tools}
`

func TestEveryDialect(t *testing.T) {
	stack := locked(t, everyKind)
	for golden, opts := range map[string]Options{"guarded": {}, "direct": {NoGuard: true}} {
		f := files{}
		f.up(t, stack, opts)
		var out strings.Builder
		for _, d := range f.up(t, stack, opts) {
			if d.Kind != Match {
				fmt.Fprintf(&out, "%s %s: %s\n", d.Kind, d.Name, d.Reason)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(f)) {
			fmt.Fprintf(&out, "-- %s --\n%s", name, f[name])
		}
		got := out.String()
		for _, name := range stack.Manifest.Names() {
			p, _ := stack.Pinned(name, "")
			got = strings.ReplaceAll(got, p.Pin(), "PIN")
		}
		testkit.Golden(t, filepath.Join("testdata", golden+".txt"), []byte(got))
	}
}

func TestCompare(t *testing.T) {
	const notes = "servers:\n  notes: {npm: notes%s}\n"
	guarded := `"command": "mcpgate", "args": ["run", "notes", "--pin", "PIN"]`
	direct := `"command": "npx", "args": ["-y", "notes@1.2.3"]`
	for _, tt := range []struct {
		manifest, entry string
		opts            Options
		want, after     string
	}{
		{"", guarded + `, "type": "stdio", "env": {}, "timeout": 5`, Options{}, "match  .mcp.json:1:17", "match"},
		{"", guarded + `, "env": {"NODE_OPTIONS": "x"}`, Options{}, "edited env .mcp.json:1:183", "match"},
		{"", guarded + `, "headersHelper": "x"`, Options{}, "edited headersHelper .mcp.json:1:176", "match"},
		{"", strings.Replace(guarded, "PIN", "sha256:0", 1), Options{}, "edited args .mcp.json:1:83", "match"},
		{"", `"url": "https://x.example", "oauth": {"clientId": "x"}`, Options{}, "edited url .mcp.json:1:34", "match"},
		{"", direct, Options{}, "direct  .mcp.json:1:17", "match"},
		{"", guarded, Options{NoGuard: true}, "edited command .mcp.json:1:38", "match"},
		{", guard: false", direct, Options{}, "match  .mcp.json:1:17", "match"},
		{", disabled: true", guarded + `, "disabled": true`, Options{}, "disabled  .mcp.json:1:17", ""},
		{", clients: [cursor]", guarded, Options{}, "stale  .mcp.json:1:17", ""},
		{", profiles: [dev]", direct, Options{Profile: "ci"}, "stale  .mcp.json:1:17", ""},
		{", clients: [cursor]", `"command": "mine"`, Options{}, "undeclared  .mcp.json:1:17", "undeclared"},
		{", unmanaged: why", `"command": "mine"`, Options{}, "unmanaged  .mcp.json:1:17", "unmanaged"},
		{", as: memo", `"command": "mine"`, Options{}, "missing  mcpm.yaml:3:3", "match"},
	} {
		stack := locked(t, fmt.Sprintf(notes, tt.manifest))
		entry := strings.Replace(tt.entry, "PIN", stack.Manifest.Pin("notes", "", stack.Entry("notes")).Pin(), 1)
		f := files{".mcp.json": `{"mcpServers": {"notes": {` + entry + `}}}`}
		d := f.up(t, stack, tt.opts)[0]
		if got := fmt.Sprint(d.Kind, " ", d.Field, " ", d.Span); got != tt.want {
			t.Errorf("%s with %s: got %q, want %q", tt.manifest, tt.entry, got, tt.want)
		}
		after := ""
		if again := f.up(t, stack, tt.opts); len(again) > 0 {
			after = string(again[0].Kind)
		}
		if after != tt.after {
			t.Errorf("%s with %s: mended to %q, want %q", tt.manifest, tt.entry, after, tt.after)
		}
	}
}

func TestOnlyLaunchFieldsChange(t *testing.T) {
	stack := locked(t, "servers:\n  docs: {npm: docs, guard: false, env: {KEY: {}}}\n")
	f := files{".codex/config.toml": "# Ours.\n[mcp_servers.docs]\nurl = 'https://x.example'\nstartup_timeout_sec = 45 # slow\n\n[mcp_servers.docs.env]\nA = 'b'\n\n[mcp_servers.docs.tools.x]\nmode = 1\n"}
	f.up(t, stack, Options{})
	want := "# Ours.\n[mcp_servers.docs]\nstartup_timeout_sec = 45 # slow\ncommand = \"npx\"\nargs = [\"-y\", \"docs@1.2.3\"]\nenv_vars = [\"KEY\"]\n\n[mcp_servers.docs.tools.x]\nmode = 1\n"
	if got := f[".codex/config.toml"]; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDialectsReadAsOne(t *testing.T) {
	for id, tt := range map[string][2]string{
		"claude-code": {"${A:-x} $B ${CLAUDE_PROJECT_DIR}", "${A:-x} $B ${workspaceFolder}"},
		"gemini-cli":  {"$A/${B}", "${A}/${B}"},
		"cursor":      {"${env:A}${/}${userHome}", "${A}/${userHome}"},
		"opencode":    {"{env:A} {file:~/k} ${B}", "${A} ${file:~/k} $${B}"},
		"codex":       {"${A}", "$${A}"},
	} {
		if got := Lookup(id).read(tt[0]); got != tt[1] {
			t.Errorf("%s: %q reads as %q, want %q", id, tt[0], got, tt[1])
		}
	}
}

func TestUnloadable(t *testing.T) {
	configs, err := Read(files{".mcp.json": "// x\n{}", ".gemini/settings.json": "// x\n{\"a\": 1,}", ".vscode/mcp.json": "// x\n{\"a\": 1,}"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range configs {
		if err := c.Unloadable(); err != nil {
			got = append(got, strings.Fields(err.Error())[0])
		}
	}
	if want := []string{".mcp.json:1:1:", ".gemini/settings.json:2:8:"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReadUser(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "APPDATA": home, "CLAUDE_CONFIG_DIR": "", "COPILOT_HOME": "", "CODEX_HOME": filepath.Join(home, "moved")} {
		t.Setenv(name, value)
	}
	testkit.Write(t, filepath.Join(home, ".cursor", "mcp.json"), `{"_mcpmDisabledServers": {"off": {"command": "x"}}}`)
	testkit.Write(t, filepath.Join(os.Getenv("CODEX_HOME"), "config.toml"), "[mcp_servers.on]\ncommand = 'x'\n")
	configs, err := ReadUser()
	if err != nil {
		t.Fatal(err)
	}
	if e := configs.Entries(); len(e) != 2 || e[0].Name != "on" || e[0].Disabled || e[1].Name != "off" || !e[1].Disabled {
		t.Errorf("got %+v", e)
	}
}
