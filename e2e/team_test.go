//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

const realServers = `{
    "files": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem@latest", "."]},
    "memory": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]},
    "everything": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-everything"]}
  }`

// TestTeam follows a team from three unpinned configs to a gate that catches each drift.
func TestTeam(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write(".mcp.json", "{\n  \"mcpServers\": "+realServers+"\n}\n")
	u.Write(".cursor/mcp.json", "{\n  \"mcpServers\": "+realServers+"\n}\n")
	u.Write(".vscode/mcp.json", "// Ours.\n{\n  \"servers\": "+realServers+"\n}\n")
	u.Write("greeting.txt", "hello from the repository")
	u.Run(mcpgate, "init", "--yes")
	u.Run(mcpgate, "verify")
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--message", "Adopt mcpgate")

	t.Run("again changes no byte", func(t *testing.T) {
		u.Run(mcpgate, "lock")
		u.Run(mcpgate, "up")
		if status := u.Run("git", "status", "--porcelain"); status != "" {
			t.Error(status)
		}
	})

	t.Run("Claude Code calls tools", func(t *testing.T) {
		talk := claudeCode.run(t, u,
			claudeCode.mcp("files", "read_text_file", object{"path": filepath.Join(u.Dir, "greeting.txt")}),
			claudeCode.mcp("everything", "echo", object{"message": "there and back"}),
			claudeCode.mcp("memory", "read_graph", object{}))
		for i, want := range []string{"hello from the repository", "there and back", "entities"} {
			if !strings.Contains(talk.Results[i], want) {
				t.Errorf("result %d = %s", i, talk.Results[i])
			}
		}
	})

	t.Run("each drift fails", func(t *testing.T) {
		for _, drift := range []struct{ file, old, replacement, where string }{
			{"mcpm.yaml", "server-memory", "server-other", "mcpm.yaml"},
			{"mcpm.yaml", "minReleaseAgeHours: 24", "minReleaseAgeHours: 0", "mcpm.yaml"},
			{"mcpm.yaml", "servers:", "waivers: [{rule: unmanaged-server, reason: old, expires: 2020-01-01}]\nservers:", "mcpm.yaml"},
			{"mcpm-lock.yaml", "server-memory", "server-other", "mcpm-lock.yaml"},
			{".mcpm/surface/files.json", `"description": "`, `"description": "Now different. `, ".mcpm/surface/files.json"},
			{".mcpm/deps/memory/package-lock.json", `"integrity": "sha512-`, `"integrity": "sha512-A`, ".mcpm/deps/memory/package-lock.json"},
			{".cursor/mcp.json", `"mcpgate"`, `"npx"`, ".cursor/mcp.json"},
			{".mcp.json", `"memory": {`, `"other": {"command": "other"}, "memory": {`, ".mcp.json"},
			{".vscode/mcp.json", `"files": {`, `"files": {"env": {"TOKEN": "ghp_` + strings.Repeat("a1B2", 9) + `"},`, ".vscode/mcp.json"},
		} {
			before := u.Read(drift.file)
			u.Write(drift.file, strings.Replace(before, drift.old, drift.replacement, 1))
			if out := u.Exits(1, mcpgate, "verify", "--offline", "--base", "HEAD"); !strings.Contains(out, "--> "+drift.where+":") {
				t.Errorf("%s in %s:\n%s", drift.replacement, drift.file, out)
			}
			u.Write(drift.file, before)
		}
	})

	t.Run("first launches at once, after a killed one", func(t *testing.T) {
		installs, err := filepath.Glob(filepath.Join(u.Home, ".mcpm", "projects", "*", "installs"))
		if err != nil || len(installs) != 1 || os.RemoveAll(installs[0]) != nil {
			t.Fatal(installs, err)
		}
		pin := regexp.MustCompile(`"memory",\s*"--pin",\s*"([^"]+)"`).FindStringSubmatch(u.Read(".mcp.json"))[1]
		killed := u.Command(mcpgate, "run", "memory", "--pin", pin)
		if err := killed.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(500 * time.Millisecond)
		_ = killed.Process.Kill()
		_ = killed.Wait()

		var launches sync.WaitGroup
		for range 4 {
			launches.Go(func() {
				if tools, err := testkit.ListTools(u.Command(mcpgate, "run", "memory", "--pin", pin)); err != nil || !strings.Contains(tools, "read_graph") {
					t.Errorf("%v\n%s", err, tools)
				}
			})
		}
		launches.Wait()
	})
}
