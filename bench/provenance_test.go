package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/testkit/fakesigstore"
)

// BenchmarkVerifyProvenance is [BenchmarkVerifyOnline] for packages that are all signed and attested.
func BenchmarkVerifyProvenance(b *testing.B) {
	registries, sigstore := fakeregistry.New(), fakesigstore.New()
	defer registries.Close()
	registries.ServeProofs(true)
	env := append(registries.Env(), sigstore.Serve(b.TempDir(), b.Cleanup)...)
	project := func(servers int) func() {
		u := lockedProject(b, servers, func(name string) string {
			r := fakeregistry.Release{Kind: "npm", Name: name, Version: "1.0.0"}
			build := fakesigstore.Build{Issuer: "https://gitlab.com", Repository: "https://gitlab.com/acme/" + name, Predicate: "https://slsa.dev/provenance/v1"}
			build.Subject, build.Digest = r.Subject()
			r.Bundle = sigstore.Attest(build)
			registries.Publish(r)
			return integrityOf(name + "@1.0.0\n")
		})
		u.Env = append(u.Env, env...)
		return func() {
			if out := u.Run(mcpgate(b), "verify"); strings.Contains(out, "provenance") {
				b.Fatal(out)
			}
		}
	}
	one, fifty := project(1), project(50)
	registries.Behave("up", 50*time.Millisecond)
	compare(b, one, fifty)
}
