package project

import (
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
)

func TestUpgradeOfImagesAndAddresses(t *testing.T) {
	registries := fakeregistry.New()
	defer registries.Close()
	remote := httptest.NewServer(fakemcp.Handler(`{"instructions": "Hello."}`))
	defer remote.Close()
	t.Setenv("MCPGATE_REGISTRY", registries.URL)
	t.Setenv("HOME", t.TempDir())
	image := registries.Host() + "/acme/db"
	digest, err := registries.PublishImage("acme/db:2.0.1")
	if err != nil {
		t.Fatal(err)
	}
	// The listing has since been edited to another tag, which the upgrade must not follow.
	registries.Publish(fakeregistry.Release{Kind: "listing", Name: "io.github.acme/db", Version: "2.0.1",
		Content: fmt.Appendf(nil, `{"packages": [{"registryType": "oci", "identifier": "%s:edited"}]}`, image)})

	p := &Project{Root: t.TempDir(), Manifest: "mcpm.yaml", Progress: t.Logf}
	write := func(name, content string) { testkit.Write(t, filepath.Join(p.Root, name), content) }
	write("mcpm.yaml", fmt.Sprintf("version: \"1\"\nservers:\n  io.github.acme/db: {version: 2.0.1, disabled: true}\n  docs: {url: %q}\n", remote.URL))
	write("mcpm-lock.yaml", fmt.Sprintf(`lockfileVersion: 1
servers:
  docs: {url: %q}
  io.github.acme/db:
    {version: 2.0.1, registryType: oci, identifier: "%s:2.0.1", packageVersion: 2.0.1, trust: {score: 59, maxPossible: 80, level: caution}}
`, remote.URL, image))
	result, err := p.Lock(t.Context(), LockOptions{})
	if err != nil || result.Err() != nil {
		t.Fatal(err, result)
	}
	if db := result.Lock.Servers["io.github.acme/db"]; db.Identifier != image || db.ImageDigest != digest || db.Trust == nil || result.Lock.Servers["docs"].Surface == "" {
		t.Fatalf("the lock is\n%s", testkit.Read(t, p.Root, "mcpm-lock.yaml"))
	}

	// A checkout with CRLF line ends is up to date as it is.
	for _, c := range result.Changes {
		write(c.Path, strings.ReplaceAll(string(c.Data), "\n", "\r\n"))
	}
	if result, err = p.Lock(t.Context(), LockOptions{Offline: true}); err != nil || result.Err() != nil || len(result.Changes) > 0 {
		t.Fatal(err, result)
	}
}
