package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkLockOnline locks 50 servers against one, at 50 ms a request. Each is a name in the MCP Registry
// with a remote address, so the time is that of resolving and capturing, and none is npm's or uv's.
func BenchmarkLockOnline(b *testing.B) {
	const latency = 50 * time.Millisecond
	registries := fakeregistry.New()
	defer registries.Close()
	registries.Behave("up", latency)
	server := fakemcp.Handler(`{"tools": [{"name": "echo", "description": "Echoes.", "inputSchema": {"type": "object"}}]}`)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		server.ServeHTTP(w, r)
	}))
	defer remote.Close()
	project := func(servers int) func() {
		u := testkit.NewUser(b, mcpgate(b))
		u.Env = append(u.Env, registries.Env()...)
		manifest := "version: \"1\"\nservers:\n"
		for i := range servers {
			name := fmt.Sprintf("io.github.acme/server-%d", i)
			manifest += fmt.Sprintf("  %s: {version: latest}\n", name)
			registries.Publish(fakeregistry.Release{Kind: "listing", Name: name, Version: "1.0.0",
				Content: fmt.Appendf(nil, `{"remotes": [{"type": "streamable-http", "url": %q}]}`, remote.URL)})
		}
		u.Write("mcpm.yaml", manifest)
		return func() {
			u.Run("rm", "-rf", ".mcpm", "mcpm-lock.yaml")
			u.Run(mcpgate(b), "lock")
			u.Read(".mcpm/surface/" + lock.Slug("io.github.acme/server-0") + ".json")
		}
	}
	compare(b, project(1), project(50))
}
