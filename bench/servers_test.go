package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

// BenchmarkServerCommands times those that need no network against an empty program, with 20 servers
// in three clients, and 10,000 in the copy of the registry's list.
func BenchmarkServerCommands(b *testing.B) {
	u := lockedProject(b, 20, integrityOf)
	for _, variable := range u.Env {
		if name, value, _ := strings.Cut(variable, "="); name == "HOME" || name == "USERPROFILE" || name == "MCPGATE_REGISTRY" {
			b.Setenv(name, value)
		}
	}
	var list registry.Catalogue
	for i := range 10_000 {
		list.Servers = append(list.Servers, registry.Summary{
			Name: fmt.Sprintf("io.github.owner%d/topic%d-mcp", i, i%500), Version: "1.0.0", Transport: "stdio", Status: registry.Active,
			Description: fmt.Sprintf("Reads, searches and edits the records of topic%d, through its public API.", i%300),
		})
	}
	if err := list.Save(); err != nil {
		b.Fatal(err)
	}
	for _, line := range []string{"list", "sync --check", "export", "alias --list", "search topic7 --offline", "import --dry-run"} {
		args := strings.Fields(line)
		b.Run(args[0], func(b *testing.B) {
			compare(b, func() { u.Run(emptyProgram(b)) }, func() { u.Run(mcpgate(b), args...) })
		})
	}
	files := map[string]string{}
	for _, name := range []string{lock.ManifestName, lock.PathFor(lock.ManifestName), ".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"} {
		files[name] = u.Read(name)
	}
	restore := func() {
		for name, content := range files {
			u.Write(name, content)
		}
	}
	for _, command := range []string{"disable", "remove"} {
		b.Run(command, func(b *testing.B) {
			compareAfter(b, restore, func() { u.Run(emptyProgram(b)) }, func() { u.Run(mcpgate(b), command, "server-3", "--yes") })
		})
	}
}
