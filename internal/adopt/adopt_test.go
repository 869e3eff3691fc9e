package adopt

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

type files map[string]string

func (f files) ReadFile(name string) ([]byte, error) {
	if data, ok := f[name]; ok {
		return []byte(data), nil
	}
	return nil, fs.ErrNotExist
}

// adopt returns the plan for a project, and checks that its manifest accounts for every entry.
func adopt(t rapid.TB, f lock.Files) *Plan {
	t.Helper()
	configs, err := clients.Read(f)
	if err != nil {
		t.Fatal(err)
	}
	empty := &lock.Manifest{Version: lock.ManifestVersion, Servers: map[string]*lock.Server{}}
	plan, err := Into(lock.Stack{Manifest: empty}, configs, Place{Files: f, Root: "/home/me/shop", Home: "/home/me", Policy: lock.PolicyName})
	if err != nil {
		t.Fatal(err)
	}
	data, err := plan.Manifest.Marshal()
	if err == nil {
		plan.Manifest, err = lock.ParseManifest(lock.ManifestName, data)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	for _, d := range configs.Compare(lock.Stack{Manifest: plan.Manifest}, clients.Options{}) {
		if d.Entry == nil || d.Server == "" || d.Kind == clients.Undeclared {
			t.Fatalf("%s in %s is %s under\n%s", d.Name, d.File, d.Kind, data)
		}
	}
	return plan
}

func TestReferenceRepositories(t *testing.T) {
	labels, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "data", "configs"), "*", "expected.json"))
	if len(labels) == 0 {
		t.Fatal("no repositories")
	}
	for _, label := range labels {
		plan := adopt(t, workspace.Dir(filepath.Dir(label)))
		var expected any
		if err := json.Unmarshal(testkit.Read(t, label), &expected); err != nil {
			t.Fatal(err)
		}
		got, _ := canon.Marshal(map[string][]Row{"servers": plan.Found})
		if want, _ := canon.Marshal(expected); string(got) != string(want) {
			t.Errorf("%s:\ngot  %s\nwant %s", label, got, want)
		}
		if data, _ := plan.Manifest.Marshal(); strings.Contains(string(data), "not-a-real-token") {
			t.Errorf("%s: the manifest holds the secret:\n%s", label, data)
		}
	}
}

// oneLine returns a value as YAML without quotes or line breaks.
func oneLine[T any](t *testing.T, value T) string {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		t.Fatal(err)
	}
	node.Style = yaml.FlowStyle
	data, _ := yaml.Marshal(&node)
	return strings.NewReplacer(`"`, "", "'", "").Replace(strings.TrimSpace(string(data)))
}

func entry(words []string) string {
	data, _ := json.Marshal(map[string]any{"command": words[0], "args": words[1:]})
	return `{"mcpServers": {"x": ` + string(data) + `}}`
}

func TestCommandLines(t *testing.T) {
	// Words are parted by two spaces.
	for line, want := range map[string]string{
		"npx  -y  @a/b@^1  .":                        "{npm: @a/b, version: ^1, args: [.]}",
		"npx  -yq  a@latest  -p  1":                  "{npm: a, args: [-p, 1]}",
		"npx  -p  a@1  -p  b  --  c  d":              "{npm: a, version: 1, bin: c, with: [b], args: [d]}",
		"npm  --yes  exec  a  --  --x":               "{npm: a, args: [--x]}",
		"pnpm  --silent  --package=a  dlx  b":        "{npm: a, bin: b}",
		"npm  exec  a  --yes  b  --  --c":            "{npm: a, args: [b, --c]}",
		"npm  exec  --  a  --b  --  c":               "{npm: a, args: [--b, --, c]}",
		"npm  exec  a  --package=b":                  "{unmanaged: npm is given --package, which a manifest cannot hold}",
		"pnpm  dlx  -c  a":                           "{unmanaged: pnpm is given -c, which a manifest cannot hold}",
		"npx  a  pg://dev:dev@localhost:1/db":        "{npm: a, args: [pg://dev:dev@localhost:1/db]}",
		"npx  a  pg://dev:dev@db.test/db":            "{unmanaged: its entry holds a literal password in a URL, in args}",
		"npx  tsx  main.ts":                          "{npm: tsx, args: [main.ts]}",
		"npx  mine  mcp":                             "{command: npx, args: [mine, mcp]}",
		"npx  --no-install  a":                       "{command: npx, args: [--no-install, a]}",
		"npx  ./tools/a":                             "{command: npx, args: [./tools/a]}",
		"npx  --registry=https://r.example  a":       "{unmanaged: npx is given --registry, which a manifest cannot hold}",
		"npx  -y  github:a/b":                        "{unmanaged: npx fetches it from git or an address, which no registry can pin}",
		"npx  a@${V:-1}":                             "{unmanaged: a variable chooses its package or version}",
		"npx  a  /home/me/shop/src  --c=/home/me/.c": "{npm: a, args: [${workspaceFolder}/src, --c=${userHome}/.c]}",
		"npx  a  /home/me2":                          "{npm: a, args: [/home/me2]}",

		"uvx  -p3.12  --with  b[c,d]>1,<3,e  a[f]==1.*": "{pypi: a, version: ==1.*, with: [b[c,d]>1,<3, e], extras: [f], python: 3.12}",
		"uv  -q  tool  run  --from  a@latest  a.exe":    "{pypi: a}",
		"uvx  --env-file  .env  a>=1":                   "{pypi: a, version: >=1, envFile: .env}",
		"uvx  --from  .  a":                             "{command: uvx, args: [--from, ., a]}",
		"uvx  python  a.py":                             "{command: uvx, args: [python, a.py]}",
		"pipx  run  -i  https://r.example  a":           "{unmanaged: pipx is given -i, which a manifest cannot hold}",

		"docker  container  run  -ie  A_TOKEN  -eB=c  --net=host  --init  h:1/a:2  -v": "{oci: h:1/a, version: 2, args: [-v], " +
			"engineArgs: [--net, host, --init], env: {A_TOKEN: {secret: true}, B: c}}",
		"podman  run  --rm  a@sha256:0":  "{oci: a, version: sha256:0, engine: podman}",
		"docker  --context  far  run  a": "{unmanaged: docker is given --context, which a manifest cannot hold}",

		"cmd  /d  /c  npx a %APPDATA%":                      "{npm: a, args: [${APPDATA}]}",
		"cmd  /c  cd x && npx a":                            "{command: cmd, args: [/c, cd x && npx a]}",
		"cmd  /c  npx a|b":                                  "{command: cmd, args: [/c, npx a|b]}",
		`cmd  /s  /c  "npx a"`:                              "{npm: a}",
		`cmd  /c  npx a "b&c"`:                              "{npm: a, args: [b&c]}",
		"env  -  A=b  uvx  a":                               "{pypi: a, env: {A: b}}",
		"./my tools/a  b":                                   "{command: ./my tools/a, args: [b]}",
		"/usr/bin/env  A=b  uvx  a":                         "{pypi: a, env: {A: b}}",
		`sh  -c  A=b exec npx a "$U/x" ~/y $PWD 'q r' s\ t`: "{npm: a, args: [${U}/x, ${userHome}/y, ${workspaceFolder}, q r, s t], env: {A: b}}",
		"sh  -c  npx a $(cat k)":                            "{unmanaged: its script computes an argument}",
		"bash  -lc  node a.js":                              "{command: bash, args: [-lc, node a.js]}",
		"sh  -c  . ./.env; a ${U} $V ${workspaceFolder}":    "{command: sh, args: [-c, . ./.env; a $${U} $V ${workspaceFolder}], env: {U: {}, V: {}}}",
		`node "my tools\a.js"`:                              `{command: node, args: [my tools\a.js]}`,

		"mcpm  guard  run  --inner  --server-name  x  --orig-hash  0  --  npx  a":         "{npm: a}",
		"/bin/node  /m/dist/index.js  guard  run  --inner  --orig-hash  0  --  uvx  a  b": "{pypi: a, args: [b]}",
		"npx  protect-mcp@1  --cedar  .  --enforce  --  npx  a  b":                        "{npm: a, args: [b]}",
		"protect-mcp  --  node  a.js":                                                     "{command: node, args: [a.js]}",
		"npx  protect-mcp  --cedar  cedar  --  npx  a":                                    "{unmanaged: protect-mcp guards it with a policy that is not the projects}",
		"protect-mcp  --policy  p.json  --  node  a.js":                                   "{unmanaged: protect-mcp guards it with a JSON policy}",
		"mcpgate  run  x  --pin  sha256:0":                                                "{unmanaged: its entry starts mcpgate, and the manifest that defined it is gone}",
	} {
		f := files{".mcp.json": entry(strings.Split(line, "  ")), "package.json": `{"devDependencies": {"mine": "1"}}`, "my tools/a": ""}
		if got := oneLine(t, adopt(t, f).Manifest.Servers["x"]); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}

func TestAVariableInAnImageKeepsItsColons(t *testing.T) {
	for reference, want := range map[string][2]string{
		"${I:-a/b:1}": {"${I:-a/b:1}", ""}, "${R:-h:1}/a:${T:-2}": {"${R:-h:1}/a", "${T:-2}"}, "a:1@sha256:0": {"a", "1@sha256:0"},
	} {
		if image, version := splitImage(reference); [2]string{image, version} != want {
			t.Errorf("%s: %s, %s", reference, image, version)
		}
	}
}

func TestGeminisServerCommandIsSeen(t *testing.T) {
	plan := adopt(t, files{".gemini/settings.json": `{"mcp": {"serverCommand": "npx a"}}`})
	if s := plan.Manifest.Servers["serverCommand"]; s == nil || s.Unmanaged == "" || plan.Found[0].Package != "a" {
		t.Errorf("%+v, %+v", s, plan.Found)
	}
}

func TestDifferencesBetweenClients(t *testing.T) {
	plan := adopt(t, files{
		".mcp.json":          `{"mcpServers": {"x": {"command": "npx", "args": ["a", "1"], "env": {"A": "${A}", "B": "b"}}, "y": {"url": "https://y.example", "oauth": {"clientId": "c"}}}}`,
		".cursor/mcp.json":   `{"mcpServers": {"x": {"command": "npx a@latest 1", "env": {"A": "${env:A}"}}}}`,
		".codex/config.toml": "[mcp_servers.x]\ncommand = 'npx'\nargs = ['a']\nenv_vars = ['A']\ncwd = 'src'\nenabled = false",
		".vscode/mcp.json":   `{"servers": {"x": {"command": "npx", "args": ["a@2"]}}}`,
		"opencode.json":      `{"mcp": {"x": {"command": ["a"]}}, "mcpServers": {"x": {"command": "b"}}}`,
	})
	for name, want := range map[string]string{
		"x": "{npm: a, args: [1], env: {A: {}}, clients: [claude-code, codex, cursor], " +
			"overrides: {claude-code: {env: {B: b}}, codex: {args: [], cwd: src, disabled: true}}}",
		"x-vscode":   "{npm: a, version: 2, as: x, clients: [vscode]}",
		"x-opencode": "{as: x, unmanaged: one client has two different entries of this name, clients: [opencode]}",
		"y":          "{url: https://y.example, guard: false, clients: [claude-code]}",
	} {
		if got := oneLine(t, plan.Manifest.Servers[name]); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestAFieldThatTheClientIgnoresDoesNotComeAlive(t *testing.T) {
	entry := `{"mcpServers": {"x": {"command": "a", "cwd": "src"}}}`
	plan := adopt(t, files{".mcp.json": entry, ".cursor/mcp.json": entry})
	got := oneLine(t, plan.Manifest.Servers["x"]) + oneLine(t, plan.Adopted["x"])
	if want := "{command: a, overrides: {cursor: {cwd: src}}}[Claude Code ignores its cwd, which will go]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASecretIsNeverCopied(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3xZ9", 6)
	for _, e := range []string{
		`"command": "a", "env": {"GITHUB_TOKEN": "@"}`,
		`"command": "a", "env": {"X": "${X:-@}"}`,
		`"command": "sh", "args": ["-c", "T=@ npx a"]`,
		`"command": "npx a --token @"`,
		`"url": "https://x.example/mcp?key=@"`,
		`"url": "https://x.example", "headers": {"Authorization": "Bearer @"}`,
	} {
		plan := adopt(t, files{".mcp.json": `{"mcpServers": {"x": {` + strings.Replace(e, "@", token, 1) + `}}}`})
		shown := oneLine(t, plan.Manifest.Servers) + oneLine(t, plan.Found) + oneLine(t, plan.Adopted)
		if strings.Contains(shown, token[4:]) || !strings.Contains(shown, "holds a literal") {
			t.Errorf("%s gave %s", e, shown)
		}
	}
}

func TestAnyCommandLineGivesAValidManifest(t *testing.T) {
	word := rapid.SampledFrom(append(strings.Fields(`npx npm exec uvx uv tool run docker container sh cmd /c env mcpm guard node -- - -c -p -e -S --from --with
		a @ @a/b a@ a[ a== A=b = : a/b:c ${A} ${ $( ' " ~ . && exec`), "", " ", "a b", "A= exec", "A[1]=x b", "A=(x) b"))
	testkit.Property(t, func(t *rapid.T) {
		adopt(t, files{".mcp.json": entry(rapid.SliceOfN(word, 1, 7).Draw(t, "words"))})
	})
}
