package report

import (
	"fmt"
	"strings"
)

// maxMarkdown keeps a summary well under the 1 MiB past which GitHub drops all of it.
const maxMarkdown = 512 << 10

func (r *Report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### mcpgate %s\n", r.summary())
	all := r.all()
	if len(all) > 0 {
		b.WriteString("\n| Level | Rule | Place | Finding | Fix |\n|---|---|---|---|---|\n")
	}
	for i, f := range all {
		if b.Len() > maxMarkdown {
			fmt.Fprintf(&b, "\nand %d more\n", len(all)-i)
			break
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", f.Level, f.Rule.ID, code(inert(f.Span.String())), code(f.Message), code(f.Fix))
	}
	r.writeScoresMarkdown(&b)
	for _, line := range r.notRun() {
		fmt.Fprintf(&b, "\n%s\n", line)
	}
	return b.String()
}

// code returns one line as a code span for a table's cell. Only there are addresses, @mentions and
// #references left alone: escapes do not stop GitHub from linking them.
func code(s string) string {
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	// Renderers disagree on whether a pipe after two backslashes ends the cell.
	return fence + " " + strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(s) + " " + fence
}
