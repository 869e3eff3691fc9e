package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

// decisions are in the order in which a bar stacks them. The rare ones are at its foot, where they can be compared.
func decisions() []string { return []string{receipts.Deny, receipts.Ask, receipts.Allow} }

func (r *Report) ledgersHTML(p *page) {
	for _, project := range r.Projects {
		if project.Inventory == nil || len(project.Inventory.Ledger.Chains) == 0 {
			continue
		}
		a := project.Inventory.Ledger
		p.printf("<p>%s by %s. Every signature was checked, and only valid receipts are counted.</p>",
			grouped(text.Count(a.Total(), "call")), text.Count(len(a.Chains), "signer"))
		p.chains(a.Chains)
		if len(a.Calls) > 0 {
			p.chart(a.Days)
			p.calls(a.Calls)
		}
	}
}

// grouped puts commas into the number that n is, or begins with.
func grouped[T int | string](n T) string {
	s := fmt.Sprint(n)
	for i := strings.Index(s+" ", " ") - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func (p *page) chains(chains []*ledger.ChainState) {
	p.printf("<h3>Chains</h3>")
	p.table("Chains", "Signer", "State", "Segments", "Valid receipts", "Last sealed")
	for _, c := range chains {
		class, state, why := "same", "whole", ""
		switch {
		case c.Problem != nil:
			class, state, why = "error", "broken", fmt.Sprintf("%s:%d: %s", c.Problem.File, c.Problem.Line, c.Problem.Message)
		case c.Missing != nil:
			class, state, why = "error", "gap", text.Count(len(c.Missing), "segment")+" missing, such as "+c.Missing[0].Path()
		case c.Revoked:
			why = "the key is revoked"
		}
		p.printf(`<tr><td><code>%s</code></td><td><b class="tag %s">%s</b> %s</td><td>%s</td><td>%s</td><td>%s</td></tr>`,
			c.Signer, class, state, safe(why), grouped(c.Segments), grouped(c.Receipts), c.Last.Format(time.DateTime))
	}
	p.endTable()
}

// chart draws calls over time. A bar stands for a day or for whole weeks, since weekends would make waves in any other span.
func (p *page) chart(days map[int]map[string]int) {
	const minBars, maxBars, height = 14, 90, 100.0
	sorted := slices.Sorted(maps.Keys(days))
	last := sorted[len(sorted)-1]
	start := min(sorted[0], last-minBars+1)
	step := (last-start)/maxBars + 1
	if step > 1 {
		step = (step + 6) / 7 * 7
		start = last - (last-start)/step*step - step + 1 // the newest bar is a full one
	}
	var sums [3]int
	bars, totals := make([][3]int, (last-start)/step+1), make([]int, (last-start)/step+1)
	for day, counts := range days {
		for i, decision := range decisions() {
			bars[(day-start)/step][i] += counts[decision]
			sums[i] += counts[decision]
			totals[(day-start)/step] += counts[decision]
		}
	}
	date := func(day int) string { return time.Unix(0, 0).UTC().AddDate(0, 0, day).Format(time.DateOnly) }
	tallest := max(slices.Max(totals), 1)

	p.printf(`<h3>Calls over time</h3><figure><figcaption><span>A bar is %s; the tallest is %s.</span><span>`, text.Count(step, "day"), grouped(text.Count(tallest, "call")))
	for i, decision := range slices.Backward(decisions()) {
		p.printf(`<span class="key %s">%[1]s %s</span>`, decision, grouped(sums[i]))
	}
	p.printf(`</span></figcaption><svg role="img" aria-label="Calls over time, as in the table below" viewBox="0 0 %d %.0f" preserveAspectRatio="none">`, len(bars), height+4)
	var rows page
	for x, bar := range bars {
		if totals[x] == 0 {
			continue
		}
		var parts []string
		y, from := height+4, date(start+x*step)
		p.printf("<g>")
		for i, decision := range decisions() {
			if bar[i] > 0 {
				h := max(height*float64(bar[i])/float64(tallest), 1.5) // one denial among thousands still shows
				y, parts = y-h, append(parts, fmt.Sprintf("%d %s", bar[i], decision))
				p.printf(`<rect class="%s" x="%d.1" y="%.1f" width="0.8" height="%.1f"/>`, decision, x, y, h)
			}
		}
		p.printf("<title>%s: %s</title></g>", from, strings.Join(parts, ", "))
		rows.printf("<tr><td>%s</td><td>%d</td><td>%d</td><td>%d</td></tr>", from, bar[0], bar[1], bar[2])
	}
	p.printf(`</svg><div class="axis"><span>%s</span><span>%s</span></div></figure>`, date(max(start, min(sorted[0], last-minBars+1))), date(last))
	p.printf(`<details class="figures"><summary>The chart as a table</summary>`)
	p.table("Calls over time", append([]string{"From"}, decisions()...)...)
	p.WriteString(rows.String())
	p.endTable()
	p.printf("</details>")
}

func (p *page) calls(calls []ledger.Calls) {
	p.printf(`<h3>Calls by kind</h3><div class="calls"><p class="filter" hidden>
<label>Filter <input type="search" placeholder="tool, rule or signer"></label>
<label>Decision <select><option value="">any</option>`)
	for _, decision := range slices.Backward(decisions()) {
		p.printf("<option>%s</option>", decision)
	}
	p.printf("</select></label> <output></output></p>")
	p.table("Calls by kind", "Calls", "Tool", "Decision", "Rule", "Signer", "First", "Last")
	// Denials are what a reader looks for, and would else come last.
	byDecision := func(a, b ledger.Calls) int {
		return slices.Index(decisions(), a.Decision) - slices.Index(decisions(), b.Decision)
	}
	for _, c := range slices.SortedStableFunc(slices.Values(calls), byDecision) {
		p.printf(`<tr><td>%s</td><td><code>%s</code></td><td><span class="key %s">%[3]s</span></td><td>%s</td><td><code>%s</code></td><td>%s</td><td>%s</td></tr>`,
			grouped(c.Count), safe(c.Tool), c.Decision, safe(c.Rule), c.Signer, c.First.UTC().Format(time.DateOnly), c.Last.UTC().Format(time.DateOnly))
	}
	p.endTable()
	p.printf("</div>")
}
