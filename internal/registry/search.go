package registry

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Search returns the servers whose name, title or description has every word of the query, the best first.
func (c *Catalogue) Search(query string) []Summary {
	type hit struct {
		*Summary
		points int
	}
	words := strings.Fields(strings.ToLower(query))
	var hits []hit
	for i := range c.Servers {
		s := &c.Servers[i]
		if points := s.relevance(words); points > 0 {
			hits = append(hits, hit{s, points})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(b.points-a.points, len(a.Name)-len(b.Name)) })
	found := make([]Summary, len(hits))
	for i, h := range hits {
		found[i] = *h.Summary
	}
	return found
}

func (s *Summary) relevance(words []string) (total int) {
	name, prose := strings.ToLower(s.Name), strings.ToLower(s.Title+" "+s.Description)
	// Most names begin so, which must not make them answers to "github".
	owner, base := path.Split(strings.TrimPrefix(name, "io.github."))
	for _, word := range words {
		points := 0
		switch {
		case word == name:
			points = 1000
		case strings.ContainsAny(word, "./") && strings.Contains(name, word):
			points = 30
		case hasWord(base, word) && subject(base) == word || word == base:
			points = 60
		case hasWord(base, word):
			points = 40
		case strings.Contains(base, word) || strings.Contains(owner, word):
			points = 16
		}
		// A namespace is proven, so that this is the maker's own server.
		if hasWord(owner, word) {
			points += 50
		}
		if hasWord(prose, word) {
			points += 10
		} else if strings.Contains(prose, word) {
			points += 4
		}
		if points == 0 {
			return 0
		}
		total += points
	}
	if s.Status == Deprecated && total < 1000 {
		return total / 4
	}
	return total
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func hasWord(s, word string) bool {
	if !strings.Contains(s, word) {
		return false
	}
	for w := range strings.FieldsFuncSeq(s, isSeparator) {
		if w == word {
			return true
		}
	}
	return false
}

// subject returns a name without the words that every server's has: "notes" for "mcp-server-notes".
func subject(name string) string {
	return strings.Join(slices.DeleteFunc(strings.FieldsFunc(name, isSeparator), func(w string) bool { return w == "mcp" || w == "server" }), "-")
}
