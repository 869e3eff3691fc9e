package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestWhatClaudeCodesListsSayToAWrap(t *testing.T) {
	const (
		bare    = `"allowedMcpServers":[{"serverName":"a"},{"serverCommand":["x"]}]`
		wrapped = `"allowedMcpServers":[{"serverCommand":["wrap","x"]}]`
		only    = `"allowManagedMcpServersOnly":true,`
	)
	entry := (&Config{File: "mcp.json", Clients: All[:1]}).Version([]byte(`{"mcpServers":{"a":{"command":"x"}}}`)).Find("a")
	for _, c := range []struct{ managed, dropIn, user, want string }{
		{},
		{user: "cut", want: "user.json:1"},
		{managed: `"allowedMcpServers":[{"serverName":"a"},{"serverUrl":"https://example.com/*"}]`},
		{managed: bare, want: `serverCommand ["wrap","x"]`},
		{managed: only + bare, dropIn: wrapped},
		{managed: bare, user: wrapped},
		{managed: only + bare, user: wrapped, want: "managed-settings.json"},
		{managed: only + wrapped, user: `"deniedMcpServers":[{"serverCommand":["x"]}]`, want: "deniedMcpServers"},
	} {
		dir := t.TempDir()
		for name, settings := range map[string]string{"managed-settings.json": c.managed, "managed-settings.d/a.json": c.dropIn, "user.json": c.user} {
			testkit.Write(t, filepath.Join(dir, name), "{"+settings+"}")
		}
		lists := readCommandLists(dir, filepath.Join(dir, "user.json"))
		if got := lists.Objection(entry, []string{"wrap", "x"}); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
