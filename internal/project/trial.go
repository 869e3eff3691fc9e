package project

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/lock"
)

// trialTime is Claude Code's limit for a server's start. One that takes longer does not work.
const trialTime = 30 * time.Second

// A Trial is how far 'run' gets with one form of a server.
type Trial struct {
	Pinned *lock.Pinned
	// Refused is why 'run' would not try. Err is why it would fail.
	Refused, Err error
	// Ready says that all was there to start it, so that Err is the server's own.
	Ready bool
	// Live is nil unless the server was started and answered. Locked is what it should be, if that was captured.
	Locked, Live *lock.Surface
}

// Try takes each form of the named servers as far as 'run' would, and starts those that start picks.
// It installs nothing. The trials are in the order of the names.
func (p *Project) Try(ctx context.Context, stack lock.Stack, names []string, start func(*lock.Pinned) bool) []*Trial {
	var trials []*Trial
	var running errgroup.Group
	running.SetLimit(liveAtOnce)
	for _, name := range names {
		for _, pinned := range startedForms(stack, name) {
			t := &Trial{Pinned: pinned}
			trials = append(trials, t)
			running.Go(func() error {
				var reviewed []byte
				if reviewed, t.Refused = p.admit(ctx, pinned); t.Refused == nil {
					t.Err = p.try(ctx, t, reviewed, start(pinned))
				}
				return nil
			})
		}
	}
	_ = running.Wait()
	return trials
}

func (p *Project) try(ctx context.Context, t *Trial, reviewed []byte, start bool) error {
	request := p.launchRequest(t.Pinned)
	request.Offline = true
	ready, err := launch.Prepare(ctx, request)
	if err != nil || !start {
		return err
	}
	if t.Locked, err = t.Pinned.ParseSurface(reviewed); err != nil {
		return err
	}
	// Without this an engine would pull the image.
	if err := launch.Install(ctx, request); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	t.Ready = true
	t.Live, err = mcp.Capture(ctx, ready.Target, ready.Placeholders)
	return err
}
