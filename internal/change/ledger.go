package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

// ledger reads only the segments that the base lacks.
func (s sides) ledger() *Group {
	g := &Group{Title: "what agents did"}
	before, errBefore := ledger.ReadTree(s.base.Files)
	after, errAfter := ledger.ReadTree(s.head.Files)
	if g.failed(errBefore) || g.failed(errAfter) {
		return g
	}
	for _, signer := range union(before.Signers, after.Signers) {
		was, old := before.Signers[signer]
		switch is, kept := after.Signers[signer]; {
		case !kept:
			g.add(Review, "signers removed", signer)
		case was.Revoked == nil && is.Revoked != nil:
			g.add(Review, "signers revoked", signer)
		case !old:
			g.add(Review, "new signers", signer)
		case was.Revoked != nil && is.Revoked == nil:
			g.add(Risk, "signers no longer revoked", signer)
		}
	}
	var added []receipts.Segment
	for _, segment := range union(before.Segments, after.Segments) {
		if _, kept := after.Segments[segment]; !kept {
			g.add(Review, "segments removed or pruned", segment.Path())
		} else if _, old := before.Segments[segment]; !old {
			added = append(added, segment)
		}
	}
	if added == nil {
		return g
	}
	if activity, err := after.Activity(added); !g.failed(err) {
		g.activity(activity)
	}
	return g
}

func (g *Group) activity(a *ledger.Activity) {
	for _, chain := range a.Chains {
		if chain.Invalid > 0 {
			g.add(Risk, "receipts that do not verify, and are not counted", fmt.Sprintf("%s ×%d", chain.Signer, chain.Invalid))
		}
	}
	if len(a.Calls) == 0 {
		return
	}
	g.Note = text.Count(a.Total(), "call")
	tally := func(w Weight, what string, key func(ledger.Calls) string) {
		counts := map[string]int{}
		for _, c := range a.Calls {
			counts[key(c)] += c.Count
		}
		delete(counts, "")
		for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
			g.add(w, what, fmt.Sprintf("%s ×%d", k, counts[k]))
		}
	}
	tally(Review, "denied", func(c ledger.Calls) string { return pick(c.Decision == receipts.Deny, c.Tool+" by "+c.Rule, "") })
	tally(Info, "by decision", func(c ledger.Calls) string { return c.Decision })
	tally(Info, "by tool", func(c ledger.Calls) string { return c.Tool })
	tally(Info, "by rule", func(c ledger.Calls) string { return c.Rule })
	tally(Info, "by signer", func(c ledger.Calls) string { return c.Signer })
}
