package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// text gives paths from the project's root, unless there are several projects.
// No line begins with foreign text, which a CI runner would read as a command after "::".
func (r *Report) text() string {
	var b strings.Builder
	if r.writeOverview(&b); r.Command == Diff {
		r.writeDetails(&b)
		return b.String()
	}
	if r.changed() {
		paragraph(&b)
	}
	b.WriteString(r.findingsText(false))
	if inherited := r.findingsText(true); inherited != "" {
		fmt.Fprintf(&b, "%s:\n\n%s", inheritedHeading, inherited)
	}
	if r.writeScores(&b); r.changed() {
		r.writeDetails(&b)
		paragraph(&b)
	}
	for _, line := range append(r.notRun(), r.summary()) {
		fmt.Fprintln(&b, line)
	}
	return b.String()
}

func (r *Report) findingsText(inherited bool) string {
	var b strings.Builder
	for _, p := range r.Projects {
		for i, f := range shown(p.Findings, r.textPrefix(p)) {
			if f.Inherited != inherited {
				continue
			}
			number := strconv.Itoa(f.Span.Line)
			gutter := strings.Repeat(" ", len(number))
			fmt.Fprintf(&b, "%s: %s\n%s--> %s\n", Label(f.Level, f.Rule.ID, r.Colour), f.Message, gutter, inert(f.Span.String()))
			if e, ok := p.Excerpts[p.Findings[i].Span]; ok {
				fmt.Fprintf(&b, "%s |\n%s | %s\n", gutter, number, inert(e.Before+e.Marked+e.After))
				fmt.Fprintf(&b, "%s | %s%s\n%[1]s |\n", gutter, strings.Repeat(" ", text.Width(e.Before)), strings.Repeat("^", max(text.Width(e.Marked), 1)))
			}
			fmt.Fprintf(&b, "%s = help: %s\n\n", gutter, f.Fix)
		}
	}
	return b.String()
}

func (r *Report) textPrefix(p *Project) string {
	if len(r.Projects) > 1 {
		return p.Prefix
	}
	return ""
}

// WriteFaults prints why checks could not run, in the form of every command's errors.
func (r *Report) WriteFaults(w io.Writer) {
	for _, p := range r.Projects {
		for _, f := range shown(p.faultsOn(""), r.textPrefix(p)) {
			place := ""
			if f.Span.File != "" {
				place = inert(f.Span.String()) + ": "
			}
			fmt.Fprintf(w, "error: %s%s\nhint: %s\n", place, f.Message, f.Fix)
		}
	}
}

// Label returns the "error[id]" that starts a diagnostic.
func Label(level finding.Level, id string, colour bool) string {
	style := map[finding.Level]text.Style{finding.Error: text.Red, finding.Warning: text.Yellow, finding.Note: text.Cyan}[level]
	return style.If(colour, string(level)+"["+id+"]")
}
