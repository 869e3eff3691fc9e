//go:build linux

package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// The usual size of a project. Its tenfold has ten times each.
const (
	usualServers  = 20
	usualRules    = 50
	usualReceipts = 100_000
	usualCommits  = 10_000
	usualCalls    = 1_000 // that this machine has the inputs of
	usualListings = 10_000

	toolsEach = 25
)

// A project is a repository that mcpgate itself has locked and set up, with the registries that it uses.
type project struct {
	*testkit.User
	registries *fakeregistry.Server
	// rules is the policy.
	rules []byte
}

// newProject commits the starter policy, and no manifest.
func newProject(b *testing.B) *project {
	p := &project{User: testkit.NewUser(b, mcpgate(b)), registries: fakeregistry.New()}
	b.Cleanup(p.registries.Close)
	path := []string{filepath.Dir(mcpgate(b)), filepath.Dir(program(b, "bench/testdata/npm")), filepath.Dir(program(b, "bench/testdata/fakemcp")), os.Getenv("PATH")}
	// What is not on loopback is sent to a port that refuses it.
	p.Env = append(append(p.Env, p.registries.Env()...), "PATH="+strings.Join(path, ":"), "HTTPS_PROXY=http://127.0.0.1:1", "MCPGATE_TUF_MIRROR=http://127.0.0.1:1")
	b.Setenv("HOME", p.Home)
	b.Setenv("MCPGATE_REGISTRY", p.registries.URL)
	p.sh(b, "git config gc.auto 0 && mcpgate policy init")
	p.rules = []byte(p.Read(lock.PolicyName))
	p.commit(b)
	return p
}

// sh runs a line of shell that must succeed.
func (p *project) sh(b *testing.B, line string) string {
	b.Helper()
	out, err := p.Command("sh", "-c", line).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%.3000s", line, err, out)
	}
	return string(out)
}

func (p *project) commit(b *testing.B) {
	p.sh(b, "git add --all && git commit --quiet --no-verify --allow-empty --message=work")
}

func serverName(i int) string { return fmt.Sprint("server-", i) }

// publish adds a package and its listing.
func (p *project) publish(b *testing.B, name, version string, tools []tool) {
	p.registries.Publish(fakeregistry.Release{Kind: "npm", Name: name, Version: version, Content: script(b, tools)})
	p.registries.Publish(fakeregistry.Release{Kind: "listing", Name: "io.github.acme/" + name, Version: version, Content: fmt.Appendf(nil,
		`{"description": "Reads and edits records.", "packages": [{"registryType": "npm", "identifier": %q, "version": %q, "transport": {"type": "stdio"}}]}`, name, version)})
}

// declare writes a manifest of npm servers in three clients. The first has a later version to move to.
// Two more, "spare" and "notes", are only published.
func (p *project) declare(b *testing.B, servers int) {
	tools := goTools(b, (servers+3)*toolsEach)
	part := func(i int) []tool { return tools[(i+3)*toolsEach:][:toolsEach] }
	manifest := []byte("version: \"1\"\nclients: [claude-code, vscode, cursor]\nservers:\n")
	for i := range servers {
		p.publish(b, serverName(i), "1.0.0", part(i))
		manifest = fmt.Appendf(manifest, "  %s:\n    npm: %[1]s\n    version: \"^1.0.0\"\n    args: [--root, docs]\n    env:\n      TOKEN_%d: {secret: true}\n", serverName(i), i)
	}
	p.publish(b, serverName(0), "2.0.0", tools[toolsEach*5/2:][:toolsEach])
	p.publish(b, "spare", "1.0.0", part(-2))
	p.publish(b, "notes", "1.0.0", part(-3))
	p.Write(lock.ManifestName, string(manifest))
}

// setUp locks and installs what is declared, and commits it.
func (p *project) setUp(b *testing.B) {
	if out := p.sh(b, "mcpgate up --yes && mcpgate hooks install"); strings.Contains(out, "not captured") {
		b.Fatalf("%.3000s", out)
	}
	p.commit(b)
}

// addRules fills the starter policy up to so many rules, of four kinds.
func (p *project) addRules(count int) {
	kinds := []string{
		`forbid (principal, action == Action::"Bash", resource) when { context.command_pattern == "deploy%d production" };`,
		`forbid (principal, action, resource == Tool::"refund%d") when { context has input.amount && context.input.amount > 100 };`,
		`forbid (principal, action in [Action::"Write", Action::"Edit"], resource) when { context.path_starts_with == "./generated%d" };`,
		`forbid (principal, action == Action::"Bash", resource) when { context.command like "*--cluster=live%d *" };`,
	}
	for i := bytes.Count(p.rules, []byte("\nforbid")) + bytes.Count(p.rules, []byte("\npermit")); i < count; i++ {
		p.rules = fmt.Appendf(p.rules, "\n@id(\"rule-%d\")\n@reason(\"Ask the owner first.\")\n%s\n", i, fmt.Sprintf(kinds[i%len(kinds)], i))
	}
	p.Write(lock.PolicyName, string(p.rules))
}

func digestOf(rules []byte) string {
	return policy.Sources{Path: lock.PolicyName, Files: []policy.Source{{Name: lock.PolicyName, Data: rules}}}.Digest()
}

// cacheListings writes the copy of the registry's list that 'search' keeps.
func cacheListings(b *testing.B, count int) {
	var list registry.Catalogue
	tools := goTools(b, 500)
	for i := range count {
		t := tools[i%len(tools)]
		list.Servers = append(list.Servers, registry.Summary{
			Name: fmt.Sprintf("io.github.owner%d/%s", i, t.Name), Version: "1.0.0", Transport: "stdio", Status: registry.Active, Description: t.Description[:100],
		})
	}
	must(b, list.Save())
}

// record has the hook's own code decide so many calls, and note their outcomes.
func (p *project) record(b *testing.B, calls int) {
	enforcer, err := enforce.Open(p.Dir)
	must(b, err)
	defer enforcer.Close()
	for i := range calls {
		id, call := rand.Text(), callOf(i)
		for _, phase := range []string{"PreToolUse", "PostToolUse"} {
			event, err := hooks.Parse(fmt.Appendf(nil, `{"hook_event_name":%q,"cwd":%q,"tool_name":%q,"tool_input":%s,"tool_response":"ok","tool_use_id":%q}`,
				phase, p.Dir, call.Tool, call.Input, id), hooks.ClaudeCode)
			must(b, err)
			if reply := enforcer.Handle(event, "claude-code"); reply != (hooks.Reply{}) {
				b.Fatal(reply)
			}
		}
	}
}

func callOf(i int) policy.Call {
	switch tool := []string{"Bash", "Read", "Read", "Edit", "Grep", "mcp__server-3__search"}[i%6]; tool {
	case "Bash":
		return policy.Call{Tool: tool, Input: policy.InputOf(tool, fmt.Sprintf("go test ./part%d/... | tail -%d", i%40, i))}
	case "Read", "Edit", "Grep":
		return policy.Call{Tool: tool, Input: policy.InputOf(tool, fmt.Sprintf("src/part%d/file%d.go", i%40, i))}
	default:
		return policy.Call{Tool: tool, Input: fmt.Appendf(nil, `{"query": "item %d"}`, i)}
	}
}

// A run is how to start a program, again and again.
type run struct {
	args  []string
	stdin func() string
	// says is some of its output.
	says string
	// mayFind lets it exit with findings.
	mayFind bool
}

func (p *project) run(b *testing.B, r run) {
	b.Helper()
	cmd := p.Command(r.args[0], r.args[1:]...)
	if r.stdin != nil {
		cmd.Stdin = strings.NewReader(r.stdin())
	}
	out, err := cmd.CombinedOutput()
	if err != nil && (!r.mayFind || cmd.ProcessState.ExitCode() != 1) || !bytes.Contains(out, []byte(r.says)) {
		b.Fatalf("%v: %v, want %q\n%.3000s", r.args, err, r.says, out)
	}
}

// peakMB is [project.run], and returns the most memory that one of its processes had.
func (p *project) peakMB(b *testing.B, r run) float64 {
	file := filepath.Join(p.Home, "peak")
	r.args = append([]string{program(b, "bench/testdata/peak"), file}, r.args...)
	p.run(b, r)
	kilobytes, err := strconv.ParseFloat(string(testkit.Read(b, file)), 64)
	must(b, err)
	return kilobytes / 1024
}
