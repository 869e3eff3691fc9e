package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
)

// errExpired means that the server did not take a request, because its session is over.
var errExpired = errors.New("the server has ended the session")

// A session is what a legacy handshake opens. The modern revision uses a blank one throughout.
type session struct {
	ctx context.Context
	end context.CancelFunc
	// assigned is the id that the server gave.
	assigned atomic.Pointer[string]
	version  atomic.Pointer[string]
	// endpoint is where messages go under HTTP+SSE. It is "" under streamable HTTP.
	endpoint string
}

func (r *remote) newSession() *session {
	s := &session{}
	s.ctx, s.end = context.WithCancel(r.ctx)
	s.assigned.Store(new(string))
	s.version.Store(new(string))
	return s
}

func (s *session) id() string { return *s.assigned.Load() }

func (s *session) header() http.Header {
	header := http.Header{}
	for name, value := range map[string]string{headerSession: s.id(), headerVersion: *s.version.Load()} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return header
}

// open starts a session with the initialize request x. A server that does not take it as streamable
// HTTP is tried as HTTP+SSE. The caller holds r.opening.
func (r *remote) open(x *exchange) error {
	s := r.newSession()
	var err error
	old := r.target.Transport == lock.SSE
	if !old {
		r.adopt(s, x)
		err = r.complete(s, x)
		status, refused := errors.AsType[*web.StatusError](err)
		old = refused && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status.Status)
	}
	if old {
		s = r.newSession()
		switch streamErr := r.connect(s); {
		case streamErr == nil:
			r.adopt(s, x)
			err = r.complete(s, x)
		case err == nil || errors.Is(streamErr, ErrOAuth):
			err = streamErr
		}
	}
	var agreed struct {
		Version string `json:"protocolVersion"`
	}
	if err != nil || json.Unmarshal(x.result, &agreed) != nil {
		s.end()
		r.adopt(r.newSession(), nil)
		return err
	}
	s.version.Store(&agreed.Version)
	return nil
}

func (r *remote) adopt(s *session, hello *exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.session.end()
	r.session, r.hello = s, hello
}

// renew replaces a session that is over by repeating the client's handshake, which the client does not notice.
func (r *remote) renew(expired *session) (*session, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	r.mu.Lock()
	s, hello := r.session, r.hello
	r.mu.Unlock()
	if s != expired {
		return s, nil
	}
	again := r.newExchange(Message{ID: jsontext.Value(`"mcpgate-session"`), Method: "initialize", Params: hello.only().Params}.Frame(), true)
	timer := time.AfterFunc(web.Patience(), again.cancel)
	err := r.open(again)
	timer.Stop()
	r.fail(again, err)
	if err == nil && again.result == nil {
		err = errors.New("the server refused a new one")
	}
	if err != nil {
		r.adopt(expired, hello) // the next request tries again
		return nil, fmt.Errorf("%w: %w", errExpired, err)
	}
	r.mu.Lock()
	s = r.session
	r.mu.Unlock()
	ready := r.newExchange(Message{Method: "notifications/initialized"}.Frame(), true)
	defer ready.cancel()
	err = r.complete(s, ready)
	go r.listen(s)
	return s, err
}

// connect opens the one stream of an HTTP+SSE session, and learns from it where messages go.
func (r *remote) connect(s *session) error {
	defer time.AfterFunc(web.Patience(), s.end).Stop()
	stream, err := r.stream(s.ctx, http.Header{})
	if err != nil {
		s.end()
		return err
	}
	first, err := stream.next()
	endpoint, parseErr := r.url.Parse(string(first.data))
	// The server's credentials go with each message, so they go to no other host.
	if err != nil || parseErr != nil || first.name != "endpoint" || endpoint.Scheme != r.url.Scheme || endpoint.Host != r.url.Host {
		s.end()
		stream.close()
		return web.Nonsense(r.target.URL)
	}
	s.endpoint = endpoint.String()
	go func() {
		defer s.end()
		r.drain(stream, new(position))
	}()
	return nil
}

// listen keeps open the stream on which a legacy server speaks of its own accord, if it has one.
func (r *remote) listen(s *session) {
	if s.endpoint != "" {
		return
	}
	at := &position{retry: firstRetry}
	for failures := 0; ; failures++ {
		stream, err := r.stream(s.ctx, at.header(s))
		if status, refused := errors.AsType[*web.StatusError](err); refused && status.Status < http.StatusInternalServerError || errors.Is(err, ErrOAuth) {
			return
		}
		if err == nil && r.drain(stream, at) {
			failures = 0
		}
		if !sleep(s.ctx, min(at.retry<<min(failures, 8), maxRetry)) {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
