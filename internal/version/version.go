// Package version matches versions against npm's ranges and Python's specifiers (PEP 440).
//
// The semver libraries compile patterns at start-up, which the hook would pay for on every tool
// call, and they admit prereleases that npm does not.
package version

import (
	"slices"

	"golang.org/x/mod/semver"
)

// A Range is a set of versions.
type Range struct {
	// Exact says that the range names one version.
	Exact bool

	has    func(version string) bool
	prefer func(a, b string) int
}

// Has reports whether the version is in the range.
func (r Range) Has(version string) bool { return r.has(version) }

// Best returns those of the versions that are in the range, the one to choose first.
func (r Range) Best(versions []string) []string {
	versions = slices.DeleteFunc(slices.Sorted(slices.Values(versions)), func(v string) bool { return !r.has(v) })
	slices.SortStableFunc(versions, func(a, b string) int { return r.prefer(b, a) })
	return versions
}

// Later reports whether a and b are both versions, npm's or Python's, and a is the later.
func Later(a, b string, python bool) bool {
	if python {
		x, okX := parsePython(a)
		y, okY := parsePython(b)
		return okX && okY && x.compare(y) > 0
	}
	return semver.IsValid(withV(b)) && semver.Compare(withV(a), withV(b)) > 0
}

// holds reports whether the outcome of a comparison meets the operator.
func holds(operator string, order int) bool {
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return order == 0
}
