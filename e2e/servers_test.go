//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// One server is installed, under a name like the MCP Registry's. The other is only an entry in each config.
func TestDisableStopsAServerInEachClient(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write("server.js", `require("fs").writeFileSync(process.argv[2], "");`+variablesServer)
	u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code, codex, gemini-cli]\nservers: {}\n")
	const entry = `{"mcpServers": {"own": {"command": "node", "args": ["server.js", "own.started"]}}}`
	u.Write(".mcp.json", entry)
	u.Write(".gemini/settings.json", entry)
	u.Write(".codex/config.toml", "[mcp_servers.own]\ncommand = 'node'\nargs = ['server.js', 'own.started']\n")
	u.Run(mcpgate, "install", "--yes", "--name", "io.github.example/vars", "--", "node", "server.js", "vars.started")
	// With a setting of the user's, the managed entry stays in the file while it is off.
	for _, file := range []string{".mcp.json", ".gemini/settings.json"} {
		u.Write(file, strings.Replace(u.Read(file), `"io.github.example/vars": {`, `"io.github.example/vars": {"timeout": 60000,`, 1))
	}
	for _, command := range []string{"disable", "enable"} {
		u.Run(mcpgate, command, "own")
		u.Run(mcpgate, command, "io.github.example/vars")
		if !strings.Contains(u.Read(".gemini/settings.json"), "60000") {
			t.Errorf("after %s, the setting is lost:\n%s", command, u.Read(".gemini/settings.json"))
		}
		for _, a := range agents {
			marks := []string{filepath.Join(u.Dir, "own.started"), filepath.Join(u.Dir, "vars.started")}
			for _, mark := range marks {
				_ = os.Remove(mark)
			}
			talk := a.run(t, u, a.shell("sleep 1"))
			for _, mark := range marks {
				if _, err := os.Stat(mark); (err == nil) != (command == "enable") || strings.Contains(talk.Output, "Invalid configuration") {
					t.Errorf("after %s, in %s: %s: %v\n%s", command, a.id, filepath.Base(mark), err, talk.Output)
				}
			}
		}
	}
}
