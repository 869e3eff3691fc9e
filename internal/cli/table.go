package cli

import (
	"io"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	columnGap = 2
	// narrowestColumn is where squeezing stops, since a thinner column is harder to read than a long line.
	narrowestColumn = 6
)

// printTable writes rows in aligned columns, of which a first in capitals is the headings. Their text may be foreign.
// On a terminal, cells wrap to fit it. Anywhere else a row is one line, for grep and its like.
func (a *app) printTable(rows [][]string) error {
	_, err := io.WriteString(a.stdout, table(rows, terminalWidth(), a.colour()))
	return err
}

// table lays rows out within limit cells, or without a limit if that is 0.
func table(foreign [][]string, limit int, colour bool) string {
	rows := make([][]string, len(foreign))
	for i, row := range foreign {
		for _, cell := range row {
			rows[i] = append(rows[i], text.Inert(cell))
		}
	}
	widths := columnWidths(rows, limit)
	var b strings.Builder
	for i, row := range rows {
		lines := []string{""}
		indent := 0
		for column, cell := range row {
			for n, part := range text.Wrap(cell, widths[column]) {
				if n == len(lines) {
					lines = append(lines, "")
				}
				lines[n] += strings.Repeat(" ", max(indent-text.Width(lines[n]), 0)) + part
			}
			indent += widths[column] + columnGap
		}
		for _, line := range lines {
			b.WriteString(text.Bold.If(colour && i == 0 && line == strings.ToUpper(line), strings.TrimRight(line, " ")) + "\n")
		}
	}
	return b.String()
}

// columnWidths takes from the widest column until the table fits. Prose gives way first, so that
// names and paths stay whole, to be copied, for as long as they can.
func columnWidths(rows [][]string, limit int) []int {
	var widths, longestWords []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths, longestWords = append(widths, 0), append(longestWords, narrowestColumn)
			}
			widths[column] = max(widths[column], text.Width(cell))
			for word := range strings.FieldsSeq(cell) {
				longestWords[column] = max(longestWords[column], text.Width(word))
			}
		}
	}
	if limit == 0 {
		return widths
	}
	excess := -limit - columnGap
	for _, width := range widths {
		excess += width + columnGap
	}
	squeeze := func(floor func(column int) int) {
		for ; excess > 0; excess-- {
			widest := -1
			for column, width := range widths {
				if width > floor(column) && (widest < 0 || width > widths[widest]) {
					widest = column
				}
			}
			if widest < 0 {
				return
			}
			widths[widest]--
		}
	}
	squeeze(func(column int) int { return longestWords[column] })
	// The last column is the free text, in which one long word must not cost a name its line.
	squeeze(func(column int) int {
		if column == len(widths)-1 {
			return 2 * narrowestColumn
		}
		return widths[column]
	})
	squeeze(func(int) int { return narrowestColumn })
	return widths
}
