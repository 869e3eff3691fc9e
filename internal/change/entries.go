package change

import (
	"errors"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
)

// entries compares the servers in client configs that no lock covers: the undeclared, the unmanaged
// and the unguarded. For those, the entry is all that says what runs.
func (s sides) entries() *Group {
	g := &Group{Title: "client entries that mcpgate does not start"}
	before, errBefore := directEntries(s.base)
	after, errAfter := directEntries(s.head)
	// A config that was broken already is no part of this change.
	if errAfter != nil && (errBefore == nil || errors.Is(errAfter, finding.ErrNotChecked)) {
		g.failed(errAfter)
	} else if errors.Is(errBefore, finding.ErrNotChecked) {
		g.failed(errBefore)
	}
	for _, key := range union(before, after) {
		switch a, b := before[key], after[key]; {
		case b == nil:
			g.add(Info, "removed, or now guarded", key)
		case a == nil || !maps.Equal(a, b):
			g.add(Risk, pick(a == nil, "added", "changed"), key)
			g.settings(key+": ", a, b, nil)
		}
	}
	return g
}

func directEntries(side *gate.Side) (map[string]settings, error) {
	configs, err := side.Configs()
	all := map[string]settings{}
	for _, e := range configs.Entries() {
		if guarded := e.Command == "mcpgate" && slices.Index(e.Args, "run") == 0; !guarded {
			all[e.Name+" in "+e.Config.File] = settingsOf(e.Launch)
		}
	}
	return all, err
}
