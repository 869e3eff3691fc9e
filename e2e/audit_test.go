//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
)

// TestFixTakesLowestFixedVersions has the real tools raise two dependencies, of which the server's
// range for one rules the fix out.
func TestFixTakesLowestFixedVersions(t *testing.T) {
	for _, c := range []struct{ kind, ecosystem, file string }{{"npm", "npm", "package-lock.json"}, {"pypi", "PyPI", "requirements.txt"}} {
		t.Run(c.kind, func(t *testing.T) {
			index, osv := fakeregistry.New(), fakeosv.New()
			defer index.Close()
			defer osv.Close()
			publish := func(name, version string) {
				r := fakeregistry.Release{Kind: "npm", Name: name, Version: version}
				metadata := ""
				if name == "clock" {
					r.Needs, metadata = []string{"free", "held@^1.0.0", "still"}, "Requires-Dist: free\nRequires-Dist: held<2\nRequires-Dist: still\n"
				}
				if c.kind == "pypi" {
					r = wheel(t, name, version, metadata, "")
				}
				index.Publish(r)
			}
			for _, name := range []string{"clock", "free", "held", "still"} {
				publish(name, "1.0.0")
			}
			u := testkit.NewUser(t, mcpgate)
			u.Env = append(append(u.Env, index.Env()...), "MCPGATE_OSV="+osv.URL, "UV_PYTHON_DOWNLOADS=never", "npm_config_cache="+t.TempDir())
			u.Write("mcpm.yaml", fmt.Sprintf("version: \"1\"\nservers:\n  clock: {%s: clock, disabled: true}\n", c.kind))
			u.Run(mcpgate, "lock")

			publish("still", "1.1.0")
			for name, fixed := range map[string]string{"free": "1.0.2", "held": "2.0.0"} {
				publish(name, fixed)
				publish(name, "3.0.0")
				if err := osv.Add(fmt.Appendf(nil, `{"id": "GHSA-%s", "affected": [{"package": {"name": %[1]q, "ecosystem": %q},
					"ranges": [{"type": "ECOSYSTEM", "events": [{"fixed": %q}]}]}]}`, name, c.ecosystem, fixed), name+"@1.0.0"); err != nil {
					t.Fatal(err)
				}
			}
			out := u.Exits(1, mcpgate, "audit", "--fix")
			tree, err := deps.Parse(c.file, []byte(u.Read(".mcpm/deps/clock/"+c.file)))
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(tree.Packages); got != "[clock@1.0.0 free@1.0.2 held@1.0.0 still@1.0.0]" || !strings.Contains(out, "held@1.0.0 stays") {
				t.Fatalf("the tree is %s\n%s", got, out)
			}
			if out := u.Run(mcpgate, "lock"); !strings.Contains(out, "up to date") {
				t.Fatal(out)
			}
		})
	}
}
