// Package web is the one HTTP client for outside services. It bounds the time, the size and the
// number of attempts of each request, and keeps credentials from other hosts and out of errors.
//
// A service that is down, slow or talks nonsense gives an error that matches
// [finding.ErrNotChecked]. One that says "no such thing" gives [ErrNotFound], which is an answer.
package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
)

const (
	// DefaultLimit bounds a reply, after decompression, unless the request says otherwise.
	DefaultLimit = 16 << 20
	// refusalLimit bounds what is kept of a reply that says no.
	refusalLimit = 64 << 10

	attempts  = 3
	firstWait = 200 * time.Millisecond
	// maxWait is the longest Retry-After that is worth waiting for.
	maxWait = 10 * time.Second
	// A reply that keeps arriving may take this many times the patience.
	patiencesPerReply = 6
)

// ErrNotFound matches the error for a 404 or a 410.
var ErrNotFound = errors.New("not found")

var errSlow = errors.New("timed out")

// A Request is a GET or, if it has a body, a POST that is safe to send again.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
	// Method replaces the POST of a request with a body. Once says that it is not safe to send again.
	Method string
	Once   bool
	// Direct follows no redirect. Set it for a body that holds a credential, which a 307 would hand on.
	Direct bool
	// Limit bounds the reply. Zero means [DefaultLimit].
	Limit int64
	// Patience is how long the service may stay silent. Zero means [Patience].
	Patience time.Duration
	// Transport, from [Transport], replaces the usual one.
	Transport http.RoundTripper
}

// A Response is a whole reply with a 2xx status.
type Response struct {
	// URL is the address that answered, after redirects.
	URL    *url.URL
	Header http.Header
	Body   []byte
}

// A StatusError is a reply with any other status.
type StatusError struct {
	Host   string
	Status int
	Header http.Header
	// Body is the start of the reply. It is foreign and may quote a credential, so Error leaves it out.
	Body []byte
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Status, http.StatusText(e.Status))
}

// Unwrap sorts the status into an answer or a failure to get one.
func (e *StatusError) Unwrap() error {
	if e.Status == http.StatusNotFound || e.Status == http.StatusGone {
		return ErrNotFound
	}
	return finding.ErrNotChecked
}

// Patience returns how long a service may stay silent: MCPGATE_HTTP_TIMEOUT seconds, or else 10.
func Patience() time.Duration {
	if seconds, err := strconv.ParseFloat(os.Getenv("MCPGATE_HTTP_TIMEOUT"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 3600) * float64(time.Second))
	}
	return 10 * time.Second
}

// JSON sends the request and decodes the reply. Unknown members are ignored.
func JSON[T any](ctx context.Context, r Request, into *T) error {
	response, err := Do(ctx, r)
	if err != nil {
		return err
	}
	if json.Unmarshal(response.Body, into, jsontext.AllowInvalidUTF8(true)) != nil {
		return Nonsense(r.URL)
	}
	return nil
}

// Nonsense is the error for a reply from address that is not what was asked for.
func Nonsense(address string) error {
	return finding.NotChecked(fmt.Errorf("%s gave a reply that makes no sense\nhint: check the address and any proxy, or try again later", Host(address)))
}

// Host returns the one part of an address that can be shown. Tokens travel in all the others.
func Host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return "the service"
}

// Do sends the request, and again after a failure that may pass.
func Do(ctx context.Context, r Request) (*Response, error) {
	for attempt, backoff := 1, firstWait; ; attempt, backoff = attempt+1, backoff*3 {
		response, err := r.send(ctx)
		if err == nil {
			return response, nil
		}
		if wait, again := retryAfter(err, attempt, backoff); again && !r.Once {
			select {
			case <-time.After(wait):
				continue
			case <-ctx.Done():
			}
		}
		if _, answered := errors.AsType[*StatusError](err); answered {
			return nil, err
		}
		return nil, Unreachable(r.URL, err)
	}
}

// Unreachable is the error for an exchange with address that broke off.
func Unreachable(address string, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper repeats the whole address
	}
	return finding.NotChecked(fmt.Errorf("no answer from %s: %w\nhint: check the network and any proxy, or try again later", Host(address), err))
}

// A refusal is a failure that would be the same next time.
type refusal string

func (r refusal) Error() string { return string(r) }

func retryAfter(err error, attempt int, backoff time.Duration) (wait time.Duration, again bool) {
	status, answered := errors.AsType[*StatusError](err)
	switch {
	case attempt >= attempts || errors.As(err, new(refusal)) || errors.As(err, new(*tls.CertificateVerificationError)):
		return 0, false
	case errors.Is(err, errSlow):
		return 0, attempt == 1
	case !answered:
		return backoff, true
	case status.Status != http.StatusTooManyRequests && status.Status != http.StatusRequestTimeout && status.Status < 500:
		return 0, false
	}
	asked := status.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(asked); err == nil {
		wait = time.Until(date)
	}
	return max(wait, backoff), wait <= maxWait
}

func (r Request) send(ctx context.Context) (_ *Response, err error) {
	patience := cmp.Or(r.Patience, Patience())
	ctx, cancel := context.WithTimeoutCause(ctx, patience*patiencesPerReply, errSlow)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	silence := time.AfterFunc(patience, func() { giveUp(errSlow) })
	defer silence.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil && !errors.As(err, new(*StatusError)) {
			err = context.Cause(ctx)
		}
	}()

	method := http.MethodGet
	if r.Body != nil {
		method = cmp.Or(r.Method, http.MethodPost)
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return nil, refusal("its address is not an http or https URL")
	}
	if r.Header != nil {
		request.Header = r.Header.Clone()
	}
	request.Header.Set("User-Agent", "mcpgate")
	client := *Client()
	client.Transport = cmp.Or(r.Transport, client.Transport)
	if r.Direct {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		refused := &StatusError{Host: request.URL.Host, Status: reply.StatusCode, Header: reply.Header}
		// The status is an answer even if its reason breaks off, or is slow to come.
		silence.Reset(min(patience, time.Second))
		refused.Body, _ = io.ReadAll(io.LimitReader(reply.Body, refusalLimit))
		return nil, refused
	}
	limit := cmp.Or(r.Limit, DefaultLimit)
	var body bytes.Buffer
	alive := onWrite(func() { silence.Reset(patience) })
	if _, err := body.ReadFrom(io.TeeReader(io.LimitReader(reply.Body, limit+1), alive)); err != nil {
		return nil, err
	}
	if int64(body.Len()) > limit {
		return nil, refusal(fmt.Sprintf("its reply is over the limit of %d KiB", limit>>10))
	}
	return &Response{URL: reply.Request.URL, Header: reply.Header, Body: body.Bytes()}, nil
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
