//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

const noDeniedTxt = `permit (principal, action, resource);

@id("no-denied-txt") @reason("this file must stay absent")
forbid (principal, action, resource) when { context has command && context.command like "*denied.txt*" };
`

// hookedUser returns a user whose project has the policy above, and hooks for the agent.
func hookedUser(t *testing.T, a *agent) *testkit.User {
	t.Helper()
	u := testkit.NewUser(t, mcpgate)
	u.Write("mcpm.yaml", "version: \"1\"\nclients: ["+a.id+"]\nservers: {}\n")
	u.Write("protect.cedar", noDeniedTxt)
	u.Write("sub/keep", "")
	u.Run(mcpgate, "hooks", "install")
	return u
}

func TestAgentsObeyTheHook(t *testing.T) {
	for _, a := range agents {
		for _, start := range []string{".", "sub"} {
			t.Run(a.id+" in "+start, func(t *testing.T) {
				t.Parallel()
				u := hookedUser(t, a)
				u.Dir = filepath.Join(u.Dir, start)
				talk := a.run(t, u, a.shell("touch denied.txt"), a.shell("touch allowed.txt"))
				if _, err := os.Stat(filepath.Join(u.Dir, "denied.txt")); err == nil {
					t.Error("the denied call ran")
				}
				u.Read("allowed.txt")
				if !strings.Contains(talk.Results[0], "no-denied-txt (protect.cedar:3): this file must stay absent") {
					t.Errorf("the model was told %s", talk.Results[0])
				}
			})
		}
	}
}
