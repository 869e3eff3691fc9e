package mcp

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// The wait before a broken stream is picked up again, unless the server names one, and its bounds.
const (
	firstRetry = 250 * time.Millisecond
	minRetry   = 10 * time.Millisecond
	maxRetry   = 30 * time.Second
)

// An eventStream reads server-sent events.
type eventStream struct {
	body  io.Closer
	lines *LineReader
}

type event struct {
	name, id string
	retry    time.Duration
	data     []byte
}

func newEventStream(body io.ReadCloser) *eventStream {
	return &eventStream{body: body, lines: NewLineReader(&lineFeeds{r: body})}
}

// lineFeeds turns the other two line ends of an event stream, CR and CRLF, into LF. It never waits
// for what follows a CR, which may not come until the event has been answered.
type lineFeeds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}

func (s *eventStream) close() { _ = s.body.Close() }

// next returns the next event. Reading can go on after a [*TooLargeError].
func (s *eventStream) next() (event, error) {
	var e event
	for started := false; ; {
		line, err := s.lines.Read()
		if large, ok := errors.AsType[*TooLargeError](err); ok {
			large.Head = bytes.TrimPrefix(large.Head, []byte("data:"))
		}
		if err != nil {
			return event{}, err
		}
		line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\ufeff")), "\r\n")
		if len(line) == 0 && started {
			return e, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			e.id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				e.retry = min(max(time.Duration(ms)*time.Millisecond, minRetry), maxRetry)
			}
		case "data":
			if len(e.data)+len(value) >= MaxFrame {
				return event{}, &TooLargeError{Head: e.data[:min(edge, len(e.data))]}
			}
			if len(e.data) > 0 {
				e.data = append(e.data, '\n')
			}
			e.data = append(e.data, value...)
		default:
			continue
		}
		started = true
	}
}

// A position is how far a stream got, and how soon it may be picked up.
type position struct {
	lastID string
	retry  time.Duration
}

func (p *position) header(s *session) http.Header {
	header := s.header()
	if p.lastID != "" {
		header.Set("Last-Event-Id", p.lastID)
	}
	return header
}

// drain delivers a stream's messages until it ends, and reports whether it had any event.
func (r *remote) drain(stream *eventStream, at *position) (progress bool) {
	defer stream.close()
	for {
		e, err := stream.next()
		if errors.As(err, new(*TooLargeError)) {
			r.push(inbound{err: err})
			continue
		} else if err != nil {
			return progress
		}
		progress = true
		if e.id != "" {
			at.lastID = e.id
		}
		if e.retry != 0 {
			at.retry = e.retry
		}
		if e.name == "" || e.name == "message" {
			r.deliver(e.data)
		}
	}
}
