package hookserver

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestServer(t *testing.T) {
	home, root := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	policy := filepath.Join(root, "policies", "team.cedar")
	testkit.Write(t, policy, `permit (principal, action, resource == Tool::"Read");`)
	testkit.Write(t, filepath.Join(root, "keys", "gateway.json"), `{"kid":"team","privateKey":"`+strings.Repeat("07", 32)+`"}`)
	e, err := Open(root, enforce.Flags{}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	server, err := New(e, "1.0", func(string, string) {})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	l, err := Listen(ctx, 0)
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx, l) }()

	const read = `{"hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a"},"tool_use_id":"1"}`
	for _, c := range []struct {
		newPolicy, path, body, host, origin, kind string
		status                                    int
		want                                      string
	}{
		{path: "/health", status: 200, want: `"signing":true,"signer":{"kid":"team"},"cedar_files":["team.cedar"]`},
		{path: "/suggestions", status: 200, want: `{"count":0,"suggestions":[]}`},
		{path: "/receipts/latest", status: 404},
		{body: read, status: 200, want: "{}"},
		{body: `{"hookEventName":"PreToolUse","toolName":"Bash","toolInput":{"command":"ls"}}`, status: 200, want: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"`},
		{body: strings.Replace(read, "Pre", "Post", 1), status: 200, want: "{}"},
		{body: `{"hook_event_name":"SessionStart"}`, status: 200, want: "{}"},
		{path: "/suggestions", status: 200, want: `{"count":1,"suggestions":[{"tool":"Bash","cedar_rule":"@id(\"seen-bash\")\npermit (principal, action == Action::\"Bash\", resource)\nwhen {\n  [\"ls\"]`},
		{path: "/alerts", status: 200, want: `{"count":0,"alerts":[]}`},
		{body: `{"hook_event_name":"ConfigChange","source":"project_settings","file_path":"/p/settings.json"}`, status: 200, want: "{}"},
		{path: "/alerts", status: 200, want: `"source":"project_settings","file_path":"/p/settings.json"}]`},
		{body: read[:50], status: 200, want: `"deny"`},
		{body: "nonsense", status: 400, want: "invalid_request"},
		{body: "{}", status: 400, want: "missing_hook_event_name"},
		{body: read, host: "rebound.example", status: 403},
		{path: "/receipts", host: "localhost.example:80", status: 403},
		{body: read, origin: "https://page.example", status: 403},
		{body: read, origin: "null", status: 403},
		{body: read, kind: "text/plain", status: 415},
		{path: "/receipts?limit=2", status: 200, want: `{"count":2,"total":3,`},
		{path: "/receipts/latest", status: 200, want: `\"outcome\":\"ok\"`},
		{newPolicy: "permit (", body: read, status: 200, want: "the policy cannot be used"},
		{path: "/health", status: 503},
	} {
		if c.newPolicy != "" {
			testkit.Write(t, policy, c.newPolicy)
			time.Sleep(5 * time.Millisecond)
		}
		method := http.MethodPost
		if c.body == "" {
			method = http.MethodGet
		}
		request, _ := http.NewRequestWithContext(ctx, method, "http://"+l.Addr().String()+cmp.Or(c.path, "/hook"), strings.NewReader(c.body))
		request.Host = c.host
		request.Header.Set("Content-Type", cmp.Or(c.kind, "application/json; charset=utf-8"))
		request.Header.Set("Origin", c.origin)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(got), c.want) {
			t.Errorf("%+v: got %d %s", c, response.StatusCode, got)
		}
	}
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}
