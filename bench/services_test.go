//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeoauth"
)

// timeServices times the commands that need another party.
func (p *project) timeServices(b *testing.B, scale int) {
	timeAs := func(path, before, says string, args ...string) {
		b.Run(strings.ReplaceAll(path, "`", ""), func(b *testing.B) {
			r := run{args: append([]string{mcpgate(b)}, args...), says: says}
			t, peak := p.timeRun(b, r, func() { p.shIfAny(b, before) })
			notePath(path, scale, t, 0, peak)
		})
	}
	tools := string(script(b, goTools(b, scale*toolsEach)))

	remote := httptest.NewServer(&fakeoauth.Server{MCP: fakemcp.Handler(tools)})
	defer remote.Close()
	address := remote.URL + "/mcp"
	p.Env = append(p.Env, "BROWSER="+program(b, "bench/testdata/browser"), "MCPM_TOKEN=made-up")
	p.sh(b, fmt.Sprintf(`sed -i 's|^servers:|&\n  remote: {url: "%s"}|' mcpm.yaml`, address))
	timeAs("`login`", "", "", "login", "remote")
	timeAs("`logout`", "mcpgate login remote", "", "logout", "remote")
	p.sh(b, undo)

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"registry_token": "made-up", "server": {"name": "io.github.acme/notes", "version": "1.0.0"}}`)
	}))
	defer registry.Close()
	timeAs("`publish`", "", "io.github.acme/notes", "publish", "--registry", registry.URL)

	// Each round gives every description of a wrapped server another first word, and lets a relay see that.
	file := filepath.Join(p.Home, "drifting.json")
	b.Run("guard accept-drift", func(b *testing.B) {
		round := 0
		drift := func() {
			round++
			testkit.Write(b, file, strings.ReplaceAll(tools, `"description":"`, fmt.Sprintf(`"description":"V%d `, round)))
			listTools(b, p.Command(mcpgate(b), "guard", "run", "--server-name", "drifting", "--", program(b, "bench/testdata/fakemcp"), file))
		}
		drift()
		t, peak := p.timeRun(b, run{args: []string{mcpgate(b), "guard", "accept-drift", "drifting", "--yes"}, says: "{+V"}, drift)
		notePath("`guard accept-drift`", scale, t, 0, peak)
	})

	b.Run("serve --enforce", func(b *testing.B) {
		server := p.Command(mcpgate(b), "serve", "--enforce", "--port", "0")
		log, err := server.StderrPipe()
		must(b, err)
		must(b, server.Start())
		defer func() { _, _ = server.Process.Kill(), server.Wait() }()
		var origin string
		for lines := bufio.NewScanner(log); origin == "" && lines.Scan(); {
			origin = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
		}
		go func() { _, _ = io.Copy(io.Discard, log) }()
		next := event(hookEvents[0].members)
		t := compare(b, p.empty(b), func() {
			reply, err := http.Post(origin+"/hook", "application/json", strings.NewReader(next()))
			must(b, err)
			defer reply.Body.Close()
			if body, _ := io.ReadAll(reply.Body); strings.TrimSpace(string(body)) != "{}" {
				b.Fatalf("%s", body)
			}
		})
		notePath("`serve --enforce`, one call", scale, t, 0, 0)
	})
}

// timeRevoke revokes the key of one of the ledger's signers.
func (p *project) timeRevoke(b *testing.B, scale int) {
	signer := strings.TrimSpace(p.sh(b, "ls -S receipts | head -n 1"))
	t, peak := p.timeRun(b, run{args: []string{mcpgate(b), "keys", "revoke", signer, "--dry-run"}}, func() {})
	notePath("`keys revoke --dry-run`", scale, t, 0, peak)
}
