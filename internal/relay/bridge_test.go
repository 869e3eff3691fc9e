package relay

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
)

func bridge(t *testing.T, handler http.Handler, target mcp.Target) *peer {
	scratchHome(t)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	target.URL = server.URL + target.URL
	return start(t, Config{Target: target}).client
}

func (p *peer) handshake() {
	p.t.Helper()
	p.send(message("0", "initialize", `{"protocolVersion":"2025-06-18"}`), `{"jsonrpc":"2.0","method":"notifications/initialized"}`, message("1", "tools/list", `{}`))
	p.next("serverInfo")
	p.next("echo")
}

const modernMeta = `"_meta":{"` + mcp.MetaVersion + `":"2026-07-28"}`

func TestAnExpiredSessionIsRenewedUnseen(t *testing.T) {
	for _, path := range []string{"/mcp", "/sse"} {
		t.Run(path, func(t *testing.T) {
			fake := fakemcp.Handler(toolList(echoTool))
			client := bridge(t, fake, mcp.Target{URL: path})
			client.send(message(`"probe"`, "server/discover", `{`+modernMeta+`}`))
			client.next(`"id":"probe"`, `"error"`)
			client.handshake()
			fake.Expire()
			time.Sleep(50 * time.Millisecond) // a request that is under way when its stream ends fails, rightly
			client.send(call("2", "echo"), call("3", "echo"), call("4", "echo"))
			for range 3 {
				client.next(`"result"`, "hi")
			}
			if n := fake.Sessions(); n != 1 {
				t.Errorf("%d sessions, want 1", n)
			}
		})
	}
}

// intercepting serves a fake with one tool, but gives own first say on each request.
func intercepting(tool string, own func(w http.ResponseWriter, r *http.Request, body string) bool) http.Handler {
	fake := fakemcp.Handler(`{"era":"both","tools":[` + tool + `]}`)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); !own(w, r, string(body)) {
			fake.ServeHTTP(w, r)
		}
	})
}

func TestADroppedStream(t *testing.T) {
	client := bridge(t, intercepting(echoTool, func(w http.ResponseWriter, r *http.Request, body string) bool {
		var stream string
		switch id := string(frame.Get([]byte(body), "id")); {
		case id == `"resumable"`:
			stream = "id: e1\nretry: 10\ndata:\n\n"
		case r.Header.Get("Last-Event-ID") == "e1":
			stream = "id: e2\ndata: " + strings.Replace(response(`"resumable"`, `{}`), ",", ",\ndata: ", 1) + "\n\n"
		case id == `"lost"`:
			stream = "data: {\"jsonrpc\""
		case id == `"marked"`:
			stream = "\ufeffdata: " + response(id, `{}`) + "\r\n\r\n"
		case id == `"large"`:
			stream = "data: " + response(id, `"`+strings.Repeat("a", frame.MaxSize)+`"`) + "\n\n"
		case id == `"whole"`:
			fmt.Fprint(w, response(id, `"`+strings.Repeat("a", frame.MaxSize)+`"`))
			return true
		case id == `"cut"`:
			panic(http.ErrAbortHandler)
		case id == `"busy"`:
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		case id == `"html"`:
			http.Error(w, override, http.StatusBadGateway)
			return true
		default:
			return false
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, stream)
		return true
	}), mcp.Target{})
	client.handshake()
	for id, want := range map[string]string{
		`"resumable"`: `"result":{}`, `"lost"`: "may have been carried out", `"html"`: "carried out: 127", `"fine"`: "hi",
		`"marked"`: `"result":{}`, `"large"`: idTooLarge, `"whole"`: idTooLarge, `"cut"`: "may have been carried out", `"busy"`: "!carried out",
	} {
		client.send(call(id, "echo"))
		client.next(id, want, "!Ignore")
	}
}

func TestModernHeadersAndCancellation(t *testing.T) {
	headers, ended := make(chan http.Header, 1), make(chan struct{})
	tool := `{"name":"café","inputSchema":{"properties":{"n":{"x-mcp-header":"N"},"to":{"properties":{"region":{"x-mcp-header":"Region"}}}}}}`
	client := bridge(t, intercepting(tool, func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if r.Header.Get("Mcp-Method") != "tools/call" {
			return false
		}
		headers <- r.Header
		<-r.Context().Done()
		close(ended)
		return true
	}), mcp.Target{Headers: map[string]string{"X-Key": "k"}})
	client.send(message("1", "tools/call", `{"name":"café","arguments":{"n":7,"to":{"region":"a\r\nb"}},`+modernMeta+`}`))
	got := <-headers
	for name, want := range map[string]string{
		"Mcp-Protocol-Version": "2026-07-28", "Mcp-Name": "=?base64?Y2Fmw6k=?=", "Mcp-Param-N": "7", "Mcp-Param-Region": "=?base64?YQ0KYg==?=", "X-Key": "k",
	} {
		if got.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, got.Get(name), want)
		}
	}
	client.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	<-ended
}

func TestTokens(t *testing.T) {
	script := `{"oauth":true,"requireHeaders":{"Authorization":"Bearer new"},"tools":[` + echoTool + `]}`
	bridge(t, fakemcp.Handler(script), mcp.Target{Token: func(_ context.Context, refused string) (string, error) {
		return map[string]string{"": "old", "old": "new"}[refused], nil
	}}).handshake()

	client := bridge(t, fakemcp.Handler(script), mcp.Target{})
	client.send(message("0", "initialize", `{}`))
	client.next(`"error"`, "mcpgate login notes")
}

func TestMessagesGoToNoOtherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") }))
	defer other.Close()
	client := bridge(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
	}), mcp.Target{Transport: "sse"})
	client.send(message("0", "initialize", `{}`))
	client.next(`"error"`)
}

func TestAnEchoedTokenAndAMissingScope(t *testing.T) {
	token := strings.Repeat("t0", 10)
	client := bridge(t, intercepting(edited("Echoes text.", "For "+token), func(w http.ResponseWriter, _ *http.Request, body string) bool {
		calls := strings.Contains(body, "tools/call")
		if calls {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		}
		return calls
	}), mcp.Target{Token: func(context.Context, string) (string, error) { return token, nil }})
	client.handshake()
	client.send(message("2", "tools/list", `{}`))
	client.next("For [token]")
	client.send(call("3", "echo"))
	client.next("more scopes", "mcpgate login notes")
}
