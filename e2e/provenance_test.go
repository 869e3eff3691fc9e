//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/testkit/fakesigstore"
)

func TestPyPIProvenance(t *testing.T) {
	index, sigstore := fakeregistry.New(), fakesigstore.New()
	defer index.Close()
	index.ServeProofs(true)
	release := wheel(t, "clock-server", "1.0", "", strings.NewReplacer(", tick_helper", "", "tick_helper.TEXT", `"Ticks."`).Replace(pythonServer))
	build := fakesigstore.Build{
		Issuer: "https://gitlab.com", Repository: "https://gitlab.com/acme/clock", RepositoryID: "55", Workflow: "/.gitlab-ci.yml",
		Predicate: "https://docs.pypi.org/attestations/publish/v1",
	}
	build.Subject, build.Digest = release.Subject()
	release.Bundle = sigstore.Attest(build)
	index.Publish(release)

	u := testkit.NewUser(t, mcpgate)
	u.Env = append(append(u.Env, sigstore.Serve(t.TempDir(), t.Cleanup)...), "UV_DEFAULT_INDEX="+index.URL+"/simple", "UV_PYTHON_DOWNLOADS=never")
	u.Write("mcpm.yaml", "version: \"1\"\npolicy: {requireProvenance: true}\nservers:\n  clock:\n    pypi: clock-server\n    version: \"1.0\"\n")
	u.Run(mcpgate, "lock")
	if locked := u.Read("mcpm-lock.yaml"); !strings.Contains(locked, "workflowPath: .gitlab-ci.yml") || !strings.Contains(locked, `repositoryId: "55"`) {
		t.Fatal(locked)
	}
	u.Run(mcpgate, "verify")

	release.Bundle = nil
	index.Publish(release)
	for served, want := range map[bool]string{true: "error[provenance-lost]", false: "serves no attestations"} {
		index.ServeProofs(served)
		if out, err := u.Command(mcpgate, "verify").CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("want %q, got %s", want, out)
		}
	}
}
