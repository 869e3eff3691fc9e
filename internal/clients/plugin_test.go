package clients

import (
	"path/filepath"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// The plugin's hooks are the entries that a project would commit, so the two cannot drift apart.
func TestPluginHooks(t *testing.T) {
	host, _ := HookHostOf("claude-code")
	data, err := host.AddHooks("hooks.json", nil, HookStyle{})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Golden(t, filepath.Join(testkit.Root(), "hooks", "plugin", "hooks", "hooks.json"), data)
}
