package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/surfacediff"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Sighting is what a running server says, beside what was locked of it.
type Sighting struct {
	Server string
	// File is the locked surface's.
	File         string
	Locked, Live *lock.Surface
	// Err is why one of the two is missing.
	Err error
}

func init() {
	register(Check{Name: "live surfaces", In: Live, Rules: []*finding.Rule{finding.LiveDrift}, Run: checkLive})
}

func checkLive(p *Pass) error {
	var errs []error
	for _, s := range p.Sightings {
		if s.Err != nil {
			errs = append(errs, finding.NotChecked(fmt.Errorf("%s: %w", s.Server, s.Err)))
			continue
		}
		data, _ := p.Head.Files.ReadFile(s.File) // it has just been parsed
		lines := strings.Split(string(data), "\n")
		for _, change := range surfacediff.Compare(s.Locked, s.Live) {
			span := finding.Span{File: s.File, Line: 1 + slices.IndexFunc(lines, func(line string) bool {
				return strings.HasPrefix(line, fmt.Sprintf(`      "name": %q`, change.Name))
			})}
			what := change.Title() + " " + string(change.Kind)
			if change.Kind == surfacediff.Changed && len(change.Fields) > 0 {
				what += ": " + text.Clip(change.Fields[0].Words().Brief().Terminal(false), 300)
			}
			p.Report(finding.LiveDrift.At(span, "%s is not as it was locked: %s", s.Server, what).About(s.Server, cmp.Or(change.Name, change.Part)).Fixf("%s", update(s.Server)))
		}
	}
	return errors.Join(errs...)
}
