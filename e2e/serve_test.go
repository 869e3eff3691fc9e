//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
)

// The listing is on loopback, and the package that it names is npm's own.
func TestTheInspectorDrivesServe(t *testing.T) {
	t.Parallel()
	registry := fakeregistry.New()
	defer registry.Close()
	const name = "io.github.example/memory"
	registry.Publish(fakeregistry.Release{Kind: "listing", Name: name, Version: "1.0.0", Content: []byte(`{"description": "A knowledge graph.",
		"packages": [{"registryType": "npm", "identifier": "@modelcontextprotocol/server-memory", "version": "2025.9.25", "transport": {"type": "stdio"}}]}`)})
	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, "MCPGATE_REGISTRY="+registry.URL)
	u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code]\nservers: {}\n")
	u.Run(mcpgate, "policy", "init")
	// The inspector hands a server only a few variables.
	u.Write("inspector.json", `{"mcpServers": {"mcpm": {"command": "env", "args": ["`+strings.Join(u.Env, `", "`)+`", "mcpgate", "serve"]}}}`)

	for _, c := range []struct{ args, want string }{
		{"tools/list", `"destructiveHint": true`},
		{"tools/call --tool-name mcpm_search --tool-arg query=knowledge limit=5", `"trustScore": 62`},
		{"tools/call --tool-name mcpm_info --tool-arg name=" + name, `"identifier": "@modelcontextprotocol/server-memory"`},
		{"tools/call --tool-name mcpm_install --tool-arg name=" + name, `"installed": true`},
		{"tools/call --tool-name mcpm_list", `"client": "claude-code"`},
		{"tools/call --tool-name mcpm_audit", `"healthCheckRun": true`},
		{"tools/call --tool-name mcpm_audit_report", `"assessmentComplete": true`},
		{"tools/call --tool-name mcpm_doctor", `"guardedCount": 1`},
		{"tools/call --tool-name mcpm_verify --tool-arg offline=true", `"ok": true`},
		{"tools/call --tool-name mcpm_up", `"failed": []`},
		{"tools/call --tool-name mcpm_policy_explain --tool-arg tool=Write subject=mcpm.yaml", `"decision": "deny"`},
		{"tools/call --tool-name mcpm_setup --tool-arg description=memory", `is installed already`},
		{"tools/call --tool-name mcpm_remove --tool-arg name=" + name, `"removed": true`},
	} {
		out := u.Run("mcp-inspector", append([]string{"--cli", "--config", "inspector.json", "--server", "mcpm", "--method"}, strings.Fields(c.args)...)...)
		if !strings.Contains(out, c.want) {
			t.Fatalf("%s: no %s in\n%s", c.args, c.want, out)
		}
	}
}
