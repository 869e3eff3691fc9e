//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// variablesServer has one tool, which tells what the server was given.
const variablesServer = `require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line), env = process.env
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "vars", version: "1"}},
    "tools/list": {tools: [{name: "show", description: "Shows settings.", inputSchema: {type: "object", properties: {}}}]},
    "tools/call": {content: [{type: "text", text: "saw " + [process.argv[2], env.VARS_TOKEN, env.MODE, env.UNDECLARED ?? "nothing"].join(" ")}]},
  }[method]
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...result ? {result} : {error: {code: -32601, message: "unknown"}}}))
})
`

// Each client has its own way to hand a variable on, and two of them drop one that is not named.
func TestAdoptedServerKeepsItsVariablesInEachClient(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, "VARS_TOKEN=plum", "UNDECLARED=pear")
	u.Write("server.js", variablesServer)
	u.Write(".mcp.json", `{"mcpServers": {"vars": {"command": "node", "args": ["server.js", "claude-code"], "env": {"VARS_TOKEN": "${VARS_TOKEN}", "MODE": "fast"}}}}`)
	u.Write(".gemini/settings.json", `{"mcpServers": {"vars": {"command": "node", "args": ["server.js", "gemini-cli"], "env": {"VARS_TOKEN": "$VARS_TOKEN", "MODE": "fast"}}}}`)
	u.Write(".codex/config.toml", "[mcp_servers.vars]\ncommand = 'node'\nargs = ['server.js', 'codex']\nenv_vars = ['VARS_TOKEN']\n\n[mcp_servers.vars.env]\nMODE = 'fast'\n")
	u.Run(mcpgate, "init", "--yes", "--no-hooks")
	for _, a := range agents {
		talk := a.run(t, u, a.mcp("vars", "show", object{}))
		if want := "saw " + a.id + " plum fast nothing"; !strings.Contains(talk.Results[0], want) || strings.Contains(talk.Output, "Invalid configuration") {
			t.Errorf("%s got %s, want %q\n%s", a.id, talk.Results[0], want, talk.Output)
		}
	}
}
