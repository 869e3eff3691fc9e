package change

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// settings are a value's YAML by dotted key. Going by the YAML means that no key, present or future, is missed.
type settings map[string]setting

// A setting is compared by raw, and only shown is ever shown.
type setting struct{ raw, shown string }

func settingsOf[T any](value T) settings {
	var node yaml.Node
	_ = node.Encode(value) // these types were decoded from YAML or JSON
	s := settings{}
	s.add("", "", false, &node)
	return s
}

// add takes a node apart. under is the variable or header that it stands under.
func (s settings) add(key, under string, secret bool, node *yaml.Node) {
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 {
		for pair := range slices.Chunk(node.Content, 2) {
			secret = secret || pair[0].Value == "secret" && pair[1].Value == "true"
		}
		for pair := range slices.Chunk(node.Content, 2) {
			member, isValue := pair[0].Value, pair[0].Value == "value" || pair[0].Value == "default"
			s.add(strings.TrimPrefix(key+"."+member, "."), pick(isValue, under, member), secret && isValue, pair[1])
		}
		return
	}
	var raw, shown []string
	for _, item := range pick(node.Kind == yaml.ScalarNode, []*yaml.Node{node}, node.Content) {
		word := item.Value
		if item.Kind != yaml.ScalarNode {
			flat, _ := lock.EncodeYAML(item)
			word = string(flat)
		}
		masked := pick(secret || holdsSecret(under, word), "[redacted]", word)
		if item != node && strings.ContainsRune(masked, ' ') {
			masked = text.ShellWord(masked)
		}
		raw, shown = append(raw, word), append(shown, masked)
		under = pick(strings.HasPrefix(word, "-") && !strings.Contains(word, "="), word, "-")
	}
	if value := strings.Join(raw, "\x00"); value != "" || strings.Contains(key, ".") {
		s[key] = setting{"=" + value, cmp.Or(strings.Join(shown, " "), `""`)}
	}
}

func holdsSecret(under, value string) bool {
	return len(detect.Secrets(under, value)) > 0 || slices.ContainsFunc(lock.ParseTemplate(value), func(part lock.Part) bool {
		return part.Default != nil && len(detect.Secrets(part.Name, *part.Default)) > 0
	})
}

// settings adds a name for each key that differs. Those in or under the keys loosened are risks.
func (g *Group) settings(prefix string, before, after settings, loosened []string) {
	for _, key := range union(before, after) {
		a, b := before[key], after[key]
		if a == b {
			continue
		}
		line := prefix + key + ": " + pick(a.raw == "", b.shown, a.shown+" → "+cmp.Or(b.shown, "unset"))
		if len(line) > maxName {
			g.detail(prefix+key, a.shown, b.shown)
		}
		if slices.ContainsFunc(loosened, func(l string) bool { return strings.HasPrefix(key+".", l+".") }) {
			g.add(Risk, "loosened", line)
		} else {
			g.add(Review, "settings", line)
		}
	}
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
