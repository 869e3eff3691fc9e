package detect

import (
	"iter"
	"slices"
)

// ByText yields the gravest finding on each text, with the other signatures that the text matches.
func ByText(findings []Finding) iter.Seq2[Finding, []string] {
	return func(yield func(Finding, []string) bool) {
		byText := map[[2]int][]Finding{}
		for _, f := range findings {
			at := [2]int{f.Start, f.End}
			byText[at] = append(byText[at], f)
		}
		for _, f := range findings {
			at := [2]int{f.Start, f.End}
			same := byText[at]
			if delete(byText, at); same == nil {
				continue
			}
			gravest := same[max(0, slices.IndexFunc(same, func(f Finding) bool { return f.Action == Block }))]
			var others []string
			for _, other := range same {
				if other.Signature != gravest.Signature && !slices.Contains(others, other.Signature) {
					others = append(others, other.Signature)
				}
			}
			if !yield(gravest, others) {
				return
			}
		}
	}
}
