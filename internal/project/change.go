package project

import (
	"context"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

// Change describes the work tree as a change to the commit opts.Base. It runs no check.
func (p *Project) Change(ctx context.Context, opts VerifyOptions) (*report.Project, error) {
	g, err := workspace.OpenGit(ctx, p.Root)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	g.Repo.Online = !opts.Offline
	var in gate.Input
	if err := p.loadSides(ctx, g, opts, &in); err != nil {
		return nil, err
	}
	if !p.isIn(in.Head) && !p.isIn(in.Base) {
		return nil, p.errAbsent()
	}
	out := &report.Project{Manifest: p.Manifest, Prefix: g.Prefix}
	return out, addChange(in, opts, out)
}

// addChange adds the change, if there is a base, and the inventory, if it is asked for.
func addChange(in gate.Input, opts VerifyOptions, out *report.Project) (err error) {
	if in.Base != nil {
		if out.Change, err = change.Compare(opts.Base, in.Base, in.Head); err != nil {
			return err
		}
	}
	if !opts.Inventory {
		return nil
	}
	tree, err := ledger.ReadTree(in.Head.Files)
	if err != nil {
		return err
	}
	activity, err := tree.Activity(tree.Sorted())
	if err == nil {
		out.Inventory = &report.Inventory{Stack: in.Head.Stack, Ledger: activity}
	}
	return err
}
