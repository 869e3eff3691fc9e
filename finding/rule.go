package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// A Rule is a kind of finding. The rules_*.go files declare them, each through [define].
type Rule struct {
	// ID is stable: waivers and code-scanning alerts name it.
	ID string
	// Level is that of the rule's findings, unless a check says otherwise.
	Level Level
	// Summary is one short sentence, Risk says what goes wrong, and Fix how to clear it in general.
	Summary, Risk, Fix string
	// OWASP is the entry of the OWASP MCP Top 10, such as "MCP03", if one applies.
	OWASP string
	// Unwaivable findings cannot be excused by a waiver.
	Unwaivable bool
	// Inheritable findings arise without any edit, so one that the base has too does not fail.
	Inheritable bool
	// NeedsApproval findings are changes that a reviewer may accept, with --approved.
	NeedsApproval bool
}

var catalogue []*Rule

func define(r Rule) *Rule {
	catalogue = append(catalogue, &r)
	return &r
}

// Rules returns the catalogue, sorted by id.
func Rules() []*Rule {
	return slices.SortedFunc(slices.Values(catalogue), func(a, b *Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Lookup returns the rule with the given id, or nil.
func Lookup(id string) *Rule {
	if i := slices.IndexFunc(catalogue, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return catalogue[i]
	}
	return nil
}

// At returns a finding of this rule, with the rule's level and general fix.
func (r *Rule) At(span Span, format string, args ...any) Finding {
	return Finding{Rule: r, Level: r.Level, Span: span, Message: fmt.Sprintf(format, args...), Fix: r.Fix}
}
