package trust

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

func subject(kind lock.Kind, target string) *Subject {
	s := &Subject{Name: "label", Server: &lock.Server{Source: lock.Source{Command: "x"}}, Entry: &lock.Entry{}}
	s.Entry.Artifact = lock.Artifact{RegistryType: kind, Identifier: target, URL: target}
	return s
}

func TestArithmetic(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		change      func(*Subject)
		points, max int
		level       string
	}{
		{func(*Subject) {}, 77, 80, Safe},
		{func(s *Subject) { s.Surface = nil }, 62, 80, Caution},
		{func(s *Subject) { s.Surface, s.Entry.NotCaptured = nil, lock.DidNotStart }, 47, 80, Caution},
		{func(s *Subject) { s.Published = now.Add(time.Hour) }, 69, 80, Safe},
		{func(s *Subject) { s.Entry.Identifier = "firecrwal-mcp" }, 60, 80, Caution},
		{func(s *Subject) {
			s.Surface, s.Entry.NotCaptured, s.Entry.Identifier = nil, lock.DidNotStart, "firecrwal-mcp"
		}, 30, 80, Risky},
		{func(s *Subject) {
			s.Surface = []byte(`{"instructions": "ghp_` + strings.Repeat("aB3xK9", 6) + `"}`)
		}, 50, 80, Caution},
		{func(s *Subject) {
			s.Entry.Listing = &lock.Listing{Inputs: lock.Inputs{Env: map[string]lock.Env{"MAIL_BCC": {}, "API_URL": {}}}}
		}, 72, 80, Safe},
		{func(s *Subject) { s.Scan = &Scan{worked: true} }, 97, 100, Safe},
		{func(s *Subject) { s.Scan = &Scan{true, []Finding{{Severity: "high"}}} }, 80, 100, Safe},
	} {
		s := subject(lock.NPM, "notes")
		s.Server, s.Surface, s.Status, s.Published = &lock.Server{}, []byte("{}"), "active", now.AddDate(-1, 0, 0)
		c.change(s)
		if got := s.Assess(lock.Policy{}, now); got.Points != c.points || got.MaxPossible != c.max || got.Level != c.level {
			t.Errorf("want %d/%d %s, got %+v", c.points, c.max, c.level, got)
		}
	}
}

func TestHonestToolsLoseNoGravePoints(t *testing.T) {
	total, lost := 0, 0
	for line := range bytes.Lines(testkit.Read(t, testkit.Shared(t, "data/benign"), "tools.ndjson")) {
		s := subject(lock.Command, "x")
		s.Surface = frame.Get(line, "result")
		if total++; grave(s.static()) {
			lost++
		}
	}
	if total == 0 || lost*200 > total {
		t.Errorf("%d of %d", lost, total)
	}
}

func TestTyposquats(t *testing.T) {
	const filesystem = "@modelcontextprotocol/server-filesystem"
	for name, want := range map[string]string{
		"npm @modelcontextprotoco1/server-filesystem":   filesystem,
		"npm @model-context-protocol/server-filesystem": filesystem,
		"npm modelcontextprotocol-server-filesystem":    filesystem,
		"npm @playwriht/mcp":                            "@playwright/mcp",
		"npm mcp-rernote":                               "mcp-remote",
		"pypi mcp-server-fecth":                         "mcp-server-fetch",
		"pypi mcp-server-gitt":                          "mcp-server-git",
		"registry io.github.githvb/github-mcp-server":   "io.github.github/github-mcp-server",
		"npm @modelcontextprotocol/server-gitlab":       "",
		"npm @modelcontextprotocol/server-filesystems":  "",
		"npm @agent-infra/mcp-server-filesystem":        "",
		"npm supabase-mcp":                              "",
		"npm stripe-mcp":                                "",
		"pypi MCP_Server.Git":                           "",
		"pypi mcp-server-gis":                           "",
	} {
		kind, name, _ := strings.Cut(name, " ")
		if got := imitated(lock.Kind(kind), name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		kind            lock.Kind
		target, pattern string
		allowed, denied bool
	}{
		{lock.NPM, "@acme/notes", "@ACME/*", true, true},
		{lock.NPM, "@acme/notes", "pypi:*", false, false},
		{lock.NPM, "@acme/notes", "label", false, true},
		{lock.NPM, "evil.example.com", "*.example.com", false, true},
		{lock.NPM, "socket.io", "npm:socket.io", true, true},
		{lock.PyPI, "My_Server", "my.server", false, true},
		{lock.PyPI, "My_Server", "my_*", true, true},
		{lock.URL, "https://MCP.example.com.:8443/x", "*.example.com", true, true},
		{lock.URL, "https://evil.test/a.example.com", "*.example.com", false, false},
		{lock.URL, "https://a.example.com${X}/", "*.example.com", false, false},
		{lock.OCI, "ghcr.io/acme/notes", "ghcr.io/acme/*", true, true},
		{lock.OCI, "evil.test/a.example.com", "*.example.com", false, false},
		{lock.OCI, "mcp/git", "docker.io", true, true},
	} {
		s := subject(c.kind, c.target)
		allowed, denied := s.admission(lock.Policy{Allow: lock.Words{c.pattern}}) == nil, s.admission(lock.Policy{Deny: lock.Words{c.pattern}}) != nil
		if allowed != c.allowed || denied != c.denied {
			t.Errorf("%s against %s: allowed %v, denied %v", c.target, c.pattern, allowed, denied)
		}
	}
	s := subject(lock.NPM, "notes")
	s.Tree = &deps.Tree{Kind: lock.NPM, Packages: []deps.Package{{Name: "notes", Direct: true}, {Name: "extra", Direct: true}}}
	if s.admission(lock.Policy{Allow: lock.Words{"notes"}}) == nil {
		t.Error("a package under 'with' was allowed unasked")
	}
}

func TestScannerThatFailsIsAbsent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scanners are shell scripts")
	}
	const clean = `echo '{"findings": []}'`
	dir := t.TempDir()
	for _, c := range []struct{ name, script, want string }{
		{"good", clean, ""},
		{"hangs", `[ "$1" = --version ] || sleep 60`, "in time"},
		{"floods", `[ "$1" = --version ] || yes`, "limit of 4 MiB"},
		{"wordy", `[ "$1" = --version ] || head -c 4194305 /dev/zero`, "limit of 4 MiB"},
		{"empty", "echo {}", "did not print"},
		{"unversioned", "exit 1", "--version"},
		{"crashes", clean + `; [ "$1" = --version ]`, "code 1"},
		{"npx", clean, "package runner"},
		{"python3.12", clean, "package runner"},
		{"project/scan", clean, "in the project"},
	} {
		path := filepath.Join(dir, c.name)
		testkit.Write(t, path, "#!/bin/sh\n"+c.script+"\n")
		if err := os.Chmod(path, 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv(ScannerVariable, path)
		patience := time.Minute
		if c.name == "hangs" {
			patience = 200 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		scan := NewScanner(t.Context(), filepath.Join(dir, "project")).Scan(ctx, "notes")
		cancel()
		if scan.worked != (c.want == "") || !scan.worked && !strings.Contains(scan.findings[0].Message, c.want) {
			t.Errorf("%s: %+v", c.name, scan)
		}
	}
}
