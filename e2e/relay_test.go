//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

// relayArguments returns the arguments that 'up' has written for the one server in .mcp.json.
func relayArguments(u *testkit.User, name string) (args []string) {
	for _, arg := range frame.Elements(frame.Get([]byte(u.Read(".mcp.json")), "mcpServers", name, "args")) {
		args = append(args, frame.Text(arg))
	}
	return args
}

// The suite speaks only HTTP, so the relay stands between a front and the fixture, which is locked as a URL server.
func TestConformanceScoresTheSameThroughTheRelay(t *testing.T) {
	fixture := filepath.Join(t.TempDir(), "fixture")
	if out, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	surfaces := t.TempDir()
	t.Cleanup(func() {
		if !t.Failed() && !bytes.Equal(testkit.Read(t, surfaces, "2025-11-25"), testkit.Read(t, surfaces, "2026-07-28")) {
			t.Error("the fixture has another surface in each revision")
		}
	})
	for revision, stateless := range map[string]bool{"2025-11-25": false, "2026-07-28": true} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			u := testkit.NewUser(t, mcpgate)
			direct := conformanceScore(t, u, serveFixture(t, u, fixture, stateless), revision)

			address := serveFixture(t, u, fixture, stateless)
			u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code]\nservers:\n  fixture:\n    url: "+address+"\n")
			u.Run(mcpgate, "up", "--yes")
			f := &front{t: t, u: u, args: relayArguments(u, "fixture"), fixture: address, sessions: map[string]*frontSession{}}
			server := httptest.NewServer(f)
			defer server.Close()
			defer server.CloseClientConnections()
			relayed := conformanceScore(t, u, server.URL+"/mcp", revision)
			if !slices.Equal(direct, relayed) {
				t.Errorf("directly:\n%s\n\nthrough the relay:\n%s", strings.Join(direct, "\n"), strings.Join(relayed, "\n"))
			}
			testkit.Write(t, filepath.Join(surfaces, revision), u.Read(".mcpm/surface/fixture.json"))
			t.Log(relayed[len(relayed)-1])
		})
	}
}

func serveFixture(t *testing.T, u *testkit.User, fixture string, stateless bool) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_ = free.Close()
	cmd := u.Command(fixture, "-http", address, "-stateless="+strconv.FormatBool(stateless))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return "http://" + address + "/mcp"
}

// conformanceScore returns the summary's line for each scenario, and its total.
func conformanceScore(t *testing.T, u *testkit.User, address, revision string) []string {
	out, _ := u.Command("conformance", "server", "--url", address, "--requirements", revision).CombinedOutput()
	score := regexp.MustCompile(`(?m)^.*: \d+ passed, \d+ failed.*$`).FindAllString(string(out), -1)
	if len(score) < 20 {
		t.Fatalf("no summary in\n%s", out)
	}
	return score
}

// A front serves a relay's stdio over streamable HTTP: one relay for each legacy session, and for each modern request.
type front struct {
	t       *testing.T
	u       *testkit.User
	args    []string
	fixture string

	mu       sync.Mutex
	sessions map[string]*frontSession
}

type frontSession struct {
	in io.WriteCloser
	mu sync.Mutex
	// streams holds the open responses by request id, and the GET stream under "".
	streams map[string]chan []byte
}

func (f *front) start() *frontSession {
	cmd := f.u.Command(mcpgate, f.args...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		f.t.Error(err)
	}
	s := &frontSession{in: in, streams: map[string]chan []byte{}}
	go func() {
		defer func() { _ = cmd.Wait() }()
		for lines := mcp.NewLineReader(out); ; {
			line, err := lines.Read()
			if err != nil {
				return
			}
			s.dispatch(bytes.Clone(line))
		}
	}()
	return s
}

// dispatch puts a response on its request's stream, and anything else on any request's, or the GET stream.
func (s *frontSession) dispatch(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := string(frame.Get(line, "id"))
	if frame.Get(line, "method") != nil {
		id = ""
		for open := range s.streams {
			id = max(id, open)
		}
	}
	if stream := s.streams[id]; stream != nil {
		stream <- line
	}
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	session := r.Header.Get("Mcp-Session-Id")
	f.mu.Lock()
	s := f.sessions[session]
	f.mu.Unlock()
	switch {
	case s == nil && f.refused(w, r, body):
		return
	case s == nil && frame.Text(frame.Get(body, "method")) == "initialize":
		s = f.start()
		f.mu.Lock()
		session = strconv.FormatInt(time.Now().UnixNano(), 36)
		f.sessions[session] = s
		f.mu.Unlock()
		w.Header().Set("Mcp-Session-Id", session)
	case s == nil:
		s = f.start()
		defer s.in.Close()
	case r.Method == http.MethodDelete:
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.sessions, session)
		_ = s.in.Close()
		return
	}
	s.serve(w, r, body)
}

// refused leaves the checks of HTTP itself (origin, headers, status codes), which stdio has no form for, to the fixture.
func (f *front) refused(w http.ResponseWriter, r *http.Request, body []byte) bool {
	trial, _ := http.NewRequestWithContext(r.Context(), r.Method, f.fixture, bytes.NewReader(body))
	trial.Header, trial.Host = r.Header, r.Host
	reply, err := http.DefaultClient.Do(trial)
	if err != nil {
		return true
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 == 2 {
		return false
	}
	w.Header().Set("Content-Type", reply.Header.Get("Content-Type"))
	w.WriteHeader(reply.StatusCode)
	_, _ = io.Copy(w, reply.Body)
	return true
}

func (s *frontSession) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	id, stream := string(frame.Get(body, "id")), make(chan []byte, 1000)
	if r.Method == http.MethodPost && (id == "" || frame.Get(body, "method") == nil) {
		fmt.Fprintf(s.in, "%s\n", body)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s.mu.Lock()
	s.streams[id] = stream
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.streams, id)
	}()
	fmt.Fprintf(s.in, "%s\n", body)
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Header.Get("Mcp-Session-Id") != "" {
		fmt.Fprint(w, "id: 0\ndata:\n\n") // a session's streams open with an empty event
	}
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case line := <-stream:
			if fmt.Fprintf(w, "event: message\ndata: %s\n", line); frame.Get(line, "method") == nil {
				return
			}
		case <-r.Context().Done():
			return
		}
	}
}

func TestTheInspectorWorksThroughTheRelay(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, "MCP_INSPECTOR_SECRET_STORE=memory")
	u.Write("note.txt", "a note")
	u.Write("mcpm.yaml", `version: "1"
clients: [claude-code]
servers:
  files: {npm: "@modelcontextprotocol/server-filesystem", args: ["${workspaceFolder}"]}
  everything: {npm: "@modelcontextprotocol/server-everything"}
`)
	u.Run(mcpgate, "up", "--yes")
	for _, c := range []struct{ server, args, want string }{
		{"files", "--method tools/list", "list_allowed_directories"},
		{"files", "--method tools/call --tool-name read_text_file --tool-arg path=" + filepath.Join(u.Dir, "note.txt"), "a note"},
		{"everything", "--method tools/call --tool-name echo --tool-arg message=hello --protocol-era auto", "Echo: hello"},
		{"everything", "--method prompts/get --prompt-name simple-prompt", "simple prompt"},
		{"everything", "--method resources/templates/list", "uriTemplate"},
	} {
		out := u.Run("mcp-inspector", append([]string{"--cli", "--config", ".mcp.json", "--server", c.server}, strings.Fields(c.args)...)...)
		if !strings.Contains(out, c.want) || strings.Contains(out, "[mcpgate]") {
			t.Errorf("%s %s: want %q and no word from the relay, got\n%s", c.server, c.args, c.want, out)
		}
	}
	if logged, _ := filepath.Glob(filepath.Join(u.Home, ".mcpm", "guard-events*")); logged != nil {
		t.Errorf("honest servers left events:\n%s", testkit.Read(t, logged[0]))
	}
}
