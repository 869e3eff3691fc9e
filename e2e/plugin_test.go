//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestPlugin(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "HTTPS_PROXY=http://127.0.0.1:1")
	u.Run("claude", "plugin", "validate", "--strict", testkit.Root())
	u.Run("claude", "plugin", "validate", "--strict", filepath.Join(testkit.Root(), "hooks", "plugin"))
	u.Run("claude", "plugin", "marketplace", "add", testkit.Root())
	u.Run("claude", "plugin", "install", "mcpgate@mcpgate")
	u.Write("protect.cedar", `permit (principal, action, resource);
@id("no-marks") forbid (principal, action, resource) when { context.command_pattern == "touch denied" };`)

	talk := claudeCode.run(t, u, claudeCode.shell("touch denied"), claudeCode.shell("touch allowed"))
	if _, err := os.Stat(filepath.Join(u.Dir, "denied")); err == nil || !strings.Contains(talk.Results[0], "no-marks") {
		t.Errorf("the call was not denied: %s", talk.Results[0])
	}
	u.Read("allowed")
	for _, part := range []string{"policy-enforcer", "receipt-verifier", "verify-receipt", "audit-chain", "mcpgate:mcpgate"} {
		if !strings.Contains(talk.Request, part) {
			t.Errorf("the model was not told of %s", part)
		}
	}
}
