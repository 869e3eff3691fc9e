package deps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/version"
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
	var previous struct {
		Packages map[string]struct {
			Plain    map[string]string `json:"dependencies"`
			Optional map[string]string `json:"optionalDependencies"`
			Peer     map[string]string `json:"peerDependencies"`
		} `json:"packages"`
	}
	if r.Previous == nil || json.Unmarshal(text.Decode(r.Previous), &previous) != nil {
		return nil, nil //nolint:nilerr // with nothing to raise, the tree is resolved afresh
	}
	// npm forces an override on every package, and keeps the result, so only those that fit are made.
	forced := r
	forced.Raises, forced.overrides = nil, map[string]string{}
	for _, raise := range r.Raises {
		fits := previous.Packages[""].Plain[raise.Name] == "" // npm will not override what the root asks for
		for _, p := range previous.Packages {
			if asked := cmp.Or(p.Optional[raise.Name], p.Plain[raise.Name], p.Peer[raise.Name]); asked != "" {
				allowed, ok := version.NPM(asked)
				fits = fits && ok && (allowed.Has(raise.To) || !allowed.Has(raise.From))
			}
		}
		if fits {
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
