package detect

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/text"
)

// A Judgement is the outcome for one frame of a recording. Err is set if the frame is no JSON object.
type Judgement struct {
	Line     int
	Findings []Finding
	Err      error
}

// Recording inspects frames, one a line, as they arrive. A first line that only opens an object or
// an array starts one frame that takes all of the input. The error is the reader's.
func Recording(input io.Reader) iter.Seq2[Judgement, error] {
	return func(yield func(Judgement, error) bool) {
		in := bufio.NewReaderSize(text.NewReader(input), 1<<20)
		var scanner frame.Scanner
		var line []byte
		for n, first := 1, true; ; n++ {
			var err error
			line, err = appendLine(line[:0], in)
			if start := bytes.TrimSpace(line); len(start) > 0 {
				if first && err == nil && bytes.IndexByte([]byte("{[,:"), start[len(start)-1]) >= 0 {
					var rest []byte
					rest, err = io.ReadAll(io.LimitReader(in, frame.MaxSize))
					if whole := append(line, rest...); opensLine(rest) && !valid(&scanner, whole) {
						in = bufio.NewReader(io.MultiReader(bytes.NewReader(rest), in)) // only a line that was cut short
					} else if line = whole; err == nil {
						err = io.EOF
					}
				}
				if first = false; !yield(judgeFrame(&scanner, line, n), nil) {
					return
				}
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Judgement{}, err)
				}
				return
			}
		}
	}
}

func opensLine(b []byte) bool { return bytes.HasPrefix(b, []byte(`{"`)) }

func valid(scanner *frame.Scanner, data []byte) bool {
	_, err := scanner.Scan(data)
	return !errors.Is(err, frame.ErrSyntax)
}

// appendLine reads a whole line, and keeps little more of it than a frame may have.
func appendLine(line []byte, in *bufio.Reader) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= frame.MaxSize {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func judgeFrame(scanner *frame.Scanner, data []byte, line int) Judgement {
	m, err := scanner.Scan(data)
	switch {
	case errors.Is(err, frame.ErrSyntax), errors.Is(err, frame.ErrNotObject):
		return Judgement{Line: line, Err: err}
	case err != nil:
		return Judgement{Line: line, Findings: []Finding{Refused(err)}}
	}
	return Judgement{Line: line, Findings: Inspect(m, Options{})}
}
