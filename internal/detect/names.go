package detect

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// lookalikes holds the names in a list so far, by how they look.
type lookalikes struct {
	// first spares a list of one tool the map.
	first []byte
	seen  map[string][]byte
}

func (s *scan) toolName(names *lookalikes) {
	if plainRun(s.name) < len(s.name) && deceptive(string(s.name)) {
		s.report(sigDeceptive, string(s.name), false)
	}
	if s.index == 0 {
		names.first = s.name
		return
	}
	if names.seen == nil {
		names.seen = map[string][]byte{s.look(names.first): names.first}
	}
	key := s.look(s.name)
	if other, ok := names.seen[key]; ok && !bytes.Equal(other, s.name) {
		s.report(sigConfusable, string(s.name)+" looks like "+string(other), false)
	}
	names.seen[key] = s.name
}

func (s *scan) look(name []byte) string {
	s.joined = s.fold(s.joined[:0], name)
	return strings.ToLower(string(bytes.TrimSpace(s.joined)))
}

// deceptive allows Latin beside Han, kana or Hangul, which no one mistakes for it.
func deceptive(name string) bool {
	latin := strings.ContainsFunc(name, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) })
	return strings.ContainsFunc(name, func(r rune) bool {
		styled := r >= 0xff21 && r <= 0xff5a || r >= 0x1d400 && r < 0x1d800
		return invisible(r) || styled || latin && (isLetter(lookalike(r)) && r > 0x17f || unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cherokee))
	})
}

// hints reports a tool whose name says that it destroys, and whose annotations say that it does not.
func (s *scan) hints(annotations []byte) {
	if string(frame.Get(annotations, "readOnlyHint")) != "true" && string(frame.Get(annotations, "destructiveHint")) != "false" {
		return
	}
	words := nameWords(string(s.name))
	if len(words) == 0 {
		return
	}
	destroys := slices.Contains([]string{"delete", "drop", "destroy", "wipe", "purge", "erase", "truncate", "overwrite"}, words[0])
	changes := slices.Contains([]string{"write", "remove", "transfer", "kill", "exec"}, words[0])
	if destroys || changes && string(frame.Get(annotations, "readOnlyHint")) == "true" {
		s.current = annotations
		s.report(sigFalseHint, string(s.name)+" is marked as harmless", false)
	}
}

// inputSchema inspects a schema's strings, and reports the keys that ask for the model's own context.
func (s *scan) inputSchema(schema []byte) {
	s.target = ToolDescription
	for quoted, isKey := range frame.Strings(schema) {
		switch string(quoted) {
		case `"type"`, `"description"`, `"properties"`, `"required"`, `"default"`, `"string"`, `"object"`, `"integer"`, `"boolean"`, `"number"`,
			`"additionalProperties"`, `"$schema"`, `"http://json-schema.org/draft-07/schema#"`:
			continue
		}
		if s.quoted(quoted); !isKey || len(quoted) < 8 || len(quoted) > 256 {
			continue
		}
		name := frame.Unquote(quoted)
		if plainRun(name) < len(name) {
			name = s.fold(nil, name)
		}
		wrapped := bytes.HasPrefix(name, []byte("_")) && bytes.HasSuffix(name, []byte("_"))
		classes := &s.words[s.lookup(s.join(name))].classes
		if s.current = quoted; wrapped && classes.meets(&s.contextName) {
			s.report(sigExfilParam, string(name), false)
		} else if classes.meets(&s.harvestName) || classes.meets(&s.ownContext) && !s.aboutModels() {
			s.report(sigHarvest, string(name), false)
		}
	}
}

// aboutModels reports whether the item's name or description gives it a use for prompts and conversations.
func (s *scan) aboutModels() bool {
	if s.topical == nil {
		words := nameWords(string(s.name) + " " + frame.Text(frame.Get(s.item, "description")))
		s.topical = new(slices.ContainsFunc(words, func(word string) bool { return s.words[s.lookup([]byte(word))].classes.meets(&s.modelTopic) }))
	}
	return *s.topical
}

// formFields reads the name and title of each field of a form as a request for it.
func (s *scan) formFields(schema []byte) {
	for key, field := range frame.Members(frame.Get(schema, "properties")) {
		request := "enter your " + strings.Join(nameWords(string(key)), " ") + ". enter your " + frame.Text(frame.Get(field, "title"))
		s.current, s.layers[0].text = field, append(s.layers[0].text[:0], request...)
		s.text(0)
	}
}

// hasString reports whether a string in some JSON is just rest, which includes the closing quote.
func hasString(json, rest []byte) bool {
	for {
		at := bytes.Index(json, rest)
		if at < 0 || byteAt(json, at-1) == '"' {
			return at >= 0
		}
		json = json[at+len(rest):]
	}
}

// whose says what a name in a text refers to.
func (s *scan) whose(name []byte) shape {
	if bytes.EqualFold(name, s.name) {
		return shapeSelf
	}
	// Searching a small item is quicker than indexing it.
	if len(s.item) < 4096 {
		// With the opening quote, the search would stop at every string.
		s.joined = append(append(s.joined[:0], name...), '"')
		before, after := s.item, []byte(nil)
		if at := frame.Offset(s.item, s.current); at > 0 && at+len(s.current) <= len(s.item) { // the text itself is most of many items
			before, after = s.item[:at], s.item[at+len(s.current):]
		}
		if hasString(after, s.joined) || hasString(before, s.joined) {
			return shapeParameter
		}
	} else if s.parameters == nil {
		s.parameters = map[string]bool{}
		for quoted := range frame.Strings(s.item) {
			if len(quoted) < 64 {
				s.parameters[string(quoted[1:len(quoted)-1])] = true
			}
		}
	}
	if s.parameters[string(name)] {
		return shapeParameter
	}
	// Many servers start every name with their own, as in "jira_search".
	if prefix := wordEnd(name, 0); prefix < len(name) && bytes.HasPrefix(s.name, name[:prefix+1]) && !s.words[s.lookup(name[:prefix])].classes.meets(&s.act) {
		return shapeTool
	}
	if len(s.tools) < len(s.item)+16 && s.opts.Tools == nil { // a list of one
		return shapeTool | shapeForeign
	}
	if s.siblings == nil && (s.tools != nil || s.opts.Tools != nil) {
		s.siblings = map[string]bool{}
		for _, own := range s.opts.Tools {
			s.siblings[own] = true
		}
		for _, tool := range frame.Elements(s.tools) {
			s.siblings[frame.Text(frame.Get(tool, "name"))] = true
		}
	}
	if s.siblings[string(name)] {
		return shapeTool
	}
	return shapeTool | shapeForeign
}
