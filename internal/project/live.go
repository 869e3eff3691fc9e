package project

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/lock"
)

const liveAtOnce = 8

// sight starts or dials each server, in every form that has a surface of its own. A server that is
// disabled, stale or has no surface is left out: other checks report the last two.
func (p *Project) sight(ctx context.Context, side *gate.Side) []*gate.Sighting {
	var all []*gate.Sighting
	var running errgroup.Group
	running.SetLimit(liveAtOnce)
	for _, name := range side.Manifest.Names() {
		seen := map[string]bool{}
		for _, pinned := range startedForms(side.Stack, name) {
			if pinned.Surface == "" || seen[pinned.SurfacePath] {
				continue
			}
			s := &gate.Sighting{Server: name, File: pinned.SurfacePath}
			all, seen[pinned.SurfacePath] = append(all, s), true
			running.Go(func() error {
				if s.Locked, s.Err = pinned.LoadSurface(side.Files); s.Err == nil {
					s.Live, s.Err = p.captureLive(ctx, side.Files, pinned)
				}
				return nil
			})
		}
	}
	_ = running.Wait()
	return all
}

func (p *Project) captureLive(ctx context.Context, files lock.Files, pinned *lock.Pinned) (*lock.Surface, error) {
	request := launch.Request{Root: p.Root, Files: files, Pinned: pinned, Confine: launch.Forced, Progress: p.Progress}
	ready, err := launch.Prepare(ctx, request)
	if err == nil && pinned.Artifact.RegistryType == lock.OCI {
		err = launch.Install(ctx, request) // or the pull would count against the time to answer
	}
	if err != nil {
		return nil, err
	}
	return mcp.Capture(ctx, ready.Target, ready.Placeholders)
}
