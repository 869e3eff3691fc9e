package mcp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/lock"
)

// An Object is a JSON object whose members are left raw.
type Object map[string]jsontext.Value

// A List is one of the three lists in a surface.
type List int

// The lists.
const (
	Tools List = iota
	Prompts
	ResourceTemplates
)

// Lists holds every list.
var Lists = [...]List{Tools, Prompts, ResourceTemplates}

var lists = [...]struct{ method, key, capability, noun string }{
	Tools:             {"tools/list", "tools", "tools", "tool"},
	Prompts:           {"prompts/list", "prompts", "prompts", "prompt"},
	ResourceTemplates: {"resources/templates/list", "resourceTemplates", "resources", "resource template"},
}

// Method returns the request that asks for the list.
func (l List) Method() string { return lists[l].method }

// Key returns the member of a result that holds the list.
func (l List) Key() string { return lists[l].key }

// String names one item of the list.
func (l List) String() string { return lists[l].noun }

// In returns the list's place in a surface.
func (l List) In(s *lock.Surface) *[]lock.Item {
	return [...]*[]lock.Item{&s.Tools, &s.Prompts, &s.ResourceTemplates}[l]
}

// Limits on one list, far above real use.
const (
	maxPages = 1000
	maxBytes = 16 << 20
)

// Walk asks for each page of the list, with the given _meta if any, and returns all definitions.
func (l List) Walk(meta jsontext.Value, call func(method string, params jsontext.Value) (jsontext.Value, error)) ([]jsontext.Value, error) {
	var params struct {
		Cursor jsontext.Value `json:"cursor,omitzero"`
		Meta   jsontext.Value `json:"_meta,omitzero"`
	}
	params.Meta = meta
	var all []jsontext.Value
	cursors, size := map[string]bool{}, 0
	for len(cursors) < maxPages {
		result, err := call(l.Method(), Raw(params))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Method(), err)
		}
		if size += len(result); size > maxBytes {
			break
		}
		var page Object
		var definitions []jsontext.Value
		if err = json.Unmarshal(result, &page, loneSurrogates); err == nil && page[l.Key()] != nil {
			err = json.Unmarshal(page[l.Key()], &definitions, loneSurrogates)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the answer is not a list: %w", l.Method(), err)
		}
		all = append(all, definitions...)

		switch params.Cursor = page["nextCursor"]; {
		case params.Cursor.Kind() != '"':
			return all, nil
		case cursors[string(params.Cursor)] && string(params.Cursor) == `""`:
			// An empty cursor is valid, but some servers write it for "no more", and then start over.
			return all[:len(all)-len(definitions)], nil
		case cursors[string(params.Cursor)]:
			return nil, fmt.Errorf("%s: the server's pages go round in a loop", l.Method())
		}
		cursors[string(params.Cursor)] = true
	}
	return nil, fmt.Errorf("%s: the list is longer than %d pages or %d MB", l.Method(), maxPages, maxBytes>>20)
}

// Define returns a listed definition as a surface holds it. hide is from [Placeholders.Hider].
func Define(definition jsontext.Value, hide func(string) string) (lock.Item, error) {
	var members Object
	hidden, err := MapStrings(definition, hide)
	if err == nil {
		err = json.Unmarshal(hidden, &members)
	}
	if err != nil {
		return lock.Item{}, err
	}
	if members["name"].Kind() != '"' {
		return lock.Item{}, errors.New("it has no name")
	}
	// Only one revision has this member, and in these forms it says nothing to the model.
	for _, support := range []string{"forbidden", "optional", "required"} {
		if string(members["execution"]) == `{"taskSupport":"`+support+`"}` {
			delete(members, "execution")
		}
	}
	var item lock.Item
	err = item.UnmarshalJSON(Raw(members))
	return item, err
}

// Greeting returns a surface without lists, from the result of initialize or server/discover.
// A member of the wrong type counts as empty: PHP writes [] for an empty object.
func Greeting(result jsontext.Value, hide func(string) string) (*lock.Surface, error) {
	result, err := MapStrings(result, hide)
	if err != nil {
		return nil, err
	}
	s := &lock.Surface{Version: lock.SurfaceVersion, Instructions: frame.Text(frame.Get(result, "instructions"))}
	info := Object{}
	for _, place := range ServerInfoPaths {
		for key, value := range frame.Members(frame.Get(result, place...)) {
			info[string(key)] = value
		}
	}
	if delete(info, "version"); len(info) > 0 {
		if s.Server, err = canon.Marshal(info); err != nil {
			return nil, err
		}
	}
	// What a server can do is kept; the options, and the names that come and go with the revision, are not.
	names := map[string]struct{}{}
	for name, options := range frame.Members(frame.Get(result, "capabilities")) {
		if options[0] != 'n' && !slices.Contains([]string{"logging", "tasks", "extensions", "experimental"}, string(name)) {
			names[string(name)] = struct{}{}
		}
	}
	s.Capabilities, err = canon.Marshal(names)
	return s, err
}

// ServerInfoPaths are where a legacy and a modern greeting hold the server's account of itself.
var ServerInfoPaths = [...][]string{{"serverInfo"}, {"_meta", MetaServerInfo}}
