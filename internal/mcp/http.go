package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/mcpgate/mcpgate/internal/web"
)

// ErrOAuth matches the error for a remote server that wants the user to sign in.
var ErrOAuth = errors.New("the server demands an OAuth sign-in")

var errDropped = errors.New("the server's stream broke off before the answer; the request may have been carried out")

// maxResumes bounds the attempts in a row to pick up a broken stream that bring nothing.
const maxResumes = 3

// post sends x, and delivers what comes back until the server has no more to say to it.
func (r *remote) post(s *session, x *exchange) error {
	if s.ctx.Err() != nil {
		return errExpired
	}
	header, address := s.header(), s.endpoint
	if address == "" {
		address = r.url.String()
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	r.mu.Lock()
	r.routing.address(header, x.only())
	r.mu.Unlock()
	reply, err := r.do(x.ctx, http.MethodPost, address, header, x.body)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if id := reply.Header.Get(headerSession); id != "" && x.only().Method == "initialize" {
		s.assigned.Store(&id)
	}
	switch {
	case reply.StatusCode/100 != 2:
		return r.refused(s, x, reply)
	case !x.asks:
		return nil
	case s.endpoint != "" || reply.StatusCode == http.StatusAccepted && s.id() != "":
		// The answer comes on the session's own stream.
		select {
		case <-x.ctx.Done():
		case <-s.ctx.Done():
		}
		return errDropped
	case isStream(reply):
		return r.follow(s, x, newEventStream(reply.Body))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, MaxFrame))
	switch {
	case err != nil:
		return errDropped
	case len(body) == MaxFrame:
		r.push(inbound{err: &TooLargeError{Head: Message{ID: x.only().ID}.Frame()}})
		return &TooLargeError{}
	}
	r.deliver(body)
	return web.Nonsense(r.target.URL) // it counts only if the body was not the answer
}

// follow delivers the stream that answers x, and picks it up again where the server allows that.
func (r *remote) follow(s *session, x *exchange, stream *eventStream) error {
	at := &position{retry: firstRetry}
	r.drain(stream, at)
	for failures := 0; failures < maxResumes && at.lastID != ""; failures++ {
		select {
		case <-x.answered:
			return nil
		default:
		}
		if !sleep(x.ctx, at.retry) {
			break
		}
		if stream, err := r.stream(x.ctx, at.header(s)); err == nil && r.drain(stream, at) {
			failures = -1
		}
	}
	return errDropped
}

// refused makes what can be made of a reply with a failing status.
func (r *remote) refused(s *session, x *exchange, reply *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	// The specification says 404, but many servers say 400 of a session that they do not know.
	unknown := reply.StatusCode == http.StatusNotFound || reply.StatusCode == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))
	if unknown && (s.id() != "" || s.endpoint != "") {
		return errExpired
	}
	if said := messages(body); len(said) == 1 && said[0].Error != nil && x.only().ID != nil && x.asks {
		if !said[0].answers(x.only().ID) {
			body = Message{ID: x.only().ID, Error: said[0].Error}.Frame()
		}
		r.deliver(body)
		return nil
	}
	return r.statusError(reply)
}

func (r *remote) statusError(reply *http.Response) error {
	return &web.StatusError{Host: r.url.Host, Status: reply.StatusCode, Header: reply.Header}
}

func isStream(reply *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(reply.Header.Get("Content-Type")), "text/event-stream")
}

// stream asks for an event stream with a GET.
func (r *remote) stream(ctx context.Context, header http.Header) (*eventStream, error) {
	header.Set("Accept", "text/event-stream")
	reply, err := r.do(ctx, http.MethodGet, r.url.String(), header, nil)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK || !isStream(reply) {
		_ = reply.Body.Close()
		return nil, r.statusError(reply)
	}
	return newEventStream(reply.Body), nil
}

// do sends one request with the target's credentials.
func (r *remote) do(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	header.Set("User-Agent", "mcpgate")
	for name, value := range r.target.Headers {
		header.Set(name, value)
	}
	ownKey := header.Get("Authorization") != ""
	for token, retried := "", false; ; retried = true {
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, web.Unreachable(address, err)
		}
		request.Header = header.Clone()
		if r.target.Token != nil && !ownKey {
			if token, err = r.target.Token(ctx, token); err != nil {
				return nil, err
			} else if token != "" {
				request.Header.Set("Authorization", "Bearer "+token)
				r.token.Store(token)
			}
		}
		reply, err := web.Client().Do(request)
		if err != nil {
			return nil, web.Unreachable(address, err)
		}
		challenge := strings.ToLower(reply.Header.Get("Www-Authenticate"))
		needsScope := reply.StatusCode == http.StatusForbidden && !ownKey && strings.Contains(challenge, "insufficient_scope")
		if reply.StatusCode != http.StatusUnauthorized && !needsScope {
			return reply, nil
		}
		_ = reply.Body.Close()
		switch {
		case needsScope:
			if r.target.Lacks != nil {
				r.target.Lacks(reply.Header)
			}
			return nil, fmt.Errorf("%w with more scopes", ErrOAuth)
		case token != "" && !retried:
		case !ownKey && (len(r.target.Headers) == 0 || strings.HasPrefix(challenge, "bearer")):
			return nil, ErrOAuth
		default:
			return nil, fmt.Errorf("%s refused the credentials\nhint: check the server's headers, and the variables that they use", r.url.Host)
		}
	}
}
