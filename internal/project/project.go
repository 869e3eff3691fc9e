// Package project holds the workflows that front ends call: init, lock, up, verify and the rest.
// One that writes works out every change first, and then applies them together.
package project

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// A Project is a folder with a manifest, or one that is about to have one.
type Project struct {
	// Root is absolute.
	Root string
	// Manifest is the manifest's name in Root.
	Manifest string
	// Progress takes one line of progress or advice, which may hold foreign text.
	// It may be called from several goroutines.
	Progress func(format string, args ...any)
	// Global is set for the stack that [Personal] returns.
	Global bool

	// start is where a personal server starts, and program the path by which its entries name mcpgate.
	start, program string
	// agent is set by [Project.ForAgent].
	agent *agent
}

// Files returns the project's work tree.
func (p *Project) Files() workspace.Dir { return workspace.Dir(p.Root) }

// Load reads the manifest and the lock from the work tree.
func (p *Project) Load() (lock.Stack, error) {
	stack, err := lock.Load(p.Files(), p.Manifest)
	if errors.Is(err, fs.ErrNotExist) && p.Global {
		return stack, errNoPersonalStack
	} else if errors.Is(err, fs.ErrNotExist) {
		return stack, p.errAbsent()
	}
	return stack, err
}

func (p *Project) errAbsent() error {
	return fmt.Errorf("no %s in %s\nhint: run 'mcpgate init', or name the project's folder with -C", p.Manifest, p.Root)
}
