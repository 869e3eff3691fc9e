package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkRun times a launch, to the first list of tools, beside the same server under a warm npx.
// It needs npm and its registry.
func BenchmarkRun(b *testing.B) {
	u := testkit.NewUser(b, mcpgate(b))
	if err := os.CopyFS(u.Dir, os.DirFS(filepath.Join(testkit.Root(), "examples", "team"))); err != nil {
		b.Fatal(err)
	}
	u.Run(mcpgate(b), "up", "--frozen")
	stack, err := lock.Load(workspace.Dir(u.Dir), lock.ManifestName)
	if err != nil {
		b.Fatal(err)
	}
	launch := func(b *testing.B, server *exec.Cmd) {
		if tools, err := testkit.ListTools(server); err != nil || !strings.Contains(tools, "inputSchema") {
			b.Fatal(tools, err)
		}
	}
	for name, args := range map[string][]string{"files": {"."}, "memory": nil} {
		b.Run(name, func(b *testing.B) {
			p, err := stack.Pinned(name, "")
			if err != nil {
				b.Fatal(err)
			}
			npx := func() {
				launch(b, u.Command("npx", append([]string{"-y", p.Artifact.Identifier + "@" + p.Artifact.PackageVersion}, args...)...))
			}
			npx()
			compare(b, npx, func() { launch(b, u.Command(mcpgate(b), "run", name, "--pin", p.Pin())) })
		})
	}
}
