package version

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A python is a version of a Python package. The absent parts hold values that sort them rightly.
type python struct {
	epoch   int
	release []int
	// phase is 0, 1 or 2 for an alpha, a beta or a candidate.
	phase, pre, post, dev int
	local                 string
}

const first, last = -1, math.MaxInt

var pythonForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?` +
		`(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?([-_.]?dev[-_.]?(\d*))?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
})

func parsePython(text string) (python, bool) {
	m := pythonForm().FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return python{}, false
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // a number that is left out is 0
		return n
	}
	v := python{epoch: number(m[1]), phase: last, pre: number(m[4]), post: first, dev: last, local: m[10]}
	for part := range strings.SplitSeq(m[2], ".") {
		v.release = append(v.release, number(part))
	}
	if m[5] != "" {
		v.post = number(m[6] + m[7])
	}
	if m[8] != "" {
		v.dev = number(m[9])
	}
	switch {
	case m[3] != "":
		v.phase = min(int(m[3][0]-'a'), 2)
	case v.post == first && v.dev != last:
		v.phase = first
	}
	return v, true
}

func (v python) final() bool { return v.phase == last && v.dev == last }

// head returns the epoch and the first n numbers of the release, padded with zeros.
func (v python) head(n int) []int {
	head := make([]int, n+1)
	head[0] = v.epoch
	copy(head[1:], v.release)
	return head
}

func (v python) compareRelease(w python) int {
	n := max(len(v.release), len(w.release))
	return slices.Compare(v.head(n), w.head(n))
}

func (v python) compare(w python) int {
	return cmp.Or(v.compareRelease(w), slices.Compare([]int{v.phase, v.pre, v.post, v.dev}, []int{w.phase, w.pre, w.post, w.dev}))
}

// PEP440 parses specifiers, such as ">=1.2,<2". A bare version means that one, and no text means all.
// Prereleases are in the range, but are chosen last unless a specifier names one.
func PEP440(text string) (Range, bool) {
	var r Range
	var tests []func(python) bool
	invited := false
	for _, clause := range strings.FieldsFunc(strings.ReplaceAll(text, " ", ""), func(r rune) bool { return r == ',' }) {
		operand := strings.TrimLeft(clause, "<>=!~")
		operator := cmp.Or(strings.TrimSuffix(clause, operand), "==")
		operand, wild := strings.CutSuffix(operand, ".*")
		w, ok := parsePython(operand)
		test := specifier(operator, w, wild)
		if !ok || test == nil {
			return Range{}, false
		}
		tests = append(tests, test)
		invited = invited || !w.final() && operator != "!="
		r.Exact = r.Exact || !wild && strings.HasPrefix(operator, "==")
	}
	r.has = func(version string) bool {
		v, ok := parsePython(version)
		return ok && !slices.ContainsFunc(tests, func(test func(python) bool) bool { return !test(v) })
	}
	r.prefer = func(a, b string) int {
		v, _ := parsePython(a)
		w, _ := parsePython(b)
		switch {
		case invited || v.final() == w.final():
			return v.compare(w)
		case v.final():
			return 1
		}
		return -1
	}
	return r, true
}

// specifier returns the test for one clause, or nil if there is no such clause.
func specifier(operator string, w python, wild bool) func(python) bool {
	n := len(w.release)
	equal := func(v python) bool {
		if wild {
			return slices.Equal(v.head(n), w.head(n))
		}
		return v.compare(w) == 0 && (w.local == "" || v.local == w.local)
	}
	switch {
	case operator == "==" || operator == "===":
		return equal
	case operator == "!=":
		return func(v python) bool { return !equal(v) }
	case wild:
	case operator == "~=" && n > 1:
		return func(v python) bool { return v.compare(w) >= 0 && slices.Equal(v.head(n-1), w.head(n-1)) }
	case operator == "<=" || operator == ">=":
		return func(v python) bool { return holds(operator, v.compare(w)) }
	case operator == "<": // <2 does not mean 2's prereleases
		return func(v python) bool { return v.compare(w) < 0 && (!w.final() || v.final() || v.compareRelease(w) != 0) }
	case operator == ">": // nor >2 its post-releases
		return func(v python) bool {
			return v.compare(w) > 0 && (w.post != first || v.post == first || v.compareRelease(w) != 0 || v.phase != w.phase || v.pre != w.pre)
		}
	}
	return nil
}
