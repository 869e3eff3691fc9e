package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// minValue is the length below which a variable's value is left in place. Shorter ones, such as
// "true" or "test", stand in honest text by chance, and hiding them would make a surface differ by machine.
const minValue = 6

// Placeholders holds, by name, this machine's values of what a surface writes as ${name}: the
// folders ([lock.WorkspaceFolder], [lock.UserHome], [lock.DataDir]) and the secret variables.
type Placeholders map[string]string

// IsFolder reports whether a placeholder stands for a folder, and not for a secret.
func IsFolder(name string) bool {
	return name == lock.WorkspaceFolder || name == lock.UserHome || name == lock.DataDir
}

// standIn begins the name of a path that a sandbox gives a server in the place of the rest of the name.
const standIn = "="

// StandIn makes path read as the one that it stands in for.
func (p Placeholders) StandIn(path, usual string) { p[standIn+usual] = path }

// Hider returns a function that puts references in the place of this machine's values.
func (p Placeholders) Hider() func(string) string {
	type spelling struct{ text, name string }
	var all, standIns []spelling
	// In reverse, so that a project at the home folder is ${workspaceFolder}.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p))) {
		var forms []string
		switch value := p[name]; {
		case strings.HasPrefix(name, standIn):
			standIns = append(standIns, spelling{value, name[len(standIn):]})
		case !IsFolder(name):
			forms = secretForms(value)
		case filepath.Dir(value) != value && value != "":
			slashed := filepath.ToSlash(value)
			forms = []string{value, safefile.Resolve(value), slashed, (&url.URL{Path: slashed}).EscapedPath()}
		}
		for _, form := range slices.Compact(forms) {
			all = append(all, spelling{form, name})
		}
	}
	longestFirst := func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) }
	slices.SortStableFunc(all, longestFirst)
	slices.SortStableFunc(standIns, longestFirst)
	return func(s string) string {
		for _, form := range standIns {
			s = replacePath(s, form.text, form.name)
		}
		for _, form := range all {
			if IsFolder(form.name) {
				s = replacePath(s, form.text, "${"+form.name+"}")
			} else {
				s = strings.ReplaceAll(s, form.text, "${"+form.name+"}")
			}
		}
		return s
	}
}

// secretForms returns the spellings in which a secret is hidden.
func secretForms(value string) []string {
	if len(value) < minValue {
		return nil
	}
	return []string{value, url.QueryEscape(value)}
}

// replacePath replaces path where it is not part of a longer name: /root is in neither /rootfs nor /api/root.
func replacePath(s, path, with string) string {
	inName := func(i int) bool {
		return i >= 0 && i < len(s) && (s[i] == '-' || lock.IsVariableName("_"+s[i:i+1]))
	}
	var out strings.Builder
	done := 0
	for from := 0; ; {
		i := strings.Index(s[from:], path)
		if i < 0 {
			return out.String() + s[done:]
		}
		i += from
		if from = i + len(path); !inName(i-1) && !inName(from) && !strings.HasSuffix(s[:i], "}") {
			out.WriteString(s[done:i] + with)
			done = from
		}
	}
}

// Show puts this machine's folders in the place of their references. It leaves those to secrets:
// honest text says "set ${API_TOKEN}" too, and must not come to hold the token.
func (p Placeholders) Show(s string) string {
	for name, value := range p {
		if IsFolder(name) {
			s = strings.ReplaceAll(s, "${"+name+"}", value)
		}
	}
	return s
}

// loneSurrogates reads as U+FFFD what JavaScript writes when it cuts a string within an emoji.
var loneSurrogates = jsontext.AllowInvalidUTF8(true)

// MapStrings returns value with f applied to each of its strings, keys included.
func MapStrings(value jsontext.Value, f func(string) string) (jsontext.Value, error) {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(value), loneSurrogates), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(out.Bytes()), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			token = jsontext.String(f(token.String()))
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
