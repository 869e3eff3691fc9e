package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's style and script
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/worddiff"
	"github.com/mcpgate/mcpgate/lock"
)

var (
	//go:embed html.css
	style string
	//go:embed html.js
	script string
)

// An Inventory is the state of a project, which only [HTML] shows.
type Inventory struct {
	lock.Stack
	Ledger *ledger.Activity
}

// markup is HTML that is safe as it stands.
type markup string

// A page is HTML in the making. It does without html/template, whose use of reflection would keep
// every method of every type in the binary.
type page struct{ strings.Builder }

// printf escapes each argument that is not a number or [markup].
func (p *page) printf(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case markup, int, float64:
		default:
			args[i] = escaped(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

func escaped(s string) string { return html.EscapeString(plain(s)) }

func codeTag(s string) string { return "<code>" + escaped(s) + "</code>" }

// marked returns a word diff as one line of HTML.
func marked(d worddiff.Diff) markup {
	var b strings.Builder
	for _, s := range d {
		tag := map[worddiff.Op]string{worddiff.Removed: "del", worddiff.Added: "ins"}[s.Op]
		if tag == "" {
			b.WriteString(escaped(s.Text))
		} else {
			fmt.Fprintf(&b, "<%s>%s</%[1]s>", tag, escaped(s.Text))
		}
	}
	return markup("<code>" + b.String() + "</code>")
}

// table starts one, in a box that a keyboard can scroll.
func (p *page) table(label string, columns ...string) {
	p.printf(`<div class="scroll" role="region" aria-label="%s" tabindex="0"><table><thead><tr>`, label)
	for _, column := range columns {
		p.printf(`<th scope="col">%s</th>`, column)
	}
	p.printf("</tr></thead><tbody>")
}

func (p *page) endTable() { p.printf("</tbody></table></div>") }

// inline returns a style or script as the browser will hash it, and the source that permits it.
func inline(content string) (body, source markup) {
	data := text.LF([]byte(content))
	sum := sha256.Sum256(data)
	return markup(data), markup("'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'")
}

func (r *Report) html() string {
	var body, nav page
	section := func(title string, write func(*page)) {
		var p page
		if write(&p); p.Len() > 0 {
			id := strings.ToLower(title)
			nav.printf(`<a href="#%s">%s</a>`, id, title)
			body.printf(`<section id="%s"><h2>%s</h2>%s</section>`, id, title, markup(p.String()))
		}
	}
	section("Findings", r.findingsHTML)
	section("Changes", r.changesHTML)
	section("Servers", r.serversHTML)
	section("Diffs", r.diffsHTML)
	section("Ledger", r.ledgersHTML)

	title, outcome := "diff", ""
	if r.Command != Diff {
		title, outcome = r.summary(), r.Outcome()
	}
	css, cssSource := inline(style)
	js, jsSource := inline(script)
	var p page
	p.printf(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcpgate %s</title>
<style>%s</style></head><body>
<header class="%s"><h1>mcpgate %[3]s</h1>`, cssSource, jsSource, title, css, outcome)
	if line := r.verdict(); line != "" {
		p.printf("<p><strong>%s</strong></p>", line)
	}
	if line := r.headline(codeTag); line != "" {
		p.printf("<p>%s</p>", markup(line))
	}
	for _, line := range r.notRun() {
		p.printf(`<p class="quiet">%s</p>`, line)
	}
	p.printf(`</header><nav aria-label="Sections">%s</nav><main>%s</main>
<footer class="quiet">Written by mcpgate %s. Times are in UTC.</footer>
<script>%s</script></body></html>`, markup(nav.String()), markup(body.String()), r.Version, js)
	return p.String()
}

func (r *Report) changesHTML(p *page) {
	for _, g := range r.groups() {
		p.printf(`<h3>%s</h3><ul class="items">`, markup(g.heading(codeTag)))
		for _, item := range g.Items {
			n := first(item)
			p.printf(`<li><b class="tag %s">%[1]s</b>`, item.Weight)
			if line := markup(overview(item, codeTag)); n == len(item.Names) {
				p.printf("<span>%s</span></li>", line)
			} else {
				p.printf("<details><summary>%s</summary>%s</details></li>", line, markup(listed("the rest", item.Names[n:], codeTag)))
			}
		}
		if g.Same != nil {
			p.printf(`<li><b class="tag same">same</b><span>%s</span></li>`, strings.Join(g.Same, ", "))
		}
		p.printf("</ul>")
	}
}

func (r *Report) diffsHTML(p *page) {
	list := func(details []change.Detail) {
		p.printf("<dl>")
		for _, d := range details {
			p.printf("<dt>%s</dt><dd>%s</dd>", d.Label, marked(d.Words))
		}
		p.printf("</dl>")
	}
	for _, g := range r.groups() {
		if g.Details == nil {
			continue
		}
		p.printf("<details open><summary>%s</summary>", markup(g.heading(codeTag)))
		list(slices.DeleteFunc(slices.Clone(g.Details), func(d change.Detail) bool { return d.Technical }))
		if folded := slices.DeleteFunc(slices.Clone(g.Details), func(d change.Detail) bool { return !d.Technical }); len(folded) > 0 {
			p.printf(`<details class="minor"><summary>%s to hints and schemas</summary>`, text.Count(len(folded), "change"))
			list(folded)
			p.printf("</details>")
		}
		p.printf("</details>")
	}
}

func (r *Report) findingsHTML(p *page) {
	list := func(title string, findings []finding.Finding) {
		if len(findings) == 0 {
			return
		}
		p.printf("<h3>%s</h3>", title)
		p.table(title, "Level", "Rule and place", "Finding and fix")
		for _, f := range findings {
			p.printf(`<tr><td><b class="tag %s">%[1]s</b></td><td>%s<br><code>%s</code></td><td>%s<br><span class="quiet">%s</span></td></tr>`,
				f.Level, f.Rule.ID, f.Span.String(), f.Message, f.Fix)
		}
		p.endTable()
	}
	fresh, inherited := apart(r.all())
	title := "Open"
	if r.headline(plain) != "" {
		title = "New"
	}
	list(title, fresh)
	list(inheritedHeading, inherited)
	for _, project := range r.Projects {
		list("Waived", shown(project.Waived, project.Prefix))
	}
}

func (r *Report) serversHTML(p *page) {
	for _, project := range r.Projects {
		in := project.Inventory
		if in == nil || len(change.ServerNames(in.Stack)) == 0 {
			continue
		}
		p.table("Servers", "Server", "Source", "Trust", "Provenance", "Relay", "Reach")
		for _, name := range change.ServerNames(in.Stack) {
			e := cmp.Or(in.Entry(name), &lock.Entry{})
			p.printf("<tr><td>%s</td><td><code>%s</code></td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>",
				safe(r.textPrefix(project)+name), cmp.Or(safe(change.Release(e)), "not locked"), project.trust(name, e), safe(e.Provenance.Describe()), in.protection(name), Reach(in.Stack, name))
		}
		p.endTable()
	}
}

func (p *Project) trust(name string, e *lock.Entry) string {
	for _, s := range p.Audited {
		if s.Name == name && s.Score != nil {
			return fmt.Sprintf("%d/%d (%s); advisories: %s", s.Score.Points, s.Score.MaxPossible, s.level(), p.scanned(s))
		}
	}
	if e.Trust == nil {
		return "not scored"
	}
	return safe(change.Trust(e.Trust)) + " when locked"
}

func (in *Inventory) protection(name string) string {
	switch s := in.Manifest.Servers[name]; {
	case s == nil:
		return "not declared"
	case s.Unmanaged != "":
		return "unmanaged"
	case !s.Guarded():
		return "unguarded"
	}
	return "guarded"
}
