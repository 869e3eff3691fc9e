package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/mcpgate/mcpgate/internal/text"
)

// printTable writes rows in aligned columns. Their text may be foreign.
func (a *app) printTable(rows [][]string) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Inert(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}
