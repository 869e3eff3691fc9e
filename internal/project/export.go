package project

import (
	"errors"
	"io/fs"

	"github.com/mcpgate/mcpgate/internal/adopt"
	"github.com/mcpgate/mcpgate/lock"
)

// Export returns a manifest of the stack's servers and of every other entry in its clients' configs,
// with each command and argument. A variable stands in for each secret. It starts and writes nothing.
func (p *Project) Export() ([]byte, error) {
	configs, err := p.configs(p.Files())
	if err != nil {
		return nil, err
	}
	stack, err := lock.Load(p.Files(), p.Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		stack.Manifest = newManifest()
	} else if err != nil {
		return nil, err
	}
	at := p.place()
	at.MoveLiterals, at.Whole = true, true
	if _, err := adopt.Into(stack, configs, at); err != nil {
		return nil, err
	}
	return fileOf(stack.Manifest)
}
