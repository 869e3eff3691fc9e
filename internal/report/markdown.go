package report

import (
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
)

// maxMarkdown keeps a summary well under the 1 MiB past which GitHub drops all of it.
const maxMarkdown = 512 << 10

// Markdown returns the report in at most limit bytes, and says how much it left out. The overview and
// the findings each have room of their own, so that neither can crowd the other out.
func (r *Report) Markdown(limit int) string {
	const ending = 2 << 10
	b := &bounded{limit: limit / 3}
	if r.Command != Diff {
		fmt.Fprintf(b, "### mcpgate %s\n", r.summary())
	}
	b.addAll(r.changeMarkdown())
	b.limit = limit - ending
	fresh, inherited := apart(r.all())
	b.addAll(findingsMarkdown("", fresh))
	b.addAll(findingsMarkdown("\n#### "+inheritedHeading+"\n", inherited))
	r.writeScoresMarkdown(b)
	r.writeDetailsMarkdown(b)
	if b.left > 0 {
		fmt.Fprintf(b, "\n**%d more lines or sections did not fit.** The text and HTML formats have them all.\n", b.left)
	}
	for _, line := range r.notRun() {
		fmt.Fprintf(b, "\n%s\n", line)
	}
	return b.String()
}

// bounded is a text that takes only the pieces which fit, and counts the rest.
type bounded struct {
	strings.Builder
	limit, left int
}

func (b *bounded) add(piece string) bool {
	if b.Len()+len(piece) > b.limit {
		b.left++
		return false
	}
	b.WriteString(piece)
	return true
}

// addAll stops at the first that does not fit, or a line could come to stand under another's heading.
func (b *bounded) addAll(pieces []string) {
	for i, piece := range pieces {
		if !b.add(piece) {
			b.left += len(pieces) - i - 1
			return
		}
	}
}

func findingsMarkdown(heading string, findings []finding.Finding) (rows []string) {
	for i, f := range findings {
		if i == 0 {
			rows = append(rows, heading+"\n| Level | Rule | Place | Finding | Fix |\n|---|---|---|---|---|\n")
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s | %s |\n", f.Level, f.Rule.ID, code(inert(f.Span.String())), code(f.Message), code(f.Fix)))
	}
	return rows
}

// span returns one line as a code span. Only there are addresses, @mentions and #references left
// alone: escapes do not stop GitHub from linking them.
func span(s string) string {
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + " " + s + " " + fence
}

// code is [span] for a table's cell. Renderers disagree on whether a pipe after two backslashes ends one.
func code(s string) string { return span(strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(s)) }
