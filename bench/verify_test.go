package bench

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkVerifyOffline verifies 20 npm servers in three clients, with the starter policy,
// against an empty program.
func BenchmarkVerifyOffline(b *testing.B) {
	u := lockedProject(b, 20, integrityOf)
	u.Run(mcpgate(b), "policy", "init")
	compare(b, func() { u.Run(emptyProgram(b)) }, func() { u.Run(mcpgate(b), "verify", "--offline") })
}

// BenchmarkVerifyOnline verifies 50 npm servers against one, at 50 ms a request.
func BenchmarkVerifyOnline(b *testing.B) {
	registries := fakeregistry.New()
	defer registries.Close()
	for _, variable := range registries.Env() {
		name, value, _ := strings.Cut(variable, "=")
		b.Setenv(name, value)
	}
	project := func(servers int) func() {
		u := lockedProject(b, servers, func(name string) string {
			registries.Publish(fakeregistry.Release{Kind: "npm", Name: name, Version: "1.0.0"})
			release, err := registry.New(nil).Release(b.Context(), lock.NPM, name, "1.0.0")
			if err != nil {
				b.Fatal(err)
			}
			return release.Hashes[0]
		})
		u.Env = append(u.Env, registries.Env()...)
		return func() { u.Run(mcpgate(b), "verify") }
	}
	one, fifty := project(1), project(50)
	registries.Behave("up", 50*time.Millisecond)
	compare(b, one, fifty)
}

func integrityOf(content string) string {
	sum := sha512.Sum512([]byte(content))
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

// lockedProject writes a project as lock and up would. Each server has a dependency lock of 50 KB
// and a surface of 15 KB, about the sizes of the reference file system server's.
func lockedProject(b *testing.B, servers int, publish func(name string) (integrity string)) *testkit.User {
	b.Helper()
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	u := testkit.NewUser(b, mcpgate(b))
	manifest := []byte("version: \"1\"\nclients: [claude-code, vscode, cursor]\nservers:\n")
	for i := range servers {
		manifest = fmt.Appendf(manifest, "  server-%d:\n    npm: server-%[1]d\n    version: \"^1.0.0\"\n    args: [--root, docs]\n    env:\n      API_TOKEN: {required: true, secret: true}\n", i)
	}
	u.Write(lock.ManifestName, string(manifest))
	m, err := lock.ParseManifest(lock.ManifestName, manifest)
	check(err)
	stack := lock.Stack{Manifest: m, Lock: &lock.File{Servers: map[string]*lock.Entry{}}}
	store := func(name, content string) string {
		u.Write(name, content)
		return lock.FileDigest(name, []byte(content))
	}
	for name, server := range m.Servers {
		integrity := publish(name)
		stack.Lock.Servers[name] = &lock.Entry{
			Spec: server.Spec(),
			Artifact: lock.Artifact{
				RegistryType: lock.NPM, Identifier: name, PackageVersion: "1.0.0", Bin: name,
				NPMIntegrity: &lock.NPMIntegrity{NPMVersion: "1.0.0", Integrity: integrity},
				Deps:         store(lock.DepsPath(name, lock.NPM), packageLock(name, integrity)),
			},
			Capture: lock.Capture{Surface: store(lock.SurfacePath(name, ""), surfaceOf(b, name))},
		}
	}
	data, err := stack.Lock.Marshal()
	check(err)
	u.Write(lock.PathFor(lock.ManifestName), string(data))
	configs, err := clients.Read(workspace.Dir(u.Dir))
	check(err)
	changes, err := configs.Changes(configs.Compare(stack, clients.Options{}))
	check(err)
	check(safefile.Apply(u.Dir, changes))
	return u
}

func packageLock(name, integrity string) string {
	const entry = `,
    "node_modules/%s": {
      "version": "1.0.0",
      "integrity": %q,
      "license": "MIT",
      "dependencies": {
        "content-type": "^1.0.5",
        "debug": "^4.4.0",
        "http-errors": "^2.0.0"
      },
      "engines": {
        "node": ">= 18"
      }
    }`
	content := fmt.Sprintf("{\n  \"lockfileVersion\": 3,\n  \"packages\": {\n    \"\": {\"dependencies\": {%q: \"1.0.0\"}}"+entry, name, name, integrity)
	for i := 0; len(content) < 50_000; i++ {
		dependency := fmt.Sprint("dependency-", i)
		content += fmt.Sprintf(entry, dependency, integrityOf(dependency))
	}
	return content + "\n  }\n}\n"
}

func surfaceOf(b *testing.B, name string) string {
	const prose = "Read the complete contents of a file as text. Handles various encodings, and gives a detailed error if the file cannot be read. "
	var s lock.Surface
	for i := range 14 {
		tool := fmt.Sprintf("%s_tool_%d", name, i)
		s.Tools = append(s.Tools, lock.Item{Name: tool, JSON: fmt.Appendf(nil, `{"annotations":{"readOnlyHint":true},"description":%q,"inputSchema":{"properties":{`+
			`"head":{"description":"Return only the first lines of the file","type":"number"},"path":{"description":"The file to read","type":"string"}},`+
			`"required":["path"],"type":"object"},"name":%q}`, strings.Repeat(prose, 4), tool)})
	}
	data, err := s.Marshal()
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}
