package change

import (
	"slices"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/osv"
	"github.com/mcpgate/mcpgate/internal/trust"
)

// subject returns what an audit has learnt of a server, or nil.
func subject(side *gate.Side, server string) *trust.Subject {
	if i := slices.IndexFunc(side.Subjects, func(s *trust.Subject) bool { return s.Name == server }); i >= 0 {
		return side.Subjects[i]
	}
	return nil
}

// advisories tells what a change brings in and what it fixes, which is often the reason for an update.
// Without OSV's answer on both sides, a flaw that is missing from one would pass for either.
func (g *Group) advisories(was, is *trust.Subject) {
	if is == nil || is.Err != nil || was != nil && was.Err != nil {
		return
	}
	var before []osv.Advisory
	if was != nil {
		before = was.Advisories
	}
	only := func(w Weight, what string, these, others []osv.Advisory) {
		for _, a := range these {
			if !slices.ContainsFunc(others, func(o osv.Advisory) bool { return o.ID == a.ID && o.Package.Name == a.Package.Name }) {
				g.add(w, what, a.ID+" in "+a.Package.Name)
			}
		}
	}
	only(Risk, "advisories brought in", is.Advisories, before)
	if is.Unscanned() == "" {
		only(Info, "advisories fixed", before, is.Advisories)
	}
}
