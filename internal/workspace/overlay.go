package workspace

import (
	"slices"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// An Overlay is a project's files as they will be once the changes are applied.
type Overlay struct {
	Base    lock.Files
	Changes []safefile.Change
}

// ReadFile returns the named file as its last change leaves it.
func (o Overlay) ReadFile(name string) ([]byte, error) {
	for _, c := range slices.Backward(o.Changes) {
		if c.Path != name {
			continue
		}
		if c.Data == nil {
			return nil, absent(name)
		}
		return c.Data, nil
	}
	return o.Base.ReadFile(name)
}
