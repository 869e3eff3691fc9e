package fakemcp

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Handler serves a script over HTTP+SSE at a path that ends in /sse, and over streamable HTTP at any other.
// It panics on a script that cannot be read.
func Handler(script string) *HTTPServer {
	parsed, err := parse([]byte(script), nil)
	if err != nil {
		panic(err)
	}
	return &HTTPServer{server: &server{Script: parsed}, sessions: map[string]chan []byte{}}
}

// An HTTPServer is the fake as an [http.Handler].
type HTTPServer struct {
	server *server

	mu       sync.Mutex
	opened   int
	sessions map[string]chan []byte
}

// Expire ends every session, as a restart does.
func (h *HTTPServer) Expire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, stream := range h.sessions {
		close(stream)
		delete(h.sessions, id)
	}
}

// Sessions returns the number of open sessions.
func (h *HTTPServer) Sessions() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.sessions)
}

func (h *HTTPServer) open() (id string, stream chan []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.opened++
	id, stream = strconv.Itoa(h.opened), make(chan []byte, 1024)
	h.sessions[id] = stream
	return id, stream
}

func (h *HTTPServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	allowed := !h.server.OAuth || h.server.RequireHeaders != nil
	for name, value := range h.server.RequireHeaders {
		allowed = allowed && r.Header.Get(name) == value
	}
	switch old := strings.HasSuffix(r.URL.Path, "/sse"); {
	case !allowed:
		if h.server.OAuth {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/.well-known/oauth-protected-resource"`)
		}
		w.WriteHeader(http.StatusUnauthorized)
	case old && r.Method == http.MethodGet:
		h.serveStream(w, r)
	case r.Method == http.MethodDelete:
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sessions, r.Header.Get("Mcp-Session-Id"))
	case r.Method != http.MethodPost || old && !r.URL.Query().Has("session"):
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		h.servePost(w, r, old)
	}
}

func (h *HTTPServer) serveStream(w http.ResponseWriter, r *http.Request) {
	id, stream := h.open()
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, ": hello\r\n\r\nevent: endpoint\r\ndata: ?session=%s\r\n\r\n", id)
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case message, open := <-stream:
			if !open {
				return
			}
			fmt.Fprintf(w, "event: message\r\ndata: %s\r\n\r\n", message)
		case <-r.Context().Done():
			return
		}
	}
}

func (h *HTTPServer) servePost(w http.ResponseWriter, r *http.Request, old bool) {
	body, _ := io.ReadAll(r.Body)
	var asked request
	_ = json.Unmarshal(body, &asked)
	id := r.Header.Get("Mcp-Session-Id") + r.URL.Query().Get("session")
	if asked.Method == "initialize" && !old {
		id, _ = h.open()
		w.Header().Set("Mcp-Session-Id", id)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	stream := h.sessions[id]
	switch {
	case asked.modern() && r.Header.Get("Mcp-Method") != asked.Method:
		w.WriteHeader(http.StatusBadRequest)
		return
	case !asked.modern() && stream == nil:
		w.WriteHeader(http.StatusNotFound)
		return
	}
	switch replies := h.server.handle(append(body, '\n')); {
	case old || len(replies) == 0:
		for _, reply := range replies {
			stream <- reply
		}
		w.WriteHeader(http.StatusAccepted)
	case len(replies) == 1:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(replies[0])
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, reply := range replies {
			fmt.Fprintf(w, "data: %s\n\n", reply)
		}
	}
}
