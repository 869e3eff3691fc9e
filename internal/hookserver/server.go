// Package hookserver answers agent clients' hooks over HTTP, as protect-mcp's 'serve' does:
//
//	POST /hook              an event; the answer is {} or the client's denial
//	GET  /health            the policy's digest and the key's id
//	GET  /receipts?limit=N  the latest receipts of this run, newest first
//	GET  /receipts/latest
//	GET  /suggestions       permits for the calls of this run that no rule permitted
//	GET  /alerts            the changes of settings that clients reported, newest first
//
// It has no authentication, so it listens on loopback only and refuses what a web page could send:
// a foreign Host or Origin, or a body that is not declared as JSON.
package hookserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/policy"
)

// prepend adds to a list of the latest things, whose length it bounds.
func prepend[T any](latest []T, item T) []T {
	const kept = 200
	return slices.Insert(latest[:min(len(latest), kept-1)], 0, item)
}

// A Server decides the calls of one project.
type Server struct {
	enforcer *enforce.Enforcer
	version  string
	started  time.Time

	mu          sync.Mutex
	recent      []receipt
	total       int
	changes     []alert
	unpermitted *policy.Draft
}

type receipt struct {
	RequestID string `json:"request_id"`
	// Receipt is JSON in a string, as protect-mcp gives it.
	Receipt string `json:"receipt"`
}

// New returns a server, or the reason why it would deny every call. log is told of each receipt.
func New(e *enforce.Enforcer, version string, log func(tool, result string)) (*Server, error) {
	s := &Server{enforcer: e, version: version, started: time.Now(), unpermitted: policy.NewDraft(&policy.Policy{})}
	if _, err := e.Health(); err != nil {
		return nil, err
	}
	e.OnUnpermitted(func(call policy.Call) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unpermitted.Add(call)
	})
	return s, e.OnReceipt(func(line []byte) {
		member := func(name string) string { return frame.Text(frame.Get(line, "payload", name)) }
		log(member("tool_name"), cmp.Or(member("decision"), member("outcome")))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.recent = prepend(s.recent, receipt{member("request_id"), string(bytes.TrimSpace(line))})
		s.total++
	})
}

// Listen opens a port on loopback. Port 0 takes any that is free.
func Listen(ctx context.Context, port int) (net.Listener, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: choose another --port", err)
	}
	return l, nil
}

// Serve answers on l until ctx ends, and then finishes the calls that it has begun.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: s.handler(), ReadTimeout: 2 * enforce.Deadline}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /hook", s.hook)
	mux.HandleFunc("GET /health", s.health)
	mux.HandleFunc("GET /receipts", s.receipts)
	mux.HandleFunc("GET /receipts/latest", s.latest)
	mux.HandleFunc("GET /suggestions", s.suggestions)
	mux.HandleFunc("GET /alerts", s.alerts)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, cmp.Or(host, r.Host)):
			refuse(w, http.StatusForbidden, "foreign_host")
		case origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, "foreign_origin")
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) hook(w http.ResponseWriter, r *http.Request) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, "content_type_must_be_json")
		return
	}
	// A client lets the call run on any status but 200, so whatever shows an event gets that.
	reply := enforce.Hook{Stdin: r.Body, Deadline: enforce.Deadline}.Answer(func(event *hooks.Event, err error) hooks.Reply {
		if event.Client == hooks.Windsurf || event.Client == hooks.OpenCode {
			event.Client = hooks.ClaudeCode // their replies are not JSON
		}
		switch {
		case event.Name == "" && errors.Is(err, hooks.ErrNotJSON):
			return hooks.Reply{Code: http.StatusBadRequest, Stderr: "invalid_request"}
		case event.Name == "":
			return hooks.Reply{Code: http.StatusBadRequest, Stderr: "missing_hook_event_name"}
		case err != nil:
			return enforce.Failed(event, err)
		case event.Change != nil:
			s.noteChange(event.Change)
		}
		return s.enforcer.Handle(event, "serve")
	})
	if reply.Code == http.StatusBadRequest {
		refuse(w, reply.Code, reply.Stderr)
		return
	}
	answer(w, http.StatusOK, jsontext.Value(cmp.Or(reply.Stdout, "{}")))
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	type signer struct {
		KeyID string `json:"kid"`
	}
	health, err := s.enforcer.Health()
	status, code := "ok", http.StatusOK
	if err != nil {
		status, code = "denying", http.StatusServiceUnavailable
	}
	answer(w, code, struct {
		Status  string   `json:"status"`
		Server  string   `json:"server"`
		Version string   `json:"version"`
		Uptime  int64    `json:"uptime_ms"`
		Mode    string   `json:"mode"`
		Digest  string   `json:"policy_digest"`
		Engine  string   `json:"policy_engine"`
		Signing bool     `json:"signing"`
		Signer  signer   `json:"signer,omitzero"`
		Files   []string `json:"cedar_files"`
	}{status, "mcpgate", s.version, time.Since(s.started).Milliseconds(), "enforce", health.Digest, "cedar", health.KeyID != "", signer{health.KeyID}, health.Files})
}

func (s *Server) newest(limit int) (receipts []receipt, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.recent[:min(limit, len(s.recent))]), s.total
}

func (s *Server) receipts(w http.ResponseWriter, r *http.Request) {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "20"))
	if err != nil || limit < 0 {
		refuse(w, http.StatusBadRequest, "invalid_limit")
		return
	}
	receipts, total := s.newest(limit)
	answer(w, http.StatusOK, struct {
		Count    int       `json:"count"`
		Total    int       `json:"total"`
		Receipts []receipt `json:"receipts"`
	}{len(receipts), total, receipts})
}

func (s *Server) latest(w http.ResponseWriter, _ *http.Request) {
	if receipts, _ := s.newest(1); len(receipts) > 0 {
		answer(w, http.StatusOK, receipts[0])
	} else {
		refuse(w, http.StatusNotFound, "no_receipts")
	}
}

func refuse(w http.ResponseWriter, status int, cause string) {
	answer(w, status, map[string]string{"error": cause})
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // only a client that has gone fails it
}
