package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/worddiff"
)

// Diff is the command whose report has a change, and no findings.
const Diff = "diff"

// inheritedHeading stands over the findings that the base has too.
const inheritedHeading = "Already in the base"

// changed reports whether any project's change has something to show.
func (r *Report) changed() bool {
	return slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.Change != nil && len(p.Change.Groups) > 0 })
}

// Quiet reports whether there is nothing to tell a reviewer: no change, no new finding and no failure.
func (r *Report) Quiet() bool {
	fresh, _ := apart(r.all())
	return !r.changed() && len(fresh) == 0 && r.ExitCode() == 0
}

// apart splits findings into the new ones and those that the base has too.
func apart(all []finding.Finding) (fresh, inherited []finding.Finding) {
	for _, f := range all {
		if f.Inherited {
			inherited = append(inherited, f)
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh, inherited
}

// headline sums up the change in one line, or is "" without a base. quote shows the base's name.
func (r *Report) headline(quote func(string) string) string {
	base, counts := "", map[change.Weight]int{}
	for _, p := range r.Projects {
		if p.Change != nil {
			base = quote(shortID(p.Change.Base))
			for _, w := range change.Weights() {
				counts[w] += p.Change.Count(w)
			}
		}
	}
	switch {
	case base == "" || !r.changed() && slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.Change == nil }):
		return ""
	case !r.changed():
		return "Since " + base + ": no change to servers, policy or signers, and no new receipts."
	}
	risks := "no risks"
	if n := counts[change.Risk]; n > 0 {
		risks = text.Count(n, "risk")
	}
	return fmt.Sprintf("Since %s: %s, and %s to review.", base, risks, text.Count(counts[change.Review], "change"))
}

// verdict answers "can I merge this?", in our own words. It is "" where no check ran or nothing changed.
func (r *Report) verdict() string {
	if r.Command == Diff || !r.changed() {
		return ""
	}
	var rules []string
	approvable := true
	for _, p := range r.Projects {
		for _, f := range p.Findings {
			if f.Level == finding.Error {
				rules, approvable = append(rules, f.Rule.ID), approvable && f.Rule.NeedsApproval
			}
		}
	}
	failed := strings.Join(slices.Compact(slices.Sorted(slices.Values(rules))), ", ")
	verdict, groups := "Nothing here blocks a merge", r.groups()
	switch {
	case failed != "" && !approvable:
		return "Do not merge yet: " + failed + "."
	case slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.Err() != nil }):
		return "Do not merge yet: not all could be checked."
	case failed != "":
		verdict = "This needs a reviewer's approval (" + failed + ")"
	case groups[0].Items[0].Weight == change.Risk:
		verdict = "Merge only if each risk below is meant"
	}
	switch {
	case r.Command == "verify" && slices.ContainsFunc(groups, func(g group) bool { return g.Name != "" }):
		return verdict + "; 'mcpgate audit' looks for malware and vulnerabilities."
	case slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.NotRun != nil }):
		return verdict + ", but some checks were not run."
	}
	return verdict + "."
}

func shortID(ref string) string {
	if len(ref) == 40 && strings.Trim(ref, "0123456789abcdef") == "" {
		return ref[:12]
	}
	return ref
}

// A group is a [change.Group] that is named with its project, where there are several.
type group struct {
	*change.Group
	name string
}

// groups returns every project's, the worst first.
func (r *Report) groups() (all []group) {
	for _, p := range r.Projects {
		if p.Change != nil {
			for _, g := range p.Change.Groups {
				all = append(all, group{g, r.textPrefix(p) + g.Name})
			}
		}
	}
	rank := func(g group) int { return slices.Index(change.Weights(), g.Items[0].Weight) }
	slices.SortStableFunc(all, func(a, b group) int { return rank(a) - rank(b) })
	return all
}

// heading gives the group's title, and its foreign parts through quote.
func (g group) heading(quote func(string) string) string {
	heading := g.Title
	if g.name != "" {
		heading += " " + quote(g.name)
	}
	if g.Note != "" {
		heading += " (" + quote(g.Note) + ")"
	}
	return heading
}

// first returns how many of an item's names the overview shows: a line's worth, and more of a risk.
func first(item change.Item) int {
	room, least := 90-len(item.Text), 1
	if item.Weight == change.Risk {
		least = 5
	}
	for i, name := range item.Names {
		if room -= utf8.RuneCountInString(name) + 2; room < 0 && i >= least {
			return i
		}
	}
	return len(item.Names)
}

// overview gives an item as one line.
func overview(item change.Item, quote func(string) string) string {
	n := first(item)
	line := listed(item.Text, item.Names[:n], quote)
	if n < len(item.Names) {
		line += fmt.Sprintf(" and %d more", len(item.Names)-n)
	}
	return line
}

func listed(what string, names []string, quote func(string) string) string {
	if len(names) == 0 {
		return what
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return what + ": " + strings.Join(quoted, ", ")
}

// details returns the word diffs, and then in full each list that the overview cuts short.
func (g group) details() []change.Detail {
	all := slices.Clone(g.Details)
	for _, item := range g.Items {
		if first(item) < len(item.Names) {
			all = append(all, change.Detail{Label: item.Text, Words: worddiff.Diff{{Op: worddiff.Kept, Text: strings.Join(item.Names, ", ")}}})
		}
	}
	return all
}

var padding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\p{Zs}\x{2800}]{16,}`) })

// unpadded counts long runs of blanks, which could push text out of sight or to the start of a line.
func unpadded(s string) string {
	return padding().ReplaceAllStringFunc(s, func(run string) string { return fmt.Sprintf(" <%d blanks> ", utf8.RuneCountInString(run)) })
}

func plain(s string) string { return inert(unpadded(s)) }

// writeOverview and writeDetails let only our own words begin a line.
func (r *Report) writeOverview(b *strings.Builder) {
	if line := r.verdict(); line != "" {
		fmt.Fprintln(b, line)
	}
	if line := r.headline(plain); line != "" {
		fmt.Fprintln(b, line)
	}
	if !r.changed() {
		return
	}
	// The last line says so too, but screens later.
	if r.Command != Diff {
		fmt.Fprintf(b, "mcpgate %s\n", r.summary())
	}
	for _, g := range r.groups() {
		fmt.Fprintf(b, "\n%s\n", g.heading(plain))
		for _, item := range g.Items {
			fmt.Fprintf(b, "  %-6s  %s\n", item.Weight, overview(item, plain))
		}
		if g.Same != nil {
			fmt.Fprintf(b, "  %-6s  %s\n", "same", strings.Join(g.Same, ", "))
		}
	}
}

func (r *Report) writeDetails(b *strings.Builder) {
	for _, g := range r.groups() {
		for i, d := range g.details() {
			if i == 0 {
				paragraph(b)
				fmt.Fprintf(b, "in detail: %s\n", g.heading(plain))
			}
			fmt.Fprintf(b, "  * %s\n    | %s\n", plain(d.Label), defuse(unpadded(d.Words.Terminal(r.Colour))))
		}
	}
}

// paragraph leaves one blank line after what is written.
func paragraph(b *strings.Builder) {
	if !strings.HasSuffix(b.String(), "\n\n") {
		b.WriteString("\n")
	}
}

// changeMarkdown returns the overview, in pieces that can each be left out.
func (r *Report) changeMarkdown() (pieces []string) {
	quote := func(s string) string { return span(plain(s)) }
	if line := r.verdict(); line != "" {
		pieces = append(pieces, "\n**"+line+"**\n")
	}
	if line := r.headline(quote); line != "" {
		pieces = append(pieces, "\n"+line+"\n")
	}
	for _, g := range r.groups() {
		pieces = append(pieces, "\n#### "+g.heading(quote)+"\n\n")
		for _, item := range g.Items {
			weight := string(item.Weight)
			if item.Weight == change.Risk {
				weight = "**RISK**"
			}
			pieces = append(pieces, fmt.Sprintf("- %s · %s\n", weight, overview(item, quote)))
		}
		if g.Same != nil {
			pieces = append(pieces, "- same · "+strings.Join(g.Same, ", ")+"\n")
		}
	}
	return pieces
}

// writeDetailsMarkdown writes HTML blocks, in which no Markdown is read. GitHub links nothing inside <code>.
func (r *Report) writeDetailsMarkdown(b *bounded) {
	for _, g := range r.groups() {
		var pieces []string
		for _, d := range g.details() {
			pieces = append(pieces, fmt.Sprintf("<p><b>%s</b><br>%s</p>\n", codeTag(d.Label), marked(d.Words)))
		}
		if pieces != nil && b.add("\n<details><summary>In detail: "+g.heading(codeTag)+"</summary>\n") {
			b.addAll(pieces)
			b.WriteString("</details>\n")
		}
	}
}
