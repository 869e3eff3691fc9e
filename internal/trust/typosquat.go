package trust

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/lock"
)

//go:embed known.txt
var knownText string

var known = sync.OnceValue(func() map[lock.Kind][]string {
	names := map[lock.Kind][]string{}
	for line := range strings.Lines(knownText) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			names[lock.Kind(words[0])] = append(names[lock.Kind(words[0])], words[1:]...)
		}
	}
	return names
})

// squat returns the server's name or package, and the well-known one that it passes for, if there is one.
func (s *Subject) squat() (name, wellKnown string) {
	if s.listed() {
		if wellKnown := imitated(lock.Registry, s.Name); wellKnown != "" {
			return s.Name, wellKnown
		}
	}
	return s.Entry.Identifier, imitated(s.Entry.RegistryType, s.Entry.Identifier)
}

func imitated(kind lock.Kind, name string) string {
	if name = strings.ToLower(name); kind == lock.PyPI {
		name = deps.NormalName(name)
	}
	names := known()[kind]
	if slices.ContainsFunc(names, func(k string) bool { return strings.EqualFold(k, name) }) {
		return ""
	}
	owner, _, owned := strings.Cut(name, "/")
	typed := words(name)
	for _, k := range names {
		// Only its owner can publish in a scope. And many an honest package is named acme-mcp beside @acme/mcp.
		knownOwner, _, knownOwned := strings.Cut(strings.ToLower(k), "/")
		if owned && owner == knownOwner || owned != knownOwned && knownOwner != "@modelcontextprotocol" {
			continue
		}
		if passesFor(typed, words(strings.ToLower(k))) {
			return k
		}
	}
	return ""
}

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("@/-_.", r) })
}

// passesFor reports whether two names look the same, or differ by a slip in one word.
func passesFor(typed, wellKnown []string) bool {
	if look(strings.Join(typed, "")) == look(strings.Join(wellKnown, "")) {
		return true
	}
	if len(typed) != len(wellKnown) {
		return false
	}
	for i := range typed {
		if typed[i] != wellKnown[i] {
			return slices.Equal(typed[i+1:], wellKnown[i+1:]) && slip(typed[i], wellKnown[i])
		}
	}
	return false
}

func look(word string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune {
		if i := strings.IndexRune("01i5", r); i >= 0 {
			return rune("olls"[i])
		}
		return r
	}, word), "rn", "m")
}

// slip allows less in a short word, since git, gis and gif are all honest.
func slip(typed, word string) bool {
	for i := range len(word) {
		doubled := typed == word[:i+1]+word[i:]
		swapped := i > 0 && typed == word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:]
		if len(word) >= 3 && (doubled || swapped) {
			return true
		}
	}
	distance := levenshtein.ComputeDistance(typed, word)
	return distance == 1 && len(word) >= 6 || distance == 2 && len(word) >= 12
}
