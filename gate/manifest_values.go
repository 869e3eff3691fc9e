package gate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

// A value is one string that a server is started with.
type value struct {
	// name is the variable, header or option that it stands under, if any.
	name, text string
	// secret says that the manifest calls it one.
	secret bool
	// keys lead to it from its server.
	keys []string
}

func (v value) id() string { return strings.Join(v.keys, ".") }

func (v value) span(doc *lock.Doc, server string) finding.Span {
	path := slices.Concat([]string{"servers", server}, v.keys)
	if !doc.Has(path...) {
		path = path[:len(path)-1] // a variable in its short form
	}
	return doc.Value(path...)
}

// values returns the strings of a server's source, its inputs and those of its overrides.
func values(s *lock.Server) []value {
	all := []value{{text: s.URL, keys: []string{"url"}}, {text: s.Command, keys: []string{"command"}}}
	inputs := func(in lock.Inputs, at ...string) {
		add := func(name, text string, secret bool, keys ...string) {
			all = append(all, value{name, text, secret, slices.Concat(at, keys)})
		}
		add("cwd", in.Cwd, false, "cwd")
		add("envFile", in.EnvFile, false, "envFile")
		for key, words := range map[string]lock.Words{"args": in.Args, "engineArgs": in.EngineArgs} {
			for i, word := range words {
				option := ""
				if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") {
					option = words[i-1]
				}
				add(option, word, false, key, strconv.Itoa(i))
			}
		}
		for name, text := range in.Headers {
			add(name, text, false, "headers", name)
		}
		for name, env := range in.Env {
			add(name, or(env.Value, ""), env.Secret, "env", name, "value")
			add(name, or(env.Default, ""), env.Secret, "env", name, "default")
		}
	}
	inputs(s.Inputs)
	for _, client := range slices.Sorted(maps.Keys(s.Overrides)) {
		inputs(s.Overrides[client].Inputs, "overrides", client)
	}
	return slices.DeleteFunc(all, func(v value) bool { return v.text == "" })
}
