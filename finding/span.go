package finding

import (
	"bytes"
	"fmt"
	"sort"
	"unicode/utf8"
)

// A Span is a region of a file. File has forward slashes and, in a project, is relative to its root.
// Lines and columns count from 1, columns in code points, and the end column is exclusive.
// A zero Line means the file as a whole.
type Span struct {
	File      string `json:"file"`
	Line      int    `json:"line,omitzero"`
	Column    int    `json:"column,omitzero"`
	EndLine   int    `json:"endLine,omitzero"`
	EndColumn int    `json:"endColumn,omitzero"`
}

// String gives as much of "file:line:column" as is known.
func (s Span) String() string {
	switch {
	case s.Line == 0:
		return s.File
	case s.Column == 0:
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Column)
}

// A Source turns byte offsets in one file into spans.
type Source struct {
	file   string
	data   []byte
	starts []int
}

// NewSource indexes the lines of data, which has no byte order mark.
func NewSource(file string, data []byte) *Source {
	s := &Source{file: file, data: data, starts: []int{0}}
	offset := 0
	for line := range bytes.Lines(data) {
		offset += len(line)
		if line[len(line)-1] == '\n' {
			s.starts = append(s.starts, offset)
		}
	}
	return s
}

// Span returns the span of data[start:end].
func (s *Source) Span(start, end int) Span {
	span := Span{File: s.file}
	span.Line, span.Column = s.position(start)
	span.EndLine, span.EndColumn = s.position(end)
	return span
}

// Line returns line n without its ending, or "" if the file has no such line.
func (s *Source) Line(n int) string {
	if n < 1 || n > len(s.starts) {
		return ""
	}
	line, _, _ := bytes.Cut(s.data[s.starts[n-1]:], []byte("\n"))
	return string(bytes.TrimSuffix(line, []byte("\r")))
}

func (s *Source) position(offset int) (line, column int) {
	offset = min(max(offset, 0), len(s.data))
	line = sort.SearchInts(s.starts, offset+1)
	return line, utf8.RuneCount(s.data[s.starts[line-1]:offset]) + 1
}
