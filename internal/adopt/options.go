package adopt

import (
	"slices"
	"strings"
)

// An option is one of a runner's own, with its value if it takes one.
type option struct{ name, value string }

// among reports whether word is in a list that is written with spaces between its words.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// scanOptions reads the options at the start of words, and returns the words after them.
func scanOptions(words []string, takesValue func(name string) bool) (options []option, rest []string) {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		word := words[0]
		if words = words[1:]; word == "--" {
			break
		}
		name, value, attached := strings.Cut(word, "=")
		if word[1] != '-' {
			// Short options run together, and the last may have its value attached: -it, -eNAME.
			for ; len(word) > 2 && word[2] != '=' && !takesValue(word[:2]); word = "-" + word[2:] {
				options = append(options, option{name: word[:2]})
			}
			name, value, attached = word[:2], strings.TrimPrefix(word[2:], "="), len(word) > 2
		}
		if !attached && takesValue(name) && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		options = append(options, option{name, value})
	}
	return options, words
}

// scanCommand reads the options around a runner's subcommand. ok is false if the subcommand is another.
func scanCommand(words []string, takesValue func(name string) bool, subcommand ...string) (options []option, rest []string, ok bool) {
	options, rest = scanOptions(words, takesValue)
	for _, want := range subcommand {
		if len(rest) == 0 || !among(rest[0], want) {
			return nil, nil, false
		}
		var more []option
		more, rest = scanOptions(rest[1:], takesValue)
		options = append(options, more...)
	}
	return options, rest, true
}

// refuseOption names the option and not its value, which may be an address with a secret in it.
func (c *candidate) refuseOption(runner string, o option) {
	c.refuse("%s is given %s, which a manifest cannot hold", runner, o.name)
}
