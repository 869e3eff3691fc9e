package relay

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

// A side takes apart the frames that come from one peer, and carries out the verdict on each message.
type side struct {
	scanner frame.Scanner
	// judge is for a sound message, and refuse for one that cannot be read or could be read in two ways.
	judge  func(frame.Message) verdict
	refuse func(m frame.Message, why error) verdict
	// postpone, if set, may take a frame to route later.
	postpone    func(line []byte, m frame.Message) bool
	ahead, back func(frame []byte)
}

// A verdict is what becomes of a message. The zero verdict drops it.
type verdict struct {
	// pass forwards the message as it came.
	pass bool
	// instead is a frame to forward in its place, and reply one to send back.
	instead, reply []byte
}

var pass = verdict{pass: true}

func (s *side) route(line []byte) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	body := bytes.TrimSpace(line)
	if len(body) == 0 {
		return
	}
	// Python ends a line at a lone CR, which JSON takes for a space: a second message could hide between two.
	for rest := body; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		rest[i], rest = ' ', rest[i+1:]
	}
	if frame.IsBatch(line) {
		s.routeBatch(line)
		return
	}
	m, err := s.scan(line)
	if err == nil && s.postpone != nil && s.postpone(line, m) {
		return
	}
	s.carryOut(line, s.decide(m, err))
}

func (s *side) carryOut(line []byte, v verdict) {
	if v.pass {
		s.ahead(line)
	} else if v.instead != nil {
		s.ahead(v.instead)
	}
	if v.reply != nil {
		s.back(v.reply)
	}
}

func (s *side) routeBatch(line []byte) {
	elements, err := frame.Batch(line)
	if err != nil {
		s.carryOut(line, s.refuse(frame.Message{Raw: line}, err))
		return
	}
	if s.postpone != nil {
		for _, element := range elements {
			if m, err := s.scan(element); err == nil && s.postpone(line, m) {
				return
			}
		}
	}
	var ahead, back [][]byte
	whole := verdict{pass: true}
	for _, element := range elements {
		v := s.decide(s.scan(element))
		if whole.pass = whole.pass && v.pass; v.pass {
			ahead = append(ahead, element)
		} else if v.instead != nil {
			ahead = append(ahead, bytes.TrimSpace(v.instead))
		}
		if v.reply != nil {
			back = append(back, bytes.TrimSpace(v.reply))
		}
	}
	if !whole.pass && ahead != nil {
		whole.instead = append(array(ahead), '\n')
	}
	if back != nil {
		whole.reply = append(array(back), '\n')
	}
	s.carryOut(line, whole)
}

func (s *side) decide(m frame.Message, err error) verdict {
	if err != nil {
		return s.refuse(m, err)
	}
	return s.judge(m)
}

var errNoMessage = errors.New("not a JSON-RPC message")

// scan also refuses a message that is of no kind, or of two.
func (s *side) scan(data []byte) (frame.Message, error) {
	m, err := s.scanner.Scan(data)
	if err != nil {
		return m, err
	}
	if !present(m.ID) {
		m.ID = nil
	}
	switch asks, answers := len(m.Method) > 0, m.Result != nil || m.Error != nil; {
	case asks && (present(m.Result) || present(m.Error)), present(m.Result) && present(m.Error):
		return m, fmt.Errorf("%w: it is two kinds of message at once", frame.ErrAmbiguous)
	case !asks && !answers:
		return m, errNoMessage
	}
	return m, nil
}

// skip answers for a frame that was too large to read. Some libraries write the id first, and some last.
func (s *side) skip(large *mcp.TooLargeError) {
	m, _ := s.scanner.Scan(large.Head)
	if i := bytes.LastIndex(large.Tail, []byte(`"id"`)); m.ID == nil && i >= 0 {
		last, _ := s.scanner.Scan(append([]byte("{"), large.Tail[i:]...))
		m.ID = last.ID
	}
	s.carryOut(nil, s.refuse(m, frame.ErrTooLarge))
}

func present(value []byte) bool { return len(value) > 0 && value[0] != 'n' }

func array(elements [][]byte) []byte {
	return append(append([]byte("["), bytes.Join(elements, []byte(","))...), ']')
}

// with returns an object with one member set or, if value is nil, removed. All others keep their bytes and their order.
func with(object []byte, name string, value []byte) []byte {
	out := []byte("{")
	add := func(key string, value []byte) {
		if len(out) > 1 && value != nil {
			out = append(out, ',')
		}
		if value != nil {
			out = append(append(append(out, mcp.Raw(key)...), ':'), value...)
		}
	}
	for key, member := range frame.Members(object) {
		if string(key) == name {
			member, value = value, nil
		}
		add(string(key), member)
	}
	add(name, value)
	return append(out, '}')
}

// withResult returns the frame of a response with another result.
func withResult(m frame.Message, result []byte) []byte {
	return append(with(m.Raw, "result", result), '\n')
}
