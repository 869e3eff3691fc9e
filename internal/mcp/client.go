package mcp

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
)

var errExited = errors.New("the server exited before it answered")

// A client makes one call at a time.
type client struct {
	conn   Conn
	stderr tail
	// inbox is closed when the connection ends, and closed when the client has lost interest.
	inbox  chan delivery
	outbox chan []byte
	closed chan struct{}
	lastID int
	// meta goes with each request once the server has proved modern.
	meta jsontext.Value
	// changed says that the server has announced a change to a list.
	changed bool
}

type delivery struct {
	Message
	err error
}

func newClient(target Target) (*client, error) {
	c := &client{inbox: make(chan delivery), outbox: make(chan []byte, 64), closed: make(chan struct{})}
	var err error
	if c.conn, err = Dial(target, &c.stderr); err != nil {
		return nil, err
	}
	go c.receive()
	go func() {
		for frame := range c.outbox {
			_ = c.conn.Write(frame) // a broken connection shows in Read, with a better reason
		}
	}()
	return c, nil
}

func (c *client) receive() {
	defer close(c.inbox)
	for {
		var got []delivery
		frame, err := c.conn.Read()
		if failed, ok := errors.AsType[*CallError](err); ok {
			got = []delivery{{Message{ID: failed.ID}, failed.Err}}
		} else if errors.As(err, new(*TooLargeError)) {
			got = []delivery{{err: err}}
		} else if err != nil {
			return
		}
		for _, m := range messages(bytes.Clone(frame)) {
			got = append(got, delivery{Message: m})
		}
		for _, d := range got {
			select {
			case c.inbox <- d:
			case <-c.closed:
			}
		}
	}
}

// send never waits, so that a server which has stopped reading cannot hold up the deadline.
func (c *client) send(m Message) {
	select {
	case c.outbox <- m.Frame():
	default:
	}
}

func (c *client) call(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	c.lastID++
	id := jsontext.Value(strconv.Itoa(c.lastID))
	c.send(Message{ID: id, Method: method, Params: params})
	for {
		select {
		case <-ctx.Done():
			return nil, &hiddenError{"the server did not answer in time", ctx.Err()}
		case d, open := <-c.inbox:
			// An answer without an id is from a server that could not read the request.
			ours := d.answers(id) || d.Method == "" && (d.ID == nil || d.ID.Kind() == 'n')
			switch {
			case !open:
				return nil, errExited
			case !ours:
				c.attend(d.Message)
			case d.err != nil:
				return nil, d.err
			case d.Error != nil:
				return nil, d.Error
			case d.answers(id):
				return d.Result, nil
			}
		}
	}
}

// attend deals with what the server sends of its own accord.
func (c *client) attend(m Message) {
	switch {
	case m.ID == nil || m.Method == "":
		c.changed = c.changed || strings.HasSuffix(m.Method, "/list_changed")
	case m.Method == "ping":
		c.send(Message{ID: m.ID, Result: jsontext.Value(`{}`)})
	case m.Method == "roots/list":
		c.send(Message{ID: m.ID, Result: jsontext.Value(`{"roots":[]}`)})
	default:
		c.send(Message{ID: m.ID, Error: &Error{Code: CodeNoMethod, Message: "this client only lists"}})
	}
}

// close ends the connection, and returns the exit code of its process.
func (c *client) close() int {
	close(c.closed)
	close(c.outbox)
	return c.conn.Close(200 * time.Millisecond)
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
	cut  bool
}

const (
	tailBytes = 16 << 10
	tailLines = 12
)

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > tailBytes {
		t.data, t.cut = t.data[:copy(t.data, t.data[len(t.data)-tailBytes:])], true
	}
	return len(p), nil
}

// lines returns the last few lines. It hides before it cuts, since half a secret would not be found.
func (t *tail) lines(hide func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(hide(string(t.data)), func(r rune) bool { return r == '\n' || r == '\r' })
	if t.cut && len(lines) > 0 {
		lines = lines[1:]
	}
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		lines[i] = text.Clip(line, 300)
	}
	return strings.Join(lines, "\n")
}
