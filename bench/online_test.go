package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkGateOnline checks 50 servers against one, at 50 ms a request. Each is a listed npm package
// with 100 dependencies and an advisory of its own, and OSV's cache is empty.
func BenchmarkGateOnline(b *testing.B) {
	const latency, dependencies = 50 * time.Millisecond, 100
	registries, osv := fakeregistry.New(), fakeosv.New()
	defer registries.Close()
	defer osv.Close()
	registries.Behave("up", latency)
	osv.Behave("up", latency)
	project := func(servers int) *testkit.User {
		u := testkit.NewUser(b, mcpgate(b))
		u.Env = append(append(u.Env, registries.Env()...), "MCPGATE_OSV="+osv.URL)
		manifest, locked := "version: \"1\"\nservers:\n", &lock.File{Servers: map[string]*lock.Entry{}}
		for i := range servers {
			pkg := fmt.Sprintf("server-%d-of-%d", i, servers)
			name, release := "io.github.acme/"+pkg, fakeregistry.Release{Kind: "npm", Name: pkg, Version: "1.0.0"}
			manifest += fmt.Sprintf("  %s: {version: latest}\n", name)
			registries.Publish(release)
			registries.Publish(fakeregistry.Release{Kind: "listing", Name: name, Version: "1.0.0", Content: fmt.Appendf(nil,
				`{"packages": [{"registryType": "npm", "identifier": %q, "version": "1.0.0", "transport": {"type": "stdio"}}]}`, pkg)})
			if err := osv.Add(fmt.Appendf(nil, `{"id": "GHSA-%s", "modified": "1", "database_specific": {"severity": "LOW"}}`, pkg), pkg+"@1.0.0"); err != nil {
				b.Fatal(err)
			}
			var tree strings.Builder
			fmt.Fprintf(&tree, `{"lockfileVersion": 3, "packages": {"": {"dependencies": {%q: "1.0.0"}}`, pkg)
			for j := range dependencies + 1 {
				folder := fmt.Sprint(pkg, "-", j)
				if j == 0 {
					folder = pkg
				}
				fmt.Fprintf(&tree, ",\n"+`"node_modules/%s": {"version": "1.0.0", "integrity": %q}`, folder, release.Integrity())
			}
			file, data := lock.DepsPath(name, lock.NPM), tree.String()+"}}\n"
			u.Write(file, data)
			locked.Servers[name] = &lock.Entry{
				Spec: (&lock.Server{Source: lock.Source{Version: lock.Latest}}).Spec(), Version: "1.0.0", Artifact: lock.Artifact{
					RegistryType: lock.NPM, Identifier: pkg, PackageVersion: "1.0.0", Deps: lock.FileDigest(file, []byte(data)),
					NPMIntegrity: &lock.NPMIntegrity{NPMVersion: "1.0.0", Integrity: release.Integrity()},
				},
			}
		}
		data, err := locked.Marshal()
		if err != nil {
			b.Fatal(err)
		}
		u.Write("mcpm.yaml", manifest)
		u.Write("mcpm-lock.yaml", string(data))
		return u
	}
	one, fifty := project(1), project(50)
	for _, command := range []string{"verify", "audit"} {
		b.Run(command, func(b *testing.B) {
			forget := func() { _, _ = os.RemoveAll(one.Home+"/.mcpm"), os.RemoveAll(fifty.Home+"/.mcpm") }
			compareAfter(b, forget, func() { one.Run(mcpgate(b), command) }, func() { fifty.Run(mcpgate(b), command) })
		})
	}
}
