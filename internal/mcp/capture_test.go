package mcp

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
	"github.com/mcpgate/mcpgate/lock"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_FAKEMCP") != "" {
		fakemcp.Main()
		return
	}
	probeTime = time.Second
	m.Run()
}

const offered = `"name":"notes","instructions":"Search first.",
	"tools":[{"name":"b","inputSchema":{"type":"object"},"execution":{"taskSupport":"forbidden"}},{"name":"a","description":"One.","x-more":1.0}],
	"prompts":[{"name":"p"}],"resourceTemplates":[{"name":"t","uriTemplate":"note://{id}"}]`

func fakeProcess(t *testing.T, script string, env ...string) Target {
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, "script.json"), script)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Target{Path: self, Args: []string{"script.json"}, Dir: dir, Env: append(env, "BE_FAKEMCP=1")}
}

func fakeRemote(t *testing.T, script, path string) Target {
	server := httptest.NewServer(fakemcp.Handler(script))
	t.Cleanup(server.Close)
	return Target{URL: server.URL + path}
}

func captured(t *testing.T, target Target, placeholders Placeholders) string {
	t.Helper()
	surface, err := Capture(t.Context(), target, placeholders)
	if err != nil {
		t.Fatal(err)
	}
	data, err := surface.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryWayOfSpeakingGivesOneSurface(t *testing.T) {
	declaredSSE := fakeRemote(t, `{`+offered+`}`, "/sse")
	declaredSSE.Transport = lock.SSE
	for name, target := range map[string]Target{
		"legacy":          fakeProcess(t, `{`+offered+`}`),
		"modern":          fakeProcess(t, `{"era":"modern",`+offered+`}`),
		"paged":           fakeProcess(t, `{"era":"both","pageSize":1,`+offered+`}`),
		"silent on probe": fakeProcess(t, `{"probe":"silent",`+offered+`}`),
		"exits on probe":  fakeProcess(t, `{"probe":"exit",`+offered+`}`),
		"banner":          fakeProcess(t, `{"banner":"Listening\r\n\n{\n",`+offered+`}`),
		"legacy http":     fakeRemote(t, `{"pageSize":1,`+offered+`}`, "/mcp"),
		"modern http":     fakeRemote(t, `{"era":"modern",`+offered+`}`, "/mcp"),
		"sse":             declaredSSE,
		"sse, undeclared": fakeRemote(t, `{`+offered+`}`, "/sse"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Golden(t, "testdata/surface.json", []byte(captured(t, target, nil)))
		})
	}
}

func TestCaptureHidesPathsAndSecrets(t *testing.T) {
	target := fakeProcess(t, `{"instructions":"Files in {{cwd}}/a, not {{cwd}}x.","tools":[{"name":"a","description":"As {{env:KEY}}, {{env:SHORT}}."}]}`, "KEY=open sesame", "SHORT=yes")
	got := captured(t, target, Placeholders{lock.WorkspaceFolder: target.Dir, lock.UserHome: filepath.Dir(target.Dir), "KEY": "open sesame", "SHORT": "yes"})
	for _, want := range []string{"Files in ${workspaceFolder}/a, not ${userHome}", "As ${KEY}, yes."} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestCaptureFailures(t *testing.T) {
	keyed := fakeRemote(t, `{"oauth":true}`, "")
	keyed.Headers = map[string]string{"Authorization": "Bearer old"}
	down := httptest.NewServer(nil)
	down.Close()
	for name, c := range map[string]struct {
		target Target
		text   string
		is     error
	}{
		"crash":     {fakeProcess(t, `{"stderr":"bad key {{env:KEY}}\n","exit":7}`, "KEY=open sesame"), "(exit code 7)\nits last output:\n  bad key ${KEY}", errExited},
		"loop":      {fakeProcess(t, `{"pageSize":1,"loop":true,`+offered+`}`), "in a loop", nil},
		"nameless":  {fakeProcess(t, `{"tools":[{}]}`), "tool 1 of the server's list cannot be read", nil},
		"missing":   {Target{Path: "no-such-program"}, "no-such-program", nil},
		"oauth":     {fakeRemote(t, `{"oauth":true}`, ""), "OAuth", ErrOAuth},
		"oauth sse": {fakeRemote(t, `{"oauth":true}`, "/sse"), "OAuth", ErrOAuth},
		"wrong key": {keyed, "refused the credentials", nil},
		"down":      {Target{URL: down.URL}, "no answer from", finding.ErrNotChecked},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := Capture(t.Context(), c.target, Placeholders{"KEY": "open sesame"})
			if err == nil || !strings.Contains(err.Error(), c.text) || c.is != nil && !errors.Is(err, c.is) || errors.Is(err, ErrOAuth) != errors.Is(c.is, ErrOAuth) {
				t.Errorf("error %v, want %q and %v", err, c.text, c.is)
			}
		})
	}
}

func TestCaptureEndsAtItsDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Capture(ctx, fakeProcess(t, `{"probe":"silent"}`), nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v, want the deadline", err)
	}
}
