package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkClientConfigs reads and compares eight clients' configs of 20 servers. The baseline reads the manifest.
func BenchmarkClientConfigs(b *testing.B) {
	root := b.TempDir()
	files := workspace.Dir(root)
	var manifest strings.Builder
	fmt.Fprintf(&manifest, "version: \"1\"\nclients: [%s]\nservers:\n", strings.Join(lock.ClientIDs, ", "))
	for i := range 20 {
		fmt.Fprintf(&manifest, "  s%d: {command: serve, args: [a, b], env: {TOKEN: {secret: true}}}\n", i)
	}
	testkit.Write(b, filepath.Join(root, lock.ManifestName), manifest.String())
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	m, err := lock.LoadManifest(files, lock.ManifestName)
	must(err)
	stack := lock.Stack{Manifest: m, Lock: &lock.File{Servers: map[string]*lock.Entry{}}}
	for name, s := range m.Servers {
		stack.Lock.Servers[name] = &lock.Entry{Spec: s.Spec(), Artifact: lock.Artifact{RegistryType: lock.Command, Identifier: s.Command}}
	}
	configs, err := clients.Read(files)
	must(err)
	changes, err := configs.Changes(configs.Compare(stack, clients.Options{}))
	must(err)
	must(safefile.Apply(root, changes))

	compare(b, func() {
		_, err := lock.LoadManifest(files, lock.ManifestName)
		must(err)
	}, func() {
		configs, err := clients.Read(files)
		must(err)
		if found := configs.Compare(stack, clients.Options{}); len(found) != 7*20 || found[0].Kind != clients.Match {
			b.Fatalf("found %v", found)
		}
	})
}
