// Package finding holds the one type in which every check reports, the catalogue of rules, and the
// errors that say why a check could not run.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A Level says how much a finding matters. Only [Error] fails a run.
type Level string

// The levels, spelt as in SARIF.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

func (l Level) rank() int { return slices.Index([]Level{Error, Warning, Note}, l) }

// A Finding is one fault, the place that shows it and the way to clear it.
// Message and Fix may hold text from servers and users: whoever prints them makes them inert.
type Finding struct {
	Rule  *Rule
	Level Level
	Span  Span
	// Inherited says that the base has the finding too.
	Inherited bool
	// Server is the manifest name of the server concerned, if there is one.
	Server string
	// ID tells apart one rule's findings on one server and file: an advisory, a tool, a key.
	// It holds no line number, since waivers and fingerprints depend on it.
	ID      string
	Message string
	// Fix is the command or edit that clears the finding.
	Fix string
	// Severity is an advisory's, from low to critical. Aliases are its other ids, with spaces between.
	Severity, Aliases string
}

// About returns f with its server and id set.
func (f Finding) About(server, id string) Finding {
	f.Server, f.ID = server, id
	return f
}

// Fixf returns f with its fix set.
func (f Finding) Fixf(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// Fingerprint names the finding across commits: it survives moved lines and reworded messages.
func (f Finding) Fingerprint() string {
	sum := sha256.Sum256([]byte(strings.Join([]string{f.Rule.ID, f.Span.File, f.Server, f.ID}, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Sort puts the worst findings first, and those of one level in file order.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Level.rank(), b.Level.rank()),
			cmp.Compare(a.Span.File, b.Span.File),
			cmp.Compare(a.Span.Line, b.Span.Line),
			cmp.Compare(a.Span.Column, b.Span.Column),
			cmp.Compare(a.Rule.ID, b.Rule.ID),
			cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.ID, b.ID),
		)
	})
}

// Fails reports whether any of the findings is an error.
func Fails(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Error })
}
