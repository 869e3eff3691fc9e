//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

type codexHook struct {
	Key    string `json:"key"`
	Hash   string `json:"currentHash"`
	Status string `json:"trustStatus"`
}

// codexHooks asks Codex which hooks it has in the user's project.
func codexHooks(t *testing.T, u *testkit.User) []codexHook {
	t.Helper()
	cmd := u.Command("codex", "app-server")
	cmd.Env = append(cmd.Env, "HTTP_PROXY=http://127.0.0.1:1", "HTTPS_PROXY=http://127.0.0.1:1")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = in.Close(), cmd.Wait() }()
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}
`, u.Dir)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var reply struct {
			ID     int `json:"id"`
			Result struct {
				Data []struct {
					Hooks []codexHook `json:"hooks"`
				} `json:"data"`
			} `json:"result"`
		}
		if json.Unmarshal(lines.Bytes(), &reply) == nil && reply.ID == 2 && len(reply.Result.Data) == 1 {
			return reply.Result.Data[0].Hooks
		}
	}
	t.Fatal("Codex did not list its hooks")
	return nil
}

// doctor works out Codex's hash of a hook for itself, so this is what notices when Codex changes it.
func TestDoctorAgreesWithCodexOnTrust(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t, mcpgate)
	codex.prepare(t, u, "http://127.0.0.1:1", nil)
	// A hook of the project's own comes first, and so moves the key of mcpgate's.
	testkit.Write(t, filepath.Join(u.Dir, ".codex", "hooks.json"), `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"true"}]}]}}`)
	u.Run(mcpgate, "policy", "init")
	u.Run(mcpgate, "hooks", "install", "--client", "codex")
	config := filepath.Join(u.Home, ".codex", "config.toml")
	base, state := string(testkit.Read(t, config)), ""
	for _, hook := range codexHooks(t, u) {
		state += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.Hash)
	}
	for _, c := range []struct {
		name, config string
		trusted      int
	}{
		{"never trusted", base, 0},
		{"trusted", base + state, 2},
		{"trusted as it once was", base + strings.ReplaceAll(state, "sha256:", "sha256:0"), 0},
		{"in a project that is not trusted", strings.Replace(base, `"trusted"`, `"untrusted"`, 1) + state, 1},
	} {
		testkit.Write(t, config, c.config)
		byCodex := 0
		for _, hook := range codexHooks(t, u) {
			if ours := strings.HasSuffix(hook.Key, ":pre_tool_use:1:0") || strings.HasPrefix(hook.Key, u.Home) && strings.Contains(hook.Key, ":pre_tool_use:"); ours && hook.Status == "trusted" {
				byCodex++
			}
		}
		out := u.Exits(1-min(c.trusted, 1), mcpgate, "doctor")
		byDoctor := len(regexp.MustCompile(`(?m)^codex +\w+ +installed +trusted +proved`).FindAllString(out, -1))
		if byCodex != c.trusted || byDoctor != c.trusted {
			t.Errorf("%s: Codex trusts %d entries and doctor says %d, want %d\n%s", c.name, byCodex, byDoctor, c.trusted, out)
		}
	}
}
