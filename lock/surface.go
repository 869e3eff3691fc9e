package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/text"
)

// SurfaceVersion is the one version of the surface format.
const SurfaceVersion = 1

// A Surface is all that a server tells the model before any call. Its JSON values are the server's
// own, whole, with local paths and secrets replaced by the references that a [Template] uses.
type Surface struct {
	Version int `json:"surfaceVersion"`
	// Server is the server's account of itself, less its version.
	Server            jsontext.Value `json:"server,omitzero"`
	Capabilities      jsontext.Value `json:"capabilities,omitzero"`
	Instructions      string         `json:"instructions,omitzero"`
	Tools             []Item         `json:"tools"`
	Prompts           []Item         `json:"prompts,omitempty"`
	ResourceTemplates []Item         `json:"resourceTemplates,omitempty"`
}

// An Item is a tool, a prompt or a resource template.
type Item struct {
	Name string
	// JSON is the whole definition, in canonical form.
	JSON jsontext.Value
}

// UnmarshalJSON takes a definition as a server lists it.
func (i *Item) UnmarshalJSON(data []byte) error {
	var named struct {
		Name string `json:"name"`
	}
	err := json.Unmarshal(data, &named)
	if err == nil {
		i.Name = named.Name
		i.JSON, err = canon.JSON(data)
	}
	return err
}

// MarshalJSON returns the definition.
func (i Item) MarshalJSON() ([]byte, error) { return i.JSON, nil }

// ParseSurface reads a surface file. A fault in it is a [finding.InputError].
func ParseSurface(file string, data []byte) (*Surface, error) {
	data = text.Decode(data)
	s := &Surface{}
	if err := json.Unmarshal(data, s); err != nil {
		span := finding.Span{File: file}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			span, err = finding.NewSource(file, data).Span(int(syntax.ByteOffset), int(syntax.ByteOffset)+1), syntax.Err
		}
		return nil, finding.BadInput(span, fmt.Sprintf("not a surface: %v", err), "restore the file from git, or run 'mcpgate lock'")
	}
	if s.Version != SurfaceVersion {
		return nil, finding.BadInput(finding.Span{File: file}, fmt.Sprintf("unknown surfaceVersion %d", s.Version), "use a newer mcpgate")
	}
	return s, nil
}

// Marshal returns the surface as a file: sorted, indented and with hidden characters escaped,
// so that any change is a readable diff.
func (s Surface) Marshal() ([]byte, error) {
	s.Version = SurfaceVersion
	for _, items := range []*[]Item{&s.Tools, &s.Prompts, &s.ResourceTemplates} {
		*items = slices.SortedFunc(slices.Values(*items), func(a, b Item) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), bytes.Compare(a.JSON, b.JSON))
		})
	}
	for _, value := range []*jsontext.Value{&s.Server, &s.Capabilities} {
		if *value == nil {
			continue
		}
		var err error
		if *value, err = canon.JSON(*value); err != nil {
			return nil, err
		}
	}
	data, err := json.Marshal(s, jsontext.WithIndent("  "))
	return append(text.EscapeJSON(data), '\n'), err
}
