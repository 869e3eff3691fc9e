package mcp

import (
	"bytes"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// MaxFrame is the size of the largest frame that is read.
const MaxFrame = frame.MaxSize

const (
	smallBuffer = 64 << 10
	// largeBuffer is the most that a reader keeps between frames.
	largeBuffer = 4 << 20
	// edge is how much is kept of each end of a frame that is too large.
	edge = 1 << 10
)

// A TooLargeError stands for a frame past [MaxFrame], which was skipped.
type TooLargeError struct {
	// Head and Tail are the frame's two ends. Its id is at one of them.
	Head, Tail []byte
}

func (*TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than %d MB", MaxFrame>>20)
}

// A LineReader splits a stream into frames. Once its buffer fits them it neither allocates nor copies.
type LineReader struct {
	r   io.Reader
	buf []byte
	// buf[start:end] is unread.
	start, end int
	err        error
}

// NewLineReader returns a reader of the lines of r.
func NewLineReader(r io.Reader) *LineReader {
	return &LineReader{r: r, buf: make([]byte, smallBuffer)}
}

// Read returns the next line, with its line end, which is added to a last line that lacks one.
// The line is valid until the next Read. Reading can go on after a [*TooLargeError].
func (l *LineReader) Read() ([]byte, error) {
	if unread := l.buf[l.start:l.end]; len(l.buf) > largeBuffer && len(unread) <= largeBuffer {
		l.buf = make([]byte, max(len(unread), smallBuffer))
		l.start, l.end = 0, copy(l.buf, unread)
		debug.FreeOSMemory() // the next frame may be hours away, and so would the next collection
	}
	line, ok := l.fill()
	switch {
	case ok:
		return line, nil
	case l.start == l.end:
		return nil, l.err
	}
	return l.readLong()
}

// fill reads until the buffer holds a line, which it returns, or is full, or the stream has ended.
func (l *LineReader) fill() (line []byte, ok bool) {
	for searched := l.start; ; {
		if i := bytes.IndexByte(l.buf[searched:l.end], '\n'); i >= 0 {
			line, l.start = l.buf[l.start:searched+i+1], searched+i+1
			return line, true
		}
		if l.start > 0 {
			l.start, l.end = 0, copy(l.buf, l.buf[l.start:l.end])
		}
		searched = l.end
		switch {
		case l.end == len(l.buf), l.end == 0 && l.err != nil:
			return nil, false
		case l.err != nil:
			l.buf[l.end] = '\n'
			l.end++
		default:
			var n int
			n, l.err = l.r.Read(l.buf[l.end:])
			l.end += n
		}
	}
}

// readLong reads a line that has filled the buffer. It gathers pieces and joins them once, which
// takes twice the line's size, where a buffer that doubles can take four times.
func (l *LineReader) readLong() ([]byte, error) {
	var pieces [][]byte
	var last []byte
	size := 0
	for ok := false; !ok; {
		size += len(l.buf)
		if size <= MaxFrame {
			pieces, l.buf = append(pieces, l.buf), make([]byte, min(size, largeBuffer/4))
		} else {
			pieces = append(pieces[:1:1], bytes.Clone(l.buf[len(l.buf)-edge:]))
		}
		l.start, l.end = 0, 0
		if last, ok = l.fill(); !ok && l.end == 0 {
			last, ok = []byte{'\n'}, true
		}
	}
	if size += len(last); size > MaxFrame {
		before := pieces[len(pieces)-1]
		tail := append(before[len(before)-edge:], last...)
		return nil, &TooLargeError{Head: pieces[0][:edge], Tail: tail[len(tail)-edge:]}
	}
	unread := l.buf[l.start:l.end]
	buf := make([]byte, 0, size+len(unread)+min(size/4, largeBuffer))
	for _, piece := range append(pieces, last, unread) {
		buf = append(buf, piece...)
	}
	l.buf, l.start, l.end = buf[:cap(buf)], size, len(buf)
	if size > largeBuffer {
		debug.FreeOSMemory() // the pieces make room for the scan
	}
	return buf[:size], nil
}
