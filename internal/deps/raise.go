package deps

import (
	"context"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Raise asks for one version of a dependency in place of another. It is a wish: what the packages
// that depend on it allow comes first.
type Raise struct{ Name, From, To string }

// raised returns the previous lock with the raises made, for the tool to keep as far as they fit.
func (r Request) raised(ctx context.Context) ([]byte, error) {
	if r.Kind == lock.PyPI {
		return raiseRequirements(r.Previous, r.Raises), nil
	}
	// npm forces an override on everything. Resolving again without it undoes those that break a range.
	forced := r
	forced.Raises, forced.overrides = nil, map[string]string{}
	tree, _ := Parse("package-lock.json", r.Previous)
	for _, raise := range r.Raises {
		// npm refuses to override what the root asks for.
		if tree == nil || tree.Direct(raise.Name) == nil {
			forced.overrides[raise.Name+"@"+raise.From] = raise.To
		}
	}
	return Make(ctx, forced)
}

// raiseRequirements gives a raised package no hash, since uv would carry the old one over.
func raiseRequirements(previous []byte, raises []Raise) []byte {
	var b strings.Builder
	for _, p := range parseRequirements("", string(text.LF(previous))).Packages {
		if i := slices.IndexFunc(raises, func(r Raise) bool { return r.Name == p.Name && r.From == p.Version }); i >= 0 {
			b.WriteString(p.Name + "==" + raises[i].To + "\n")
		} else if p.Unpinned == "" {
			b.WriteString(p.Name + "==" + p.Version + " --hash=" + strings.Join(p.Hashes, " --hash=") + "\n")
		}
	}
	return []byte(b.String())
}
