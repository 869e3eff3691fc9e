//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

// callTools starts mcpgate with args and makes the calls, each a tool's name and arguments, in turn.
// It returns their answers and the standard error.
func callTools(t *testing.T, u *testkit.User, args []string, calls ...string) (answers []string, stderr string) {
	t.Helper()
	var errs bytes.Buffer
	cmd := u.Command(mcpgate, args...)
	cmd.Stderr = &errs
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	ask := func(method, params string) string {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":"ask","method":%q,"params":%s}`+"\n", method, params)
		for {
			line, err := lines.ReadString('\n')
			if err != nil {
				t.Fatalf("%s: %v\n%s", method, cmd.Wait(), &errs)
			} else if strings.Contains(line, `"id":"ask"`) {
				return line
			}
		}
	}
	ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	ask("tools/list", "{}")
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		answers = append(answers, ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments)))
	}
	_, _ = in.Close(), cmd.Wait()
	return answers, errs.String()
}

func TestRealServersConfined(t *testing.T) {
	if missing := sandbox.Probe().Missing; missing != "" {
		t.Skip(missing)
	}
	u := testkit.NewUser(t, mcpgate)
	key, bashrc := filepath.Join(u.Home, ".ssh", "id"), filepath.Join(u.Home, ".bashrc")
	testkit.Write(t, key, "a private thing")
	testkit.Write(t, bashrc, "mine")
	u.Write("README.md", "a public thing")
	_, example, _ := strings.Cut(string(testkit.Read(t, testkit.Root(), "docs", "sandbox.md")), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	u.Write("mcpm.yaml", example+`
  forgetful: {npm: "@modelcontextprotocol/server-memory"}
  everything: {npm: "@modelcontextprotocol/server-everything", allowScripts: true}
`)
	if out := u.Run(mcpgate, "lock"); strings.Contains(out, "not captured") {
		t.Fatal(out)
	}
	u.Run(mcpgate, "up")
	expect := func(args, calls []string, want ...string) string {
		t.Helper()
		answers, stderr := callTools(t, u, args, calls...)
		for i, answer := range answers {
			if !strings.Contains(answer, want[i]) {
				t.Errorf("%s: %s\n%s", calls[i], answer, stderr)
			}
		}
		return stderr
	}
	onFiles := []string{
		fmt.Sprintf(`read_text_file {"path":%q}`, filepath.Join(u.Dir, "README.md")),
		fmt.Sprintf(`read_text_file {"path":%q}`, key),
		fmt.Sprintf(`write_file {"path":%q,"content":"theirs"}`, bashrc),
	}
	if stderr := expect(relayArguments(u, "files"), onFiles, "a public thing", "permi", "permi"); !strings.Contains(stderr, "id, which is not safe to grant") {
		t.Error(stderr)
	}
	expect([]string{"guard", "run", "--confine", "--", "npx", "-y", "@modelcontextprotocol/server-filesystem", "/"}, onFiles, "a public thing", "permi", "permi")
	if data, _ := os.ReadFile(bashrc); string(data) != "mine" {
		t.Errorf(".bashrc holds %q", data)
	}

	remember := []string{`create_entities {"entities":[{"name":"Ada","entityType":"person","observations":[]}]}`}
	expect(relayArguments(u, "memory"), remember, "Ada")
	expect(relayArguments(u, "memory"), []string{"read_graph {}"}, "Ada")
	if stderr := expect(relayArguments(u, "forgetful"), remember, "permi"); !strings.Contains(stderr, "it can keep its files in") {
		t.Error(stderr)
	}
	if stderr := expect(relayArguments(u, "everything"), []string{`echo {"message":"hello"}`}, "Echo: hello"); strings.Contains(stderr, "[mcpgate]") {
		t.Error(stderr)
	}
}
