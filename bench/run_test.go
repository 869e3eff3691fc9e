//go:build linux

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

func listTools(b *testing.B, server *exec.Cmd) {
	if tools, err := testkit.ListTools(server); err != nil || !strings.Contains(tools, "inputSchema") {
		b.Fatal(tools, err)
	}
}

// BenchmarkRun times a launch, to the first list of tools, beside the same server under a warm npx.
// It needs npm and its registry.
func BenchmarkRun(b *testing.B) {
	if _, err := exec.LookPath("npx"); err != nil {
		b.Skip(err)
	}
	u := testkit.NewUser(b, mcpgate(b))
	if err := os.CopyFS(u.Dir, os.DirFS(filepath.Join(testkit.Root(), "examples", "team"))); err != nil {
		b.Fatal(err)
	}
	u.Run(mcpgate(b), "up", "--frozen", "--yes")
	stack, err := lock.Load(workspace.Dir(u.Dir), lock.ManifestName)
	if err != nil {
		b.Fatal(err)
	}
	for _, line := range [][]string{{"files", "."}, {"memory"}} {
		name, args := line[0], line[1:]
		b.Run(name, func(b *testing.B) {
			p, err := stack.Pinned(name, "")
			if err != nil {
				b.Fatal(err)
			}
			npx := func() {
				listTools(b, u.Command("npx", append([]string{"-y", p.Artifact.Identifier + "@" + p.Artifact.PackageVersion}, args...)...))
			}
			npx()
			t := compare(b, npx, func() { listTools(b, u.Command(mcpgate(b), "run", name, "--pin", p.Pin())) })
			holdRatio("`run`, to the first list of tools: `"+name+"` in `examples/team`", t, "a warm `npx -y`", 0.5)
		})
	}
}
