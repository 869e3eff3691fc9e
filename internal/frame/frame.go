// Package frame reads JSON-RPC messages as bytes, without building values, so that a relay can
// judge a message and then forward exactly what it judged.
//
// [Scanner.Scan] accepts one JSON object (RFC 8259) that every parser reads alike. It refuses:
//
//   - more than [MaxSize] bytes, or nesting past [MaxDepth];
//   - invalid UTF-8 (an escaped lone surrogate passes, since JavaScript writes one when it cuts a string);
//   - two equal keys in any object, however they are escaped;
//   - a key that differs only in case from one that the protocol defines at that place, since Go's
//     encoding/json would take it for that key;
//   - two arguments of a call whose names differ only in case, for the same reason.
//
// Keys in data, such as a result's structured content, may differ in case alone.
// The other functions take apart JSON that Scan has accepted. On other input they only promise to end.
package frame

import (
	"bytes"
	"errors"
	"fmt"
)

// The limits on one message.
const (
	MaxSize  = 64 << 20
	MaxDepth = 512
)

// The reasons for a refusal. None repeats the message's text.
var (
	ErrSyntax    = errors.New("not valid JSON")
	ErrNotObject = errors.New("not a JSON object")
	ErrTooLarge  = errors.New("larger than 64 MiB")
	ErrTooDeep   = errors.New("nested more than 512 deep")
	ErrAmbiguous = errors.New("ambiguous")
)

// A Message is the parts of one JSON-RPC message. Each is raw JSON within Raw, and nil if absent.
type Message struct {
	Raw []byte
	ID  []byte
	// Method is the exception: it is the method's name, unquoted.
	Method                []byte
	Params, Result, Error []byte
}

// A Scanner keeps its working memory between messages. Its zero value is ready for one goroutine.
type Scanner struct {
	data []byte
	msg  Message
	// keys are the hashes of the keys of every object that is open.
	keys           []uint64
	name, foldName []byte
}

// Scan checks one message and returns its parts. With an error it still returns the id and method
// if it can find them, so that the refusal can be answered; data may then be the message's start alone.
func (s *Scanner) Scan(data []byte) (Message, error) {
	err := s.check(data)
	m := s.msg
	s.data, s.msg = nil, Message{}
	if cap(s.keys) > 1<<16 || cap(s.name) > 1<<16 {
		*s = Scanner{}
	}
	if err != nil {
		return salvage(data), err
	}
	return m, nil
}

func (s *Scanner) check(data []byte) error {
	if len(data) > MaxSize {
		return ErrTooLarge
	}
	s.data, s.msg, s.keys = data, Message{Raw: data}, s.keys[:0]
	start := skipSpace(data, 0)
	end, err := s.value(start, 0, inEnvelope)
	switch {
	case err != nil:
		return err
	case skipSpace(data, end) < len(data):
		return syntaxAt(end)
	case data[start] != '{':
		return ErrNotObject
	}
	return nil
}

// keep records a member of the envelope.
func (s *Scanner) keep(key, value []byte) error {
	switch string(key) {
	case "id":
		s.msg.ID = value
	case "params":
		s.msg.Params = value
	case "result":
		s.msg.Result = value
	case "error":
		s.msg.Error = value
	case "method":
		// JavaScript would look up the handler for ["tools/call"] by its text.
		if value[0] != '"' && value[0] != 'n' {
			return fmt.Errorf("%w: the method is not a string", ErrAmbiguous)
		}
		s.msg.Method = Unquote(value)
	}
	return nil
}

func salvage(data []byte) Message {
	m := Message{Raw: data, Method: Unquote(Get(data, "method"))}
	if id := Get(data, "id"); len(id) > 0 && len(id) <= 1024 && id[0] != '{' && id[0] != '[' {
		s := Scanner{data: id}
		if end, err := s.value(0, 0, inData); err == nil && end == len(id) {
			m.ID = id
		}
	}
	return m
}

// IsBatch reports whether data starts as an array.
func IsBatch(data []byte) bool { return at(data, skipSpace(data, 0)) == '[' }

// Batch splits an array into its elements, each of which the caller then scans, so that one can be
// refused alone. The array is valid JSON if they all are.
func Batch(data []byte) ([][]byte, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	i := skipSpace(data, 0)
	if at(data, i) != '[' {
		return nil, syntaxAt(i)
	}
	var elements [][]byte
	for i = skipSpace(data, i+1); at(data, i) != ']'; {
		if len(elements) > 0 {
			if at(data, i) != ',' {
				return nil, syntaxAt(i)
			}
			i = skipSpace(data, i+1)
		}
		end := skipValue(data, i)
		if end == i {
			return nil, syntaxAt(i)
		}
		elements = append(elements, data[i:end])
		i = skipSpace(data, end)
	}
	if len(bytes.Trim(data[i+1:], " \t\r\n")) > 0 {
		return nil, syntaxAt(i + 1)
	}
	return elements, nil
}

func syntaxAt(offset int) error { return fmt.Errorf("%w at byte %d", ErrSyntax, offset) }
