//go:build linux

package bench

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// A command is a line of arguments to time.
type command struct {
	line string
	run
	// note tells it from another with the same line.
	note string
	// before is a line of shell that runs before each round, and is not timed.
	before string
	// most is its limit at the usual size, in empty programs.
	most float64
}

const (
	// prompt is the limit for the package manager's commands that need no network.
	prompt = 20
	// undo takes back what a command did to the repository.
	undo = "git reset --quiet --hard && git clean --quiet --force -d"
)

func input(s string) func() string { return func() string { return s } }

// event returns hook events, each with a new call id.
func event(members string) func() string {
	return func() string { return fmt.Sprintf(`{%s,"tool_use_id":%q}`, members, rand.Text()) }
}

// serverCommands run before the project has a ledger.
var serverCommands = []command{
	{line: "--version", most: prompt},
	{line: "completions bash", most: prompt},
	{line: "__complete remove server-1", run: run{says: "server-12"}, most: prompt},
	{line: "list", most: prompt},
	{line: "sync --check", most: prompt},
	{line: "export", most: prompt},
	{line: "import --dry-run", most: prompt},
	{line: "alias short server-3", most: prompt},
	{line: "registry", most: prompt},
	{line: "registry set https://registry.example.com", most: prompt},
	{line: "registry reset", most: prompt},
	{line: "registry", most: prompt},
	{line: "search file --offline", run: run{says: "io.github.owner"}, most: prompt},
	{line: "secrets set server-3 TOKEN_3", run: run{stdin: input("a value")}, most: prompt},
	{line: "secrets get server-3 TOKEN_3 --reveal", most: prompt},
	{line: "secrets list", most: prompt},
	{line: "secrets rm server-3 TOKEN_3 --yes", before: "echo a value | mcpgate secrets set server-3 TOKEN_3", most: prompt},
	{line: "secrets migrate --dry-run", most: prompt},
	{line: "publish check", most: prompt},
	{line: "publish scaffold --dry-run", before: "rm -f .mcpm-publish.yaml", most: prompt},
	{line: "disable server-3 --yes", before: undo, most: prompt},
	{line: "enable server-3 --yes", before: "mcpgate disable server-3 --yes", most: prompt},
	{line: "remove server-3 --yes", before: undo, most: prompt},
	{line: "doctor --no-start", most: prompt},
	{line: "doctor"},
	{line: "search notes"},
	{line: "info io.github.acme/notes"},
	{line: "why server-3"},
	{line: "outdated"},
	{line: "install io.github.acme/spare --yes", before: undo},
	{line: "update server-0 --latest --yes", before: undo},
	{line: "lock", note: "nothing to do"},
	{line: "lock", note: "from nothing", before: "rm -r mcpm-lock.yaml .mcpm/surface .mcpm/deps"},
	{line: "up", note: "nothing to do"},
	{line: "up", note: "writing every entry", before: "rm .mcp.json .cursor/mcp.json .vscode/mcp.json"},
	{line: "init --force --dry-run"},
	{line: "diff"},
	{line: "verify --offline"},
	{line: "verify --offline --staged"},
	{line: "verify"},
	{line: "audit --offline", run: run{mayFind: true}},
	{line: "audit", run: run{mayFind: true}},
	{line: "hooks install"},
	{line: "hooks uninstall", before: "mcpgate hooks install"},
	{line: "guard status", before: "mcpgate hooks install"},
	{line: "guard enable --dry-run"},
	{line: "guard disable --dry-run"},
	{line: "guard cleanup"},
	{line: "guard pause --off"},
	{line: "guard list-signatures"},
	{line: "guard doctor-confine"},
	{line: "guard demo"},
	{line: "policy lint"},
	{line: "policy test"},
	{line: "policy explain ls"},
}

// ledgerCommands run once it has its history. The last commit but one has the first server's older version.
var ledgerCommands = []command{
	{line: "hook --entry claude-code", run: run{stdin: event(hookEvents[0].members)}},
	{line: "evaluate --policy protect.cedar --tool Read --input {}"},
	{line: "sign --tool Read --input {} --receipts ../signed"},
	{line: "policy replay"},
	{line: "policy suggest"},
	{line: "doctor --no-start", note: "with the ledger"},
	{line: "keys list"},
	{line: "keys rotate --dry-run"},
	{line: "receipts audit"},
	{line: "receipts log --since 2h"},
	{line: "receipts log --last 20"},
	{line: "receipts log --decision deny"},
	{line: "receipts repair"},
	{line: "receipts prune --before 90d --all-signers --dry-run"},
	{line: "diff --base HEAD~", run: run{says: "server-0"}},
	{line: "verify --offline --base HEAD~ --format markdown", run: run{says: "server-0"}},
	{line: "verify --offline --base HEAD~ --format html", run: run{says: "server-0"}},
	{line: "verify --offline", note: "every receipt"},
	{line: "github-action", note: "a push", run: run{says: "Compared with", mayFind: true}},
}

// agentCalls are the calls to the tools of 'serve'. Those that write come last.
var agentCalls = []struct{ tool, arguments, before string }{
	{"mcpm_search", `{"query":"notes"}`, ""},
	{"mcpm_info", `{"name":"io.github.acme/notes"}`, ""},
	{"mcpm_list", `{}`, ""},
	{"mcpm_doctor", `{}`, ""},
	{"mcpm_audit", `{}`, ""},
	{"mcpm_audit_report", `{}`, ""},
	{"mcpm_verify", `{"offline":true}`, ""},
	{"mcpm_policy_explain", `{"tool":"Bash","subject":"ls"}`, ""},
	{"mcpm_up", `{}`, ""},
	{"mcpm_install", `{"name":"io.github.acme/spare"}`, undo},
	{"mcpm_setup", `{"description":"notes"}`, undo},
	{"mcpm_remove", `{"name":"server-3"}`, undo},
}

// BenchmarkUsual times every command on a project of the usual size.
func BenchmarkUsual(b *testing.B) { timeCommands(b, 1) }

// BenchmarkTenfold does so on one of ten times that.
func BenchmarkTenfold(b *testing.B) { timeCommands(b, 10) }

func timeCommands(b *testing.B, scale int) {
	p := newProject(b)
	p.declare(b, scale*usualServers)
	p.addRules(scale * usualRules)
	cacheListings(b, scale*usualListings)
	p.Write("protect.test.yaml", "version: \"1\"\ntests:\n"+strings.Repeat("  - {command: npm test, expect: allow}\n  - {command: cat .env, expect: deny}\n", 5*scale))
	p.Write(".mcpm-publish.yaml", "name: io.github.acme/notes\nversion: 1.0.0\ndescription: Reads notes.\npackage: {registryType: npm, identifier: notes}\n")
	p.setUp(b)

	// A filter such as -bench Usual/ledger leaves out a whole group, and what it takes to set that up.
	b.Run("servers", func(b *testing.B) {
		for _, c := range serverCommands {
			p.timeCommand(b, scale, c)
		}
		b.Run("run", func(b *testing.B) { p.timeLaunch(b, scale) })
	})
	b.Run("serve", func(b *testing.B) { p.timeAgent(b, scale) })
	b.Run("ledger", func(b *testing.B) {
		p.addHistory(b, scale*usualCommits, scale*usualReceipts)
		event := filepath.Join(p.Home, "event.json")
		testkit.Write(b, event, fmt.Sprintf(`{"before": %q}`, strings.TrimSpace(p.sh(b, "git rev-parse HEAD"))))
		p.Env = append(p.Env, "GITHUB_EVENT_NAME=push", "GITHUB_EVENT_PATH="+event, "RUNNER_TEMP="+p.Home, "GITHUB_OUTPUT=/dev/null", "GITHUB_STEP_SUMMARY=/dev/null")
		p.record(b, scale*usualCalls)
		p.sh(b, "mcpgate update server-0 --latest --yes && mcpgate receipts seal")
		p.commit(b)
		for _, c := range ledgerCommands {
			p.timeCommand(b, scale, c)
		}
		b.Run("keys revoke", func(b *testing.B) { p.timeRevoke(b, scale) })
		p.holdLedger(b, scale)
	})
	b.Run("services", func(b *testing.B) { p.timeServices(b, scale) })
}

func (p *project) timeCommand(b *testing.B, scale int, c command) {
	path := "`" + c.line + "`"
	if c.note != "" {
		path += ", " + c.note
	}
	b.Run(strings.NewReplacer("`", "", "/", "").Replace(path), func(b *testing.B) {
		c.args = append([]string{mcpgate(b)}, strings.Fields(c.line)...)
		t, peak := p.timeRun(b, c.run, func() { p.shIfAny(b, c.before) })
		notePath(path, scale, t, c.most, peak)
		if c.before != "" {
			p.sh(b, undo)
		}
	})
}

func (p *project) shIfAny(b *testing.B, line string) {
	if line != "" {
		p.sh(b, line)
	}
}

// timeRun times a program beside an empty one. The first round also finds its peak memory.
func (p *project) timeRun(b *testing.B, r run, prepare func()) (t timing, peakMB float64) {
	program(b, "bench/testdata/peak")
	t = compareAfter(b, prepare, p.empty(b), func() {
		if peakMB == 0 {
			peakMB = p.peakMB(b, r)
		} else {
			p.run(b, r)
		}
	})
	b.ReportMetric(peakMB, "peak-MB")
	return t, peakMB
}

func (p *project) empty(b *testing.B) func() {
	r := run{args: []string{emptyProgram(b)}}
	return func() { p.run(b, r) }
}

func (p *project) timeLaunch(b *testing.B, scale int) {
	stack, err := lock.Load(workspace.Dir(p.Dir), lock.ManifestName)
	must(b, err)
	pinned, err := stack.Pinned("server-3", "")
	must(b, err)
	t := compare(b, p.empty(b), func() { listTools(b, p.Command(mcpgate(b), "run", "server-3", "--pin", pinned.Pin())) })
	notePath("`run`, to the first list of tools", scale, t, 0, 0)
}

func (p *project) timeAgent(b *testing.B, scale int) {
	agent := start(b, p.Command(mcpgate(b), "serve"), 1<<20)
	agent.ask(`"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	for _, c := range agentCalls {
		b.Run(c.tool, func(b *testing.B) {
			t := compareAfter(b, func() { p.shIfAny(b, c.before) }, p.empty(b), func() {
				reply := string(agent.ask(fmt.Sprintf(`"method":"tools/call","params":{"name":%q,"arguments":%s}`, c.tool, c.arguments)))
				if !strings.Contains(reply, `"structuredContent"`) || strings.Contains(reply, `"isError":true`) {
					b.Fatalf("%.2000s", reply)
				}
			})
			notePath("`serve`: `"+c.tool+"`", scale, t, 0, 0)
		})
	}
	p.sh(b, undo)
}
