// Package surfacediff says how two surfaces differ, item by item and value by value.
package surfacediff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/worddiff"
	"github.com/mcpgate/mcpgate/lock"
)

// A Kind says which of the two surfaces has something.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
)

// An Aspect is what a value is for.
type Aspect string

// The aspects. A description or a title is prose wherever it stands.
const (
	Prose      Aspect = "prose"
	Parameter  Aspect = "parameter"
	Annotation Aspect = "annotation"
	Other      Aspect = "other"
)

// A Change is one item, or one part that is not a list, that differs. All its text is the server's, and raw.
type Change struct {
	// Part is the surface's member: "tools", "prompts", "resourceTemplates", "instructions", "server" or "capabilities".
	Part string `json:"part"`
	// Name is the item's, in a list.
	Name   string  `json:"name,omitzero"`
	Kind   Kind    `json:"kind"`
	Fields []Field `json:"fields"`
}

// Title names what changed: `tool "read"`, or "instructions".
func (c Change) Title() string {
	for _, list := range mcp.Lists {
		if list.Key() == c.Part {
			return list.String() + " " + strconv.Quote(c.Name)
		}
	}
	return c.Part
}

// A Field is one value that differs. One that only one side has is given whole.
type Field struct {
	// Path leads to the value from its item, as in "inputSchema.properties.path.description".
	// The name of a prompt's argument stands for its index.
	Path   string `json:"path"`
	Aspect Aspect `json:"aspect"`
	Kind   Kind   `json:"kind"`
	// Parameter names the tool's parameter or the prompt's argument that the value is, or is in.
	Parameter string `json:"parameter,omitzero"`
	// Old and New are the text of prose, and canonical JSON otherwise.
	Old string `json:"old,omitzero"`
	New string `json:"new,omitzero"`
}

// Words returns the word diff of the field.
func (f Field) Words() worddiff.Diff { return worddiff.Compare(f.Old, f.New) }

// Compare returns the changes in the order of a surface file. A nil surface is an empty one.
func Compare(before, after *lock.Surface) []Change {
	before, after = cmp.Or(before, &lock.Surface{}), cmp.Or(after, &lock.Surface{})
	var changes []Change
	add := func(part, name string, a, b []byte, path ...string) {
		if a, b = canonical(a), canonical(b); !bytes.Equal(a, b) {
			changes = append(changes, Change{part, name, kindOf(a, b), fields(path, a, b)})
		}
	}
	add("server", "", before.Server, after.Server)
	add("capabilities", "", before.Capabilities, after.Capabilities)
	add("instructions", "", quoted(before.Instructions), quoted(after.Instructions), "instructions")
	for _, list := range mcp.Lists {
		a, b := byName(*list.In(before)), byName(*list.In(after))
		for _, name := range keys(a, b) {
			add(list.Key(), name, a[name], b[name])
		}
	}
	return changes
}

func quoted(s string) []byte {
	if s == "" {
		return nil
	}
	return mcp.Raw(s)
}

func canonical(value []byte) []byte {
	if c, err := canon.JSON(value); err == nil {
		return c
	}
	return value
}

// byName returns each name's definition or, where a server has listed a name twice, an array of them.
func byName(items []lock.Item) map[string][]byte {
	all := map[string][][]byte{}
	for _, item := range items {
		all[item.Name] = append(all[item.Name], item.JSON)
	}
	named := map[string][]byte{}
	for name, definitions := range all {
		slices.SortFunc(definitions, bytes.Compare)
		if named[name] = definitions[0]; len(definitions) > 1 {
			named[name] = slices.Concat([]byte("["), bytes.Join(definitions, []byte(",")), []byte("]"))
		}
	}
	return named
}

func keys(a, b map[string][]byte) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func kindOf(a, b []byte) Kind {
	switch {
	case a == nil:
		return Added
	case b == nil:
		return Removed
	}
	return Changed
}
