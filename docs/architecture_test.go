package docs

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// TestLayers holds the imports to the table in ARCHITECTURE.md.
func TestLayers(t *testing.T) {
	_, table, _ := strings.Cut(string(testkit.Read(t, "..", "ARCHITECTURE.md")), "## Layers")
	table, _, _ = strings.Cut(table, "\n## ")
	depth := map[string]int{}
	for i, row := range strings.Split(table, "\n| ")[1:] {
		for _, m := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row, -1) {
			depth[m[1]] = i
		}
	}

	list := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...")
	list.Dir = testkit.Root()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/mcpgate/mcpgate/"
	short := strings.NewReplacer(module+"internal/", "", module, "").Replace
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := short(paths[0])
		if strings.HasPrefix(from, "testkit") {
			continue
		}
		if depth[from] == 0 {
			t.Errorf("ARCHITECTURE.md does not place %s", from)
		}
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module) && depth[short(path)] < depth[from] {
				t.Errorf("%s imports %s, which is not below it", from, short(path))
			}
		}
	}
}
