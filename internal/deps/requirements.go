package deps

import (
	"encoding/hex"
	"strings"

	"github.com/mcpgate/mcpgate/lock"
)

const (
	pythonComment = "# requires-python: "
	// uvInput is the name by which uv's "via" comments mark what was asked for.
	uvInput = "requirements.in"
)

// parseRequirements reads what uv writes. Any other line, an option included, is an unpinned package.
func parseRequirements(file, content string) *Tree {
	t := &Tree{File: file, Kind: lock.PyPI}
	requires := map[string][]string{}
	var words []string
	number, start := 0, 0
	for line := range strings.Lines(strings.ReplaceAll(content, "\r", "\n") + "\n\n") {
		number++
		line = strings.TrimSpace(line)
		if python, ok := strings.CutPrefix(line, pythonComment); ok && number == 1 {
			t.Python = python
		}
		comment, isComment := strings.CutPrefix(line, "#")
		if !isComment {
			if len(words) == 0 {
				start = number
			}
			line, _, _ = strings.Cut(line, " #")
			line, continues := strings.CutSuffix(line, `\`)
			if words = append(words, strings.Fields(line)...); continues {
				continue
			}
		}
		if len(words) > 0 {
			t.Packages, words = append(t.Packages, requirement(words, start)), nil
		}
		if len(t.Packages) > maxPackages {
			break
		}
		if isComment && len(t.Packages) > 0 {
			last := &t.Packages[len(t.Packages)-1]
			if parent := strings.TrimSpace(strings.TrimPrefix(comment+" ", " via ")); parent == "-r "+uvInput {
				last.Direct = true
			} else {
				requires[parent] = append(requires[parent], last.Name)
			}
		}
	}
	for i := range t.Packages {
		t.Packages[i].Requires = requires[t.Packages[i].Name]
	}
	return t
}

func requirement(words []string, line int) Package {
	name, version, _ := strings.Cut(strings.TrimSuffix(words[0], ";"), "==")
	if lock.CheckTarget(lock.PyPI, name) != nil || !plainVersion(version) {
		// The text is not repeated, for an index's address may hold a password.
		return Package{Name: "this line", Line: line, Unpinned: "is not an exact version of a package from the index"}
	}
	p := Package{Name: NormalName(name), Version: version, Line: line}
	weak := false
	for _, word := range words[1:] {
		if hash, ok := strings.CutPrefix(word, "--hash="); ok {
			// Any one hash lets a file in, so each must be strong.
			p.Hashes, weak = append(p.Hashes, hash), weak || !strongHex(hash)
		} else if word[0] == '-' || word[0] == '@' {
			p.Unpinned = notRegistry
		}
	}
	if p.Unpinned == "" && (weak || len(p.Hashes) == 0) {
		p.Unpinned = noHash
	}
	return p
}

func strongHex(hash string) bool {
	algorithm, digest, _ := strings.Cut(hash, ":")
	sum, err := hex.DecodeString(digest)
	return err == nil && strong(algorithm, sum)
}
