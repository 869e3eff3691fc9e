package version

import (
	"slices"
	"testing"
)

func FuzzNPM(f *testing.F) {
	f.Add("^1.2 || ~0.1.x || 1 - 2.3 || >=1.0.0-rc.1 <2", "1.2.3-rc.1+b")
	fuzzRange(f, NPM)
}

func FuzzPEP440(f *testing.F) {
	f.Add("~=1.2, !=1.3.*, <2!1, ===x", "1!1.2rc1.post2.dev3+local.1")
	fuzzRange(f, PEP440)
}

// fuzzRange demands that the best versions are in the range, and do not depend on their order.
func fuzzRange(f *testing.F, parse func(string) (Range, bool)) {
	f.Fuzz(func(t *testing.T, text, version string) {
		r, ok := parse(text)
		if !ok {
			return
		}
		best := r.Best([]string{"0.1.0", version, "1.2.3"})
		if slices.ContainsFunc(best, func(v string) bool { return !r.Has(v) }) || len(best) != len(r.Best([]string{version, "1.2.3", "0.1.0"})) {
			t.Fatalf("the best are %q", best)
		}
	})
}
