package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/relay"
	"github.com/mcpgate/mcpgate/lock"
)

// Relay readies the server that has the pin, if this user may start it, and returns how to relay it.
// The caller adds the streams.
func (p *Project) Relay(ctx context.Context, name, pin string) (relay.Config, error) {
	stack, err := p.Load()
	if err != nil {
		return relay.Config{}, err
	}
	pinned, err := stack.Find(name, pin)
	if err != nil {
		return relay.Config{}, err
	}
	if pinned == nil {
		return relay.Config{}, fmt.Errorf("server %q was not started: the client's entry has another pin than the lock gives\n"+
			"hint: read the changes to %s and its lock, run 'mcpgate up', and restart the client", name, p.Manifest)
	}
	reviewed, err := p.admit(ctx, pinned)
	if err != nil {
		return relay.Config{}, err
	}
	surface, err := pinned.ParseSurface(reviewed)
	if err != nil {
		return relay.Config{}, err
	}
	ready, err := launch.Prepare(ctx, p.launchRequest(pinned))
	if err != nil {
		return relay.Config{}, err
	}
	return relay.Config{
		Name: name, Root: p.Root, Start: p.start, Target: ready.Target, Placeholders: ready.Placeholders,
		Surface: surface, SurfacePath: pinned.SurfacePath, Waivers: stack.Manifest.Waivers,
	}, nil
}

// admit returns the file of the server's reviewed surface, or why this user may not start it.
func (p *Project) admit(ctx context.Context, pinned *lock.Pinned) ([]byte, error) {
	if err := launch.Permit(ctx, p.Root, p.Manifest, pinned); err != nil {
		return nil, err
	}
	data, err := pinned.ReadSurface(p.Files())
	if err != nil {
		return nil, cmp.Or(p.checkCheckedOut(ctx), err)
	}
	return data, nil
}

func (p *Project) launchRequest(pinned *lock.Pinned) launch.Request {
	return launch.Request{Root: p.Root, Start: p.start, Files: p.Files(), Pinned: pinned, Progress: p.Progress}
}

// Runs reports whether the entry calls 'mcpgate run' for this stack.
func (p *Project) Runs(e *clients.Entry) bool {
	_, _, guarded := e.Guards()
	return guarded && slices.Equal(e.Args[4:], p.entryOptions().RunArgs)
}
