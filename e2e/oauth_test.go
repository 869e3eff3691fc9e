//go:build e2e

package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// oauthUser does as the messages say: it signs in, and signs in again whenever the relay asks for that.
const oauthUser = `set -e
cd "$(mktemp -d "$HOME/user.XXXXXX")"
export HOME="$PWD" BROWSER='curl -sL -o /dev/null'
printf 'version: "1"\nclients: [claude-code]\nservers:\n  r:\n    url: %s\n' "$1" > mcpm.yaml
case $MCP_CONFORMANCE_SCENARIO in
*cimd) echo "    oauth: {clientId: 'https://conformance-test.local/client-metadata.json'}" >> mcpm.yaml ;;
*pre-registration)
  echo '    oauth: {clientId: pre-registered-client}' >> mcpm.yaml
  export MCPGATE_OAUTH_CLIENT_SECRET=pre-registered-secret ;;
esac
call() {
  printf '{"jsonrpc":"2.0",%s}\n' \
    '"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}' \
    '"method":"notifications/initialized"' '"id":1,"method":"tools/list"' \
    '"id":2,"method":"tools/call","params":{"name":"test-tool","arguments":{}}' |
    mcpgate run r --pin "$(grep -o 'sha256:[0-9a-f]*' .mcp.json)"
}
mcpgate login r
mcpgate up --yes
if call | grep 'mcpgate login'; then mcpgate login r; call; fi
`

func TestSigningInPassesTheConformanceSuite(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t, mcpgate)
	u.Write("user.sh", oauthUser)
	// These are extensions, which the docs list as not supported.
	unsupported := regexp.MustCompile(`client-credentials|dpop|enterprise-managed|wif-`)
	passed := map[string]bool{}
	for _, scenarios := range [][]string{{"--suite", "auth"}, {"--suite", "backcompat"}, {"--requirements", "2026-07-28"}} {
		out, _ := u.Command("conformance", append([]string{"client", "--command", "sh " + filepath.Join(u.Dir, "user.sh")}, scenarios...)...).CombinedOutput()
		for _, line := range regexp.MustCompile(`(?m)^([✓✗]) (auth/\S+):.*`).FindAllStringSubmatch(string(out), -1) {
			if line[1] == "✓" {
				passed[line[2]] = true
			} else if !unsupported.MatchString(line[2]) {
				t.Errorf("%s: %s", scenarios[1], line[0])
			}
		}
	}
	if len(passed) < 27 {
		t.Errorf("only these passed: %v", passed)
	}
}
