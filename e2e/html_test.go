//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/receipts"
)

// TestReview makes the update that docs/review.md shows, and then opens its page in Chromium.
func TestReview(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	up := func(version string, year int, month time.Month) {
		manifest := "version: \"1\"\nclients: [claude-code]\nservers:\n  files:\n" +
			"    npm: \"@modelcontextprotocol/server-filesystem\"\n    version: \"" + version + "\"\n    args: [\"${workspaceFolder}\"]\n"
		// The tree is resolved as of that month, so that later releases do not change the report.
		hours := max(time.Since(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC))/time.Hour, 0)
		u.Write("mcpm.yaml", manifest+fmt.Sprintf("policy: {minReleaseAgeHours: %d}\n", hours))
		u.Run(mcpgate, "lock", "--update")
		u.Write("mcpm.yaml", manifest)
		u.Run(mcpgate, "up")
	}
	up("2025.8.21", 2025, time.September)
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--no-verify", "--message=base")
	up("2026.8.31", 2027, time.January)

	out := u.Run(mcpgate, "audit", "--offline", "--base", "main")
	// These depend on the registry.
	varying := regexp.MustCompile(`(?m)^(.* dependencies .*|.*provenance: .*|Trust .*|\d+/80 .*)\n`)
	for _, page := range []string{"docs/review.md", "README.md"} {
		shown := regexp.MustCompile("(?s)```text\n(Nothing here.*?)```").FindSubmatch(testkit.Read(t, testkit.Root(), page))
		if shown == nil {
			t.Fatalf("%s shows no report", page)
		}
		rest, found := out, false
		for line := range strings.Lines(varying.ReplaceAllString(string(shown[1]), "")) {
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Fatalf("the report lacks %q of %s:\n%s", line, page, out)
			}
		}
	}

	const hostile = `</code><img src=x onerror="document.title='taken'"><script>document.title='taken'</script>`
	writeLedger(u, 3000, "Read", "Bash", "Edit", "mcp__files__read_text_file", "Read", "Grep", hostile)
	u.Write("mcpm.yaml", u.Read("mcpm.yaml")+"  stray: {unmanaged: a git URL}\n")
	u.Write("report.html", u.Exits(1, mcpgate, "verify", "--offline", "--base", "main", "--format", "html"))

	b := openBrowser(t, u, "file://"+filepath.ToSlash(filepath.Join(u.Dir, "report.html")))
	b.expect(`[...document.querySelectorAll("h2")].map(h => h.textContent).join()`, "Findings,Changes,Servers,Diffs,Ledger")
	b.expect(`[document.images.length, document.scripts.length, performance.getEntriesByType("resource").length].join()`, "0,1,0")
	b.expect(`String(document.body.innerText.includes("<img src=x") && document.title.startsWith("mcpgate"))`, "true")
	b.expect(`{const s = document.createElement("script"); s.text = "window.ran = 1"; document.body.append(s); String(window.ran)}`, "undefined")
	b.expect(`document.querySelector("#ledger .tag").textContent + document.querySelectorAll("svg g").length`, "whole18")

	const background = `getComputedStyle(document.body).backgroundColor`
	for _, look := range []struct{ media, scheme, want string }{
		{"screen", "dark", "rgb(18, 22, 28)"}, {"print", "dark", "rgb(255, 255, 255)"}, {"screen", "light", "rgb(255, 255, 255)"},
	} {
		b.call("Emulation.setEmulatedMedia", object{"media": look.media, "features": []object{{"name": "prefers-color-scheme", "value": look.scheme}}})
		b.expect(background, look.want)
		b.expect(`String(document.documentElement.scrollWidth <= innerWidth)`, "true")
		// For a person to look at: go test -tags e2e -run Review -artifacts ./e2e
		shot := b.call("Page.captureScreenshot", object{"captureBeyondViewport": true})
		testkit.Write(t, filepath.Join(t.ArtifactDir(), look.media+"-"+look.scheme+".png"), string(shot.Data))
	}
	testkit.Write(t, filepath.Join(t.ArtifactDir(), "print.pdf"), string(b.call("Page.printToPDF", object{}).Data))

	// By keyboard alone: to the filter, and on to the decision.
	const count = `document.querySelector("output").value`
	b.expect(count, "3,000 of 3,000 calls")
	for i := 0; i < 30 && b.eval(`document.activeElement.tagName`) != "INPUT"; i++ {
		b.press("Tab", 9)
	}
	b.call("Input.insertText", object{"text": "bash"})
	b.expect(count, "429 of 3,000 calls")
	b.press("Tab", 9)
	b.press("End", 35)
	b.expect(count, "43 of 3,000 calls")
	b.expect(`String([...document.querySelectorAll(".calls tbody tr")].filter(row => row.checkVisibility()).length)`, "1")
}

// writeLedger seals a call an hour, of each tool in turn. One in ten is denied.
func writeLedger(u *testkit.User, calls int, tools ...string) {
	key, at := receipts.NewKey([32]byte{1}), time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	u.Write(receipts.SignerPath(key.Public().Name()), string(key.Public().Signer().File()))
	var chain []byte
	var link receipts.Hash
	for i := range calls {
		at = at.Add(time.Hour)
		p := &receipts.Payload{Type: receipts.TypeDecision, Time: at, Previous: link, Tool: tools[i%len(tools)], Decision: receipts.Allow, Rules: []string{"everyday"}, Policy: "none"}
		if i%10 == 0 {
			p.Decision, p.Rules = receipts.Deny, []string{"own-guard"}
		}
		chain, link = key.Append(chain, p)
	}
	segment, data := key.Seal(chain, at, nil)
	u.Write(segment.Path(), string(data))
}

// A browser is one page in headless Chromium, spoken to in the DevTools protocol over a pair of pipes.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	id      int
	session string
}

type browserResult struct {
	TargetID  string `json:"targetId"`
	SessionID string `json:"sessionId"`
	Data      []byte `json:"data"`
	Result    struct {
		Value string `json:"value"`
	} `json:"result"`
}

func openBrowser(t *testing.T, u *testkit.User, address string) *browser {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--remote-debugging-pipe", "--window-size=1200,900", "--user-data-dir=" + filepath.Join(u.Home, "chromium"),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	commands, in, errIn := os.Pipe()
	out, replies, errOut := os.Pipe()
	cmd := u.Command("chromium", args...)
	cmd.ExtraFiles, cmd.Cancel, cmd.WaitDelay = []*os.File{commands, replies}, in.Close, 10*time.Second // it ends with its pipe
	if err := cmd.Start(); err != nil || errIn != nil || errOut != nil {
		t.Fatal(err, errIn, errOut)
	}
	_, _, _ = commands.Close(), replies.Close(), out.SetDeadline(time.Now().Add(2*time.Minute))
	t.Cleanup(func() { _ = cmd.Wait() })
	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	target := b.call("Target.createTarget", object{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	b.call("Page.navigate", object{"url": address})
	for b.eval(`location.protocol + document.readyState`) != "file:complete" {
		time.Sleep(50 * time.Millisecond)
	}
	return b
}

func (b *browser) call(method string, params object) browserResult {
	b.t.Helper()
	b.id++
	request := object{"id": b.id, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	if err == nil {
		_, err = b.in.Write(append(data, 0))
	}
	var reply struct {
		ID     int            `json:"id"`
		Result browserResult  `json:"result"`
		Error  jsontext.Value `json:"error"`
	}
	for err == nil && reply.ID != b.id {
		if data, err = b.out.ReadBytes(0); err == nil {
			err = json.Unmarshal(data[:len(data)-1], &reply)
		}
	}
	if err != nil || reply.Error != nil {
		b.t.Fatalf("%s: %v %s", method, err, reply.Error)
	}
	return reply.Result
}

func (b *browser) eval(script string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", object{"expression": script}).Result.Value
}

func (b *browser) expect(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s\n= %q, want %q", script, got, want)
	}
}

func (b *browser) press(key string, code int) {
	for _, kind := range []string{"rawKeyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", object{"type": kind, "key": key, "windowsVirtualKeyCode": code})
	}
}
