package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

// Activity sums up the decisions in some segments. Its size does not depend on their number.
type Activity struct {
	// Calls has the commonest kind first.
	Calls []Calls
	// Days holds, by day since 1970 in UTC, how many calls had each decision.
	Days map[int]map[string]int
	// Chains has one for each signer, by name.
	Chains []*ChainState
}

// Calls are those of one kind. All but the signer is a receipt's own text.
type Calls struct {
	CallKind
	Count       int
	First, Last time.Time
}

// A CallKind is what calls are grouped by. Rule is the deciding rules or, without any, the reason.
type CallKind struct{ Signer, Tool, Decision, Rule string }

// A ChainState is the state of one signer's segments.
type ChainState struct {
	Signer                      string
	Segments, Receipts, Invalid int
	// Problem is the first reason why a receipt is not valid.
	Problem *receipts.Problem
	// Missing are named by a seal, and are neither among the segments that were read nor pruned.
	Missing []receipts.Segment
	Revoked bool
	Last    time.Time
}

// maxKinds bounds the kinds that are told apart. Real ledgers have a few hundred.
const maxKinds = 2000

// Activity verifies the segments, and counts the decisions in the receipts that are valid.
func (t *Tree) Activity(segments []receipts.Segment) (*Activity, error) {
	a := &Activity{Days: map[int]map[string]int{}}
	chains, kinds, seals := map[string]*ChainState{}, map[CallKind]*Calls{}, map[receipts.Segment]*receipts.Seal{}
	var files []receipts.File
	for _, s := range segments {
		chain := chains[s.Signer()]
		if chain == nil {
			chain = &ChainState{Signer: s.Signer(), Revoked: t.Signers[s.Signer()].Revoked != nil}
			chains[s.Signer()], a.Chains = chain, append(a.Chains, chain)
		}
		if chain.Segments++; s.Time().After(chain.Last) {
			chain.Last = s.Time()
		}
		files, seals[s] = append(files, t.File(s)), nil
	}
	err := t.Verifier().Verify(files, func(r receipts.Result) {
		chain := chains[r.File.Segment.Signer()]
		if r.Seal != nil {
			seals[r.File.Segment] = r.Seal
		}
		if r.Problem != nil && r.Problem.Verdict != receipts.Valid {
			chain.Invalid, chain.Problem = chain.Invalid+1, cmp.Or(chain.Problem, r.Problem)
		} else if r.Receipt != nil {
			chain.Receipts++
			a.count(kinds, chain.Signer, r.Receipt.Payload())
		}
	})
	for _, gap := range receipts.Gaps(seals) {
		chain := chains[gap.NamedBy.Signer()]
		chain.Missing = append(chain.Missing, gap.Missing)
	}
	for calls := range maps.Values(kinds) {
		a.Calls = append(a.Calls, *calls)
	}
	slices.SortFunc(a.Calls, func(a, b Calls) int {
		return cmp.Or(b.Count-a.Count, slices.Compare([]string{a.Tool, a.Signer, a.Decision, a.Rule}, []string{b.Tool, b.Signer, b.Decision, b.Rule}))
	})
	return a, err
}

func (a *Activity) count(kinds map[CallKind]*Calls, signer string, p receipts.Payload) {
	if p.Type != receipts.TypeDecision {
		return
	}
	const other = "(other)"
	if !slices.Contains([]string{receipts.Allow, receipts.Ask, receipts.Deny}, p.Decision) {
		p.Decision = other
	}
	kind := CallKind{signer, text.Clip(p.Tool, 1000), p.Decision, text.Clip(cmp.Or(strings.Join(p.Rules, ", "), p.Reason, "no rule"), 1000)}
	if kinds[kind] == nil && len(kinds) >= maxKinds {
		kind.Tool, kind.Rule = other, other
	}
	calls := kinds[kind]
	if calls == nil {
		calls = &Calls{CallKind: kind, First: p.Time, Last: p.Time}
		kinds[kind] = calls
	}
	if calls.Count++; p.Time.Before(calls.First) {
		calls.First = p.Time
	} else if p.Time.After(calls.Last) {
		calls.Last = p.Time
	}
	day := int(p.Time.Unix() / (24 * 60 * 60))
	if a.Days[day] == nil {
		a.Days[day] = map[string]int{}
	}
	a.Days[day][p.Decision]++
}

// Total returns the number of calls.
func (a *Activity) Total() (n int) {
	for _, c := range a.Calls {
		n += c.Count
	}
	return n
}
