//go:build linux

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/testkit/fakesigstore"
	"github.com/mcpgate/mcpgate/lock"
)

const latency = 50 * time.Millisecond

// BenchmarkOnline sets 50 servers beside one, at 50 ms a request.
func BenchmarkOnline(b *testing.B) {
	against := func(b *testing.B, one, fifty *project, command, before string) {
		line := run{args: []string{mcpgate(b), command}, mayFind: command == "audit"}
		t := compareAfter(b, func() { one.sh(b, before); fifty.sh(b, before) }, func() { one.run(b, line) }, func() { fifty.run(b, line) })
		holdRatio("`"+command+"`, 50 servers, 50 ms a request", t, "one server", 5)
	}
	b.Run("lock", func(b *testing.B) {
		against(b, remoteProject(b, 1), remoteProject(b, 50), "lock", "rm -rf .mcpm mcpm-lock.yaml")
	})
	b.Run("gate", func(b *testing.B) {
		one, fifty := attestedProject(b, 1), attestedProject(b, 50)
		for _, command := range []string{"verify", "audit"} {
			b.Run(command, func(b *testing.B) { against(b, one, fifty, command, `rm -rf "$HOME/.mcpm"`) })
		}
	})
}

// remoteProject has listed servers with a remote address, so that none of the time is npm's or uv's.
func remoteProject(b *testing.B, servers int) *project {
	p := newProject(b)
	p.registries.Behave("up", latency)
	server := fakemcp.Handler(string(script(b, goTools(b, toolsEach))))
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		server.ServeHTTP(w, r)
	}))
	b.Cleanup(remote.Close)
	for i := range servers {
		p.registries.Publish(fakeregistry.Release{Kind: "listing", Name: "io.github.acme/" + serverName(i), Version: "1.0.0",
			Content: fmt.Appendf(nil, `{"remotes": [{"type": "streamable-http", "url": %q}]}`, remote.URL)})
	}
	p.declareListed(servers)
	return p
}

// attestedProject has listed npm packages, each signed, attested, and with an advisory of its own.
func attestedProject(b *testing.B, servers int) *project {
	p, osv, sigstore := newProject(b), fakeosv.New(), fakesigstore.New()
	b.Cleanup(osv.Close)
	p.Env = append(append(p.Env, "MCPGATE_OSV="+osv.URL), sigstore.Serve(b.TempDir(), b.Cleanup)...)
	p.registries.ServeProofs(true)
	p.declare(b, servers)
	for i := range servers {
		name := serverName(i)
		p.registries.Change("npm", name, "1.0.0", func(r *fakeregistry.Release) {
			build := fakesigstore.Build{Issuer: "https://gitlab.com", Repository: "https://gitlab.com/acme/" + name, Predicate: "https://slsa.dev/provenance/v1"}
			build.Subject, build.Digest = r.Subject()
			r.Bundle = sigstore.Attest(build)
		})
		must(b, osv.Add(fmt.Appendf(nil, `{"id": "GHSA-%s", "modified": "1", "database_specific": {"severity": "LOW"}}`, name), name+"@1.0.0"))
	}
	p.declareListed(servers)
	p.sh(b, "mcpgate lock")
	if locked := p.Read(lock.PathFor(lock.ManifestName)); strings.Count(locked, "gitlab.com/acme/") < servers {
		b.Fatalf("not all are attested:\n%.2000s", locked)
	}
	p.registries.Behave("up", latency)
	osv.Behave("up", latency)
	return p
}

func (p *project) declareListed(servers int) {
	manifest := []byte("version: \"1\"\nservers:\n")
	for i := range servers {
		manifest = fmt.Appendf(manifest, "  io.github.acme/%s: {version: \"^1.0.0\"}\n", serverName(i))
	}
	p.Write(lock.ManifestName, string(manifest))
}
