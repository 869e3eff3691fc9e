package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/receipts"
)

// Last narrows the selection to its latest n receipts, not counting seals.
func (s *Selection) Last(n int) error {
	type dated struct {
		file receipts.File
		end  time.Time
	}
	var files []dated
	for _, file := range s.Files {
		d := dated{file, file.Segment.Time()}
		if file.Segment == "" {
			if err := each(file, func(_ int, p receipts.Payload) { d.end = p.Time }); err != nil {
				return err
			}
		}
		// A file that gives no time may be the latest, and spoilt.
		d.end = cmp.Or(d.end, time.Now())
		files = append(files, d)
	}
	slices.SortStableFunc(files, func(a, b dated) int { return b.end.Compare(a.end) })
	s.Files, s.from = nil, map[string]int{}
	var edge time.Time
	for _, d := range files {
		// Names give the time to the second, so any of those that share the last one may be later.
		if n <= 0 && !d.file.Segment.IsCheckpoint() && (d.file.Segment == "" || !d.end.Equal(edge)) {
			s.unread = append(s.unread, d.file.Segment)
			continue
		}
		var lines []int
		if err := each(d.file, func(line int, _ receipts.Payload) { lines = append(lines, line) }); err != nil {
			return err
		}
		if n > 0 && n < len(lines) {
			s.from[d.file.Name] = lines[len(lines)-n-1] + 1
		}
		if n > 0 {
			edge = d.end
		}
		s.Files, n = append(s.Files, d.file), n-len(lines)
	}
	slices.Reverse(s.Files)
	return nil
}

func each(file receipts.File, visit func(line int, p receipts.Payload)) error {
	r, err := file.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	return receipts.Read(r, func(line int, receipt *receipts.Receipt) {
		if p := receipt.Payload(); p.Type != receipts.TypeSeal && p.Type != receipts.TypeCheckpoint {
			visit(line, p)
		}
	})
}
