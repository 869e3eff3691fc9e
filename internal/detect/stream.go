package detect

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"runtime"
	"slices"
	"sync"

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
		in := bufio.NewReaderSize(text.NewReader(input), 4<<20)
		var chunk []byte
		var err error
		for line, first := 1, true; err == nil; line += bytes.Count(chunk, newline) {
			chunk, err = appendLine(chunk[:0], in)
			start := bytes.TrimSpace(chunk)
			if first && len(start) > 0 && err == nil && bytes.IndexByte([]byte("{[,:"), start[len(start)-1]) >= 0 {
				rest, err := io.ReadAll(io.LimitReader(in, frame.MaxSize))
				if err != nil {
					yield(Judgement{}, err)
					return
				}
				whole := judgeFrame(new(frame.Scanner), append(chunk, rest...), line)
				if whole.Err == nil || !bytes.HasPrefix(rest, []byte(`{"`)) {
					yield(whole, nil)
					return
				}
				in = bufio.NewReader(io.MultiReader(bytes.NewReader(rest), in)) // it was only a line cut short
			}
			first = first && len(start) == 0
			if !first {
				// The whole lines that have arrived with this one cost no waiting.
				ready, _ := in.Peek(in.Buffered())
				ready = ready[:bytes.LastIndexByte(ready, '\n')+1]
				chunk = append(chunk, ready...)
				_, _ = in.Discard(len(ready)) // they are in the buffer
			}
			for _, j := range judgeLines(chunk, line) {
				if !yield(j, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Judgement{}, err)
		}
	}
}

var newline = []byte("\n")

// judgeLines shares the lines, of which the first has the given number, among the processors.
func judgeLines(chunk []byte, number int) []Judgement {
	shares := make([][]Judgement, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for i := 0; len(chunk) > 0; i++ {
		size := len(chunk) / (len(shares) - i)
		rest, _, _ := bytes.Cut(chunk[size:], newline)
		share, n := chunk[:min(len(chunk), size+len(rest)+1)], number
		chunk, number = chunk[len(share):], number+bytes.Count(share, newline)
		wg.Go(func() {
			var scanner frame.Scanner
			judged := make([]Judgement, 0, bytes.Count(share, newline)+1)
			for line := range bytes.Lines(share) {
				if len(bytes.TrimSpace(line)) > 0 {
					judged = append(judged, judgeFrame(&scanner, line, n))
				}
				n++
			}
			shares[i] = judged
		})
	}
	wg.Wait()
	return slices.Concat(shares...)
}

// appendLine reads a whole line, and keeps little more of it than a frame may have.
func appendLine(line []byte, in *bufio.Reader) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= frame.MaxSize {
			line = append(line, part...)
		} else if err == nil {
			line = append(line, '\n')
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
