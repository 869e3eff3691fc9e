//go:build linux && !race

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

const mib = 1 << 20

// An input is a head, a piece that comes n times, and a tail. A # in the piece stands for its number.
type input struct {
	head, piece string
	n           int
	tail        string
}

func (in input) String() string {
	if !strings.Contains(in.piece, "#") {
		return in.head + strings.Repeat(in.piece, in.n) + in.tail
	}
	var all strings.Builder
	for i := range in.n {
		all.WriteString(strings.ReplaceAll(in.piece, "#", fmt.Sprint(i)))
	}
	return in.head + all.String() + in.tail
}

// sized is head and tail, with spaces between them up to one byte more than the limit.
func sized(head string, limit int, tail string) input {
	return input{head, " ", limit + 1 - len(head) - len(tail), tail}
}

func nested(head string, levels int, tail string) input {
	return input{head, "[", levels, strings.Repeat("]", levels) + tail}
}

// Each limit of docs/limits.md that refuses input does so just past it, by name, within 1 GiB of
// memory and 10 seconds of processor time. Some inputs are the densest that the file's size allows.
func TestLimits(t *testing.T) {
	t.Parallel()
	const (
		stdin, registry = "standard input", "the registry's reply"
		verify, inspect = "verify --offline", "guard inspect -"
		manifest        = "version: \"1\"\nservers:\n  a: {command: fakemcp, args: [server.json], env: {A: {secret: true}}}\n"
		call            = `{"hook_event_name":"PreToolUse","tool_name":`
		bash, end       = call + `"Bash","tool_input":{"command":"`, `"}}`
		rule            = "permit (principal, action, resource) when { "
		dependencies    = ".mcpm/deps/files/package-lock.json"
		tooComplex      = "too long or too deeply nested"
	)
	table := string(testkit.Read(t, testkit.Root(), "docs", "limits.md"))
	for _, c := range []struct {
		stated, file string
		input
		command, message string
	}{
		{"32 MiB", ".mcp.json", sized("{", 32*mib, "}"), verify, "limit of 32 MiB"},
		{"200 levels", ".mcp.json", nested(`{"a":`, 200, "}"), verify, "limit of 200 levels"},
		{"200 levels", ".codex/config.toml", nested("a = ", 201, ""), verify, "limit of 200 levels"},
		{"200 levels", ".codex/config.toml", nested("a = ", 15*mib, ""), verify, "limit of"},
		{"200 levels", ".codex/config.toml", input{"", "a.", 15 * mib, "a = 1"}, verify, "limit of"},
		{"1,000,000 values", ".mcp.json", input{`{"a":[`, "0,", 15 * mib, "0]}"}, verify, "limit of 1000000 values"},
		{"1,000,000 values", ".codex/config.toml", input{"a = [", "0,", 15 * mib, "]"}, verify, "limit of"},
		{"2,000 servers", ".mcp.json", input{`{"mcpServers":{`, `"s#":{},`, 2000, `"last":{}}}`}, verify, "limit of 2000 servers"},
		{"4 MiB", "mcpm.yaml", sized(manifest, 4*mib, ""), verify, "limit of 4 MiB"},
		{"4 MiB", "mcpm-lock.yaml", sized("", 4*mib, ""), verify, "limit of 4 MiB"},
		{"4 MiB", "protect.test.yaml", sized("", 4*mib, ""), "policy test", "limit of 4 MiB"},
		{"4 MiB", ".mcpm-publish.yaml", sized("", 4*mib, ""), "publish check", "limit of 4 MiB"},
		{"4 MiB", "../home/.mcpm/guard-policy.yaml", sized("", 4*mib, ""), "guard pause", "limit of 4 MiB"},
		{"500,000 values", "mcpm.yaml", input{manifest + "clients: [", "a,", 2*mib - 100, "]"}, verify, "500000 values|is not one of|unknown"},
		{"500,000 values", "mcpm.yaml", input{manifest + "  b: &b {command: c, args: [" + strings.Repeat("a,", 1000) + "]}\n", "  s#: *b\n", 500, ""}, verify, "500000 values"},
		{"5,000 keys", "mcpm.yaml", input{manifest, "  s#: {command: c}\n", 5000, ""}, verify, "5000 keys"},
		{"32 levels", "protect.test.yaml", nested("version: \"1\"\ntests:\n- tool: a\n  expect: allow\n  input: ", 31, ""), "policy test", "32 levels"},
		{"32 levels", "mcpm.yaml", nested(manifest+"policy:\n  context:\n    a: ", 2*mib-100, ""), verify, "depth of 10000"},
		{"50,000 packages", dependencies, input{`{"lockfileVersion":3,"packages":{`, `"node_modules/p#":{},`, 50_001, `"":{}}}`}, verify, "limit of 50000 packages"},
		{"2 MiB", "protect.cedar", sized("", 2*mib, ""), "policy lint", "limit of 2 MiB"},
		{"200 levels", "protect.cedar", nested(rule, 200, "};"), "policy lint", "200"},
		{"10,000 operators", "protect.cedar", input{rule, "1+", mib - 100, "1 > 0 };"}, "policy lint", "10000 operators"},
		{"10,000 operators", "protect.cedar", input{rule, "!", 2*mib - 100, "true };"}, "policy lint", "10000 operators"},
		{"10,000 operators", "protect.cedar", input{rule + "context", ".a", mib - 100, " };"}, "policy lint", "10000 operators"},
		{"10,000 operators", "protect.cedar", input{rule, "if ", mib / 2, " };"}, "policy lint", "10000 operators"},
		{"256 MiB", stdin, sized(bash, 256*mib, end), "hook", "limit of 256 MiB"},
		{"10,000 files", stdin, input{call + `"apply_patch","turn_id":"1","tool_input":{"command":"`, `*** Delete File: f#\n`, 10_001, end}, "hook", "limit is 10000"},
		{"10,000 files", stdin, input{bash + "rm", " f#", 10_001, end}, "hook", tooComplex},
		{"500,000 spaces", stdin, input{bash + "echo", " a", 500_001, end}, "hook", tooComplex},
		{"500,000 spaces", stdin, input{bash + "echo ", "${a:-", 160_000, end}, "hook", tooComplex},
		{"50,000 commands", stdin, input{bash, "ls;", 50_001, end}, "hook", tooComplex},
		{"1,000 different options", stdin, input{bash + "ls", " --o#", 1001, end}, "hook", tooComplex},
		{"32 wrappers", stdin, input{bash, "env ", 33, "ls" + end}, "hook", tooComplex},
		{"64 MiB", stdin, sized(`{"result":"`, 64*mib, `"}`), inspect, "64 M"},
		{"512 levels", stdin, nested(`{"result":`, 512, "}"), inspect, "512"},
		{"127 KiB", stdin, input{"", "a", 127<<10 + 1, ""}, "secrets set a A", "127 KiB"},
		{"1 MiB", "log.jsonl", sized(`{"payload":`, mib, "{}}"), "receipts verify log.jsonl", "limit of 1 MiB"},
		{"128 levels", "log.jsonl", nested(`{"payload":`, 128, "}"), "receipts verify log.jsonl", "128 levels"},
		{"50 MiB", "log.json", sized("[", 50*mib, "]"), "receipts verify log.json", "limit of 50 MiB"},
		{"500,000 values", "log.json", input{"[", "0,", 25*mib - 100, "0]"}, "receipts verify log.json", "500000 values"},
		{"500,000 values", "log.json", input{"", "0 ", 25*mib - 100, ""}, "receipts verify log.json", "500000 values"},
		{"16 MiB", registry, sized("{", 16*mib, "}"), "info io.github.example/notes", "limit of 16"},
		{"16 MiB", "server.json", sized(`{"tools":[{"name":"t","description":"`, 16*mib+100, `"}]}`), "lock", "or 16 MB"},
		{"1,000 pages", "server.json", input{`{"pageSize":1,"tools":[`, `{"name":"t#"},`, 1000, `{"name":"last"}]}`}, "lock", "1000 pages"},
	} {
		t.Run(c.stated+" in "+filepath.Base(c.file), func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(table, c.stated) {
				t.Error("docs/limits.md does not state it")
			}
			program, _ := exec.LookPath("mcpgate")
			user := testkit.NewUser(t, program)
			user.Env = append(user.Env, "HTTP_PROXY=http://127.0.0.1:1", "HTTPS_PROXY=http://127.0.0.1:1")
			user.Write("mcpm.yaml", manifest)
			user.Write("protect.cedar", rule+"true };")
			cmd := user.Command("sh", "-c", "ulimit -d 1048576 && ulimit -t 10 && exec mcpgate "+c.command)
			switch c.file {
			case stdin:
				cmd.Stdin = strings.NewReader(c.String())
			case registry:
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.String()) }))
				defer server.Close()
				cmd.Env = append(cmd.Env, "MCPGATE_REGISTRY="+server.URL)
			case dependencies:
				user.Write(c.file, c.String())
				user.Write("mcpm.yaml", "version: \"1\"\nservers: {files: {npm: p}}\n")
				user.Write("mcpm-lock.yaml", regexp.MustCompile(`deps: .*`).ReplaceAllString(
					string(testkit.Read(t, testkit.Root(), "examples", "team", "mcpm-lock.yaml")), "deps: "+lock.FileDigest(c.file, []byte(c.String()))))
			default:
				user.Write(c.file, c.String())
			}
			out, _ := cmd.CombinedOutput()
			if !cmd.ProcessState.Exited() || bytes.Contains(out, []byte("goroutine ")) || len(out) > 64<<10 || !regexp.MustCompile(c.message).Match(out) {
				t.Errorf("%s, and no %q in %d bytes:\n%.500s", cmd.ProcessState, c.message, len(out), out)
			}
			t.Logf("%s, after %s of processor time", cmd.ProcessState, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		})
	}
}
