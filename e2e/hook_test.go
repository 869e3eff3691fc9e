//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestAgentsFollowTheMockModel(t *testing.T) {
	for _, a := range agents {
		t.Run(a.id, func(t *testing.T) {
			t.Parallel()
			talk := a.run(t, testkit.NewUser(t, mcpgate), a.shell("echo $((6*7))x"))
			if !strings.Contains(talk.Results[0], "42x") {
				t.Errorf("the model got %s", talk.Results[0])
			}
		})
	}
}
