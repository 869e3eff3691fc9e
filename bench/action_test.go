//go:build linux

package bench

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// BenchmarkAction times the steps by which the Action gets mcpgate, on a runner that has the modules and no build cache.
func BenchmarkAction(b *testing.B) {
	var action struct {
		Runs struct{ Steps []struct{ Name, Run string } }
	}
	must(b, yaml.Unmarshal(testkit.Read(b, testkit.Root(), "action.yml"), &action))

	releases := b.TempDir()
	const name = "mcpgate_1.0.0_linux_amd64.tar.gz"
	archive := filepath.Join(releases, name)
	must(b, exec.Command("tar", "-czf", archive, "-C", filepath.Dir(mcpgate(b)), "mcpgate").Run())
	list := fmt.Sprintf("%x  %s\n", sha256.Sum256(testkit.Read(b, archive)), name)
	testkit.Write(b, filepath.Join(releases, "checksums.txt"), list)
	server := httptest.NewServer(http.StripPrefix("/v1.0.0", http.FileServer(http.Dir(releases))))
	defer server.Close()

	for _, step := range action.Runs.Steps {
		if step.Name != "Download mcpgate" && step.Name != "Identify the sources" && step.Name != "Build mcpgate" {
			continue
		}
		b.Run(step.Name, func(b *testing.B) {
			empty := emptyProgram(b)
			t := compare(b, func() { must(b, exec.Command(empty).Run()) }, func() {
				cmd := exec.Command("bash", "-eo", "pipefail", "-c", step.Run)
				cmd.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+testkit.Root(), "GITHUB_OUTPUT="+os.DevNull,
					"RUNNER_TEMP="+b.TempDir(), "RUNNER_OS=Linux", "RUNNER_ARCH=X64", "GOCACHE="+b.TempDir(), "CGO_ENABLED=0",
					"VERSION=1.0.0", "RELEASES="+server.URL, fmt.Sprintf("CHECKSUM=%x", sha256.Sum256([]byte(list))))
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
			})
			notePath("the Action's step \""+step.Name+"\"", 1, t, 0, 0)
		})
	}
}
