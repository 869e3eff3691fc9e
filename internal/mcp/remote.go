package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/web"
)

// maxInFlight bounds the open HTTP exchanges. Past it, Write waits.
const maxInFlight = 512

// minToken is the length from which a token does not stand in a message by chance.
const minToken = 16

// A remote turns frames into HTTP exchanges, and what they bring back into frames.
type remote struct {
	target Target
	url    *url.URL
	ctx    context.Context
	cancel context.CancelFunc
	inbox  chan inbound
	slots  chan struct{}
	// opening is held while a session is opened, so that many calls which find it expired open one.
	opening sync.Mutex
	// token is the string that was last sent as a bearer token.
	token atomic.Value

	mu      sync.Mutex
	session *session
	// hello is the client's initialize, which opens each later session too.
	hello *exchange
	// ahead is closed when the last message whose order matters has arrived.
	ahead    chan struct{}
	awaiting map[string]*exchange
	routing  routing
}

type inbound struct {
	frame []byte
	err   error
}

// An exchange is one frame on its way to the server, and the wait for the answers to it.
type exchange struct {
	body     []byte
	messages []Message
	ctx      context.Context
	cancel   context.CancelFunc
	// answered is closed when unanswered reaches zero.
	answered   chan struct{}
	unanswered int
	asks       bool
	// own marks what the client did not send, and so must not hear the answer to.
	own bool
	// result is that of initialize.
	result jsontext.Value
}

// only returns the message of a frame that is not a batch.
func (x *exchange) only() Message {
	if len(x.messages) != 1 {
		return Message{}
	}
	return x.messages[0]
}

func dialRemote(target Target) (Conn, error) {
	address, err := url.Parse(target.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, errors.New("the server's address is not an http or https URL")
	}
	r := &remote{
		target: target, url: address, inbox: make(chan inbound), slots: make(chan struct{}, maxInFlight),
		ahead: make(chan struct{}), awaiting: map[string]*exchange{},
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.session = r.newSession()
	close(r.ahead)
	return r, nil
}

func (r *remote) Read() ([]byte, error) {
	select {
	case in := <-r.inbox:
		return in.frame, in.err
	case <-r.ctx.Done():
		return nil, io.EOF
	}
}

// push waits for the reader, so a client that stops reading stops the streams.
func (r *remote) push(in inbound) {
	select {
	case r.inbox <- in:
	case <-r.ctx.Done():
	}
}

func (r *remote) Write(frame []byte) error {
	select {
	case r.slots <- struct{}{}:
	case <-r.ctx.Done():
		return io.ErrClosedPipe
	}
	x := r.newExchange(bytes.Clone(bytes.TrimSpace(frame)), false)
	m := x.only()

	// Requests go side by side, but none overtakes the handshake or a notification. A response waits
	// for nothing, since the server may be holding the handshake until it comes.
	r.mu.Lock()
	ahead, arrived := r.ahead, make(chan struct{})
	if m.Method == "initialize" || m.Method != "" && m.ID == nil {
		r.ahead = arrived
	}
	r.mu.Unlock()
	go func() {
		defer func() { <-r.slots }()
		defer close(arrived)
		if x.asks || m.Method != "" {
			<-ahead
		}
		r.fail(x, r.carry(x))
	}()
	return nil
}

func (r *remote) newExchange(body []byte, own bool) *exchange {
	x := &exchange{body: body, messages: messages(body), answered: make(chan struct{}), own: own}
	x.ctx, x.cancel = context.WithCancel(r.ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range x.messages {
		if m.Method != "" && m.ID != nil {
			r.awaiting[string(IDKey(m.ID))] = x
			x.unanswered++
			x.asks = true
		}
	}
	return x
}

// carry takes x to the server, in a new session if the old one is over.
func (r *remote) carry(x *exchange) error {
	// A request must not use a session that is half open.
	if x.asks {
		r.opening.Lock()
	}
	r.mu.Lock()
	s, legacy := r.session, r.hello != nil
	r.mu.Unlock()
	if x.asks {
		r.opening.Unlock()
	}
	switch m := x.only(); m.Method {
	case "initialize":
		r.opening.Lock()
		defer r.opening.Unlock()
		return r.open(x)
	case "notifications/initialized":
		defer func() { go r.listen(s) }()
	case "notifications/cancelled":
		// In the modern revision, closing the stream is all there is to it.
		defer r.abandon(m.Params)
		if !legacy {
			return nil
		}
	}
	err := r.complete(s, x)
	if errors.Is(err, errExpired) && x.asks && legacy {
		if s, err = r.renew(s); err == nil {
			err = r.complete(s, x)
		}
	}
	return err
}

// complete sends x, and waits until it is answered or cannot be.
func (r *remote) complete(s *session, x *exchange) error {
	if !x.asks {
		defer time.AfterFunc(web.Patience(), x.cancel).Stop()
	}
	ended := make(chan error, 1)
	go func() { ended <- r.post(s, x) }()
	select {
	case <-x.answered:
		return nil
	case err := <-ended:
		// Both are ready when the answer was the end of the reply, and the answer counts.
		select {
		case <-x.answered:
			return nil
		default:
			return err
		}
	}
}

// fail tells the reader of each request in x that is still unanswered.
func (r *remote) fail(x *exchange, err error) {
	// The server should end the stream now, and reading to its end lets the connection be used again.
	time.AfterFunc(time.Second, x.cancel)
	if err == nil {
		err = errors.New("the server ended the exchange without an answer")
	}
	for _, m := range x.messages {
		key := string(IDKey(m.ID))
		r.mu.Lock()
		lost := m.Method != "" && r.awaiting[key] == x
		if lost {
			delete(r.awaiting, key)
		}
		r.mu.Unlock()
		if lost && !x.own {
			r.push(inbound{err: &CallError{ID: m.ID, Err: err}})
		}
	}
}

// abandon ends the exchange of the request that a notifications/cancelled names.
func (r *remote) abandon(params jsontext.Value) {
	var cancelled Object
	_ = json.Unmarshal(params, &cancelled) // what cannot be read names no request
	key := string(IDKey(cancelled["requestId"]))
	r.mu.Lock()
	defer r.mu.Unlock()
	if x := r.awaiting[key]; x != nil && len(x.messages) == 1 {
		delete(r.awaiting, key)
		x.cancel()
	}
}

// deliver hands one message or batch from the server to the reader. It takes data over.
func (r *remote) deliver(data []byte) {
	if data = bytes.TrimSpace(data); len(data) == 0 {
		return
	}
	// A server that echoes the token must not get it into a surface, a log or the model's context.
	if token, _ := r.token.Load().(string); len(token) >= minToken && bytes.Contains(data, []byte(token)) {
		data = bytes.ReplaceAll(data, []byte(token), []byte("[token]"))
	}
	own := false
	var finished []*exchange
	for _, m := range messages(data) {
		key := string(IDKey(m.ID))
		r.mu.Lock()
		if x := r.awaiting[key]; x != nil && m.Method == "" {
			delete(r.awaiting, key)
			switch x.only().Method {
			case "initialize":
				x.result = bytes.Clone(m.Result)
			case Tools.Method():
				r.routing.learn(m.Result)
			}
			own = x.own
			if x.unanswered--; x.unanswered == 0 {
				finished = append(finished, x)
			}
		}
		r.mu.Unlock()
	}
	if !own {
		// In JSON a line break is only ever white space.
		for i, c := range data {
			if c == '\n' || c == '\r' {
				data[i] = ' '
			}
		}
		r.push(inbound{frame: append(data, '\n')})
	}
	for _, x := range finished {
		close(x.answered)
	}
}

func (r *remote) Close(patience time.Duration) int {
	for deadline := time.Now().Add(patience); len(r.slots) > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	r.mu.Lock()
	s := r.session
	r.session = r.newSession()
	r.mu.Unlock()
	s.end()
	if s.id() != "" {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if reply, err := r.do(ctx, http.MethodDelete, r.url.String(), s.header(), nil); err == nil {
			_ = reply.Body.Close()
		}
	}
	r.cancel()
	return 0
}
