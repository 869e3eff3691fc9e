package version

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

// A bound compares with a whole version, which has the "v" that package semver wants.
type bound struct{ operator, version string }

// NPM parses a range as npm does. It reports false for anything else, such as a tag.
func NPM(text string) (Range, bool) {
	var sets [][]bound
	for alternative := range strings.SplitSeq(text, "||") {
		set, ok := parseSet(strings.Fields(alternative))
		if !ok {
			return Range{}, false
		}
		sets = append(sets, set)
	}
	return Range{
		Exact:  len(sets) == 1 && len(sets[0]) == 1 && sets[0][0].operator == "=",
		prefer: func(a, b string) int { return semver.Compare(withV(a), withV(b)) },
		has: func(version string) bool {
			v := withV(version)
			return semver.IsValid(v) && strings.Count(v, ".") >= 2 && slices.ContainsFunc(sets, func(set []bound) bool { return admits(set, v) })
		},
	}, true
}

func withV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

// admits lets a prerelease in only where a bound names a prerelease of the same release.
func admits(set []bound, v string) bool {
	release := func(v string) string { return strings.TrimSuffix(semver.Canonical(v), semver.Prerelease(v)) }
	invited := semver.Prerelease(v) == ""
	for _, b := range set {
		if !holds(b.operator, semver.Compare(v, b.version)) {
			return false
		}
		invited = invited || semver.Prerelease(b.version) != "" && release(b.version) == release(v)
	}
	return invited
}

func parseSet(words []string) (set []bound, ok bool) {
	if len(words) == 3 && words[1] == "-" {
		words = []string{">=" + words[0], "<=" + words[2]}
	}
	for i := 0; i < len(words); i++ {
		partial := strings.TrimLeft(words[i], "<>=~^")
		operator := strings.TrimSuffix(words[i], partial)
		if partial == "" && i+1 < len(words) {
			i++
			partial = words[i]
		}
		bounds, ok := parseBounds(operator, partial)
		if !ok {
			return nil, false
		}
		set = append(set, bounds...)
	}
	return set, true
}

func parseBounds(operator, partial string) ([]bound, bool) {
	partial, suffix := strings.TrimPrefix(partial, "v"), ""
	if i := strings.IndexAny(partial, "-+"); i >= 0 {
		partial, suffix = partial[:i], partial[i:]
	}
	var numbers [3]uint64
	given, parts := 0, strings.Split(partial, ".")
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 53)
		if i > 2 || len(part) > 1 && part[0] == '0' || err != nil && part != "x" && part != "X" && part != "*" {
			return nil, false
		}
		if err == nil && given == i {
			numbers[i], given = n, i+1
		}
	}
	format := func(n [3]uint64) string { return fmt.Sprintf("v%d.%d.%d", n[0], n[1], n[2]) }
	// next is the first release past those that share the first n numbers.
	next := func(n int) string {
		var raised [3]uint64
		copy(raised[:n], numbers[:])
		raised[n-1]++
		return format(raised)
	}
	low := format(numbers)
	if given == 3 {
		low += suffix
	}
	fixed := given
	switch {
	case !semver.IsValid(low) || suffix != "" && len(parts) < 3 || !slices.Contains([]string{"", "=", "<", "<=", ">", ">=", "~", "~>", "^"}, operator):
		return nil, false
	case given == 0 && (operator == "<" || operator == ">"):
		return []bound{{"<", "v0.0.0-0"}}, true
	case given == 0:
		return nil, true
	case operator == "^":
		for fixed = 1; fixed < given && numbers[fixed-1] == 0; {
			fixed++
		}
	case operator == "~" || operator == "~>":
		fixed = min(given, 2)
	case given == 3 && operator == "":
		return []bound{{"=", low}}, true
	case given == 3 || operator == ">=":
		return []bound{{operator, low}}, true
	case operator == ">":
		return []bound{{">=", next(given)}}, true
	case operator == "<":
		return []bound{{"<", low + "-0"}}, true
	case operator == "<=":
		return []bound{{"<", next(given) + "-0"}}, true
	}
	return []bound{{">=", low}, {"<", next(fixed) + "-0"}}, true
}
