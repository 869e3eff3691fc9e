package mcp

import (
	"bytes"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
)

// How the network cuts a stream changes no event.
func FuzzEventStream(f *testing.F) {
	f.Add([]byte("\ufeff: c\r\nevent: message\r\nid: 1\r\nretry: 5\r\ndata: {\r\ndata:}\r\n\r\ndata\n\ndata: cut"))
	read := func(r io.Reader) (events []event) {
		for stream := newEventStream(io.NopCloser(r)); ; {
			e, err := stream.next()
			if err != nil {
				return events
			}
			events = append(events, e)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if whole, cut := read(bytes.NewReader(data)), read(iotest.OneByteReader(bytes.NewReader(data))); !reflect.DeepEqual(whole, cut) {
			t.Fatalf("%v, but byte by byte %v", whole, cut)
		}
	})
}
