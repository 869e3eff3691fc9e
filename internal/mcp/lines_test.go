package mcp

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestLinesComeBackWhole(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		sizes := rapid.SampledFrom([]int{0, 1, 100, smallBuffer - 2, smallBuffer - 1, smallBuffer, 2*smallBuffer - 1, 2 * smallBuffer, 300_000})
		var lines []string
		for i, size := range rapid.SliceOfN(sizes, 0, 5).Draw(t, "sizes") {
			lines = append(lines, strings.Repeat(string(rune('a'+i)), size)+"\n")
		}
		input := strings.Join(lines, "")
		if len(lines) > 0 && lines[len(lines)-1] != "\n" && rapid.Bool().Draw(t, "unterminated") {
			input = input[:len(input)-1]
		}
		var r io.Reader = strings.NewReader(input)
		if rapid.Bool().Draw(t, "in pieces") {
			r = iotest.DataErrReader(r)
		}
		reader := NewLineReader(r)
		for i, want := range lines {
			if got, err := reader.Read(); string(got) != want || err != nil {
				t.Fatalf("line %d has %d bytes, want %d: %v", i, len(got), len(want), err)
			}
		}
		if _, err := reader.Read(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestALineTooLongIsSkippedAlone(t *testing.T) {
	reader := NewLineReader(io.MultiReader(strings.NewReader("head"), bytes.NewReader(make([]byte, MaxFrame+3<<20)), strings.NewReader("tail\nnext\n")))
	_, err := reader.Read()
	large, ok := errors.AsType[*TooLargeError](err)
	if !ok || !bytes.HasPrefix(large.Head, []byte("head")) || !bytes.HasSuffix(large.Tail, []byte("tail\n")) {
		t.Fatalf("error %v, want the line's two ends", err)
	}
	if line, err := reader.Read(); string(line) != "next\n" {
		t.Errorf("next line %q, %v", line, err)
	}
}

func TestEventsWithEachLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		input := strings.ReplaceAll(": hello\nid: 1\ndata: a\ndata: b\n\ndata: c\n\n", "\n", end)
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			stream := newEventStream(io.NopCloser(r))
			for _, want := range []string{"a\nb", "c"} {
				if e, err := stream.next(); err != nil || string(e.data) != want {
					t.Errorf("with %q: %q, %v; want %q", end, e.data, err, want)
				}
			}
		}
	}
}
