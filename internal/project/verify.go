package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// VerifyOptions say what [Project.Verify] checks.
type VerifyOptions struct {
	// Suite is the checks to run. Zero means [gate.Verify].
	Suite gate.Suite
	// Offline leaves out the checks that ask a registry, and keeps git from its remote.
	Offline bool
	// Staged checks the index, and not the work tree.
	Staged bool
	// Base names the commit that the project is a change to.
	Base string
	// LedgerBase names a base for the ledger alone. It need not exist, as HEAD does not at first.
	LedgerBase string
	// Approved says that a reviewer has accepted the change.
	Approved bool
	// Inventory also lists the servers and sums up the whole ledger, for a page.
	Inventory bool
}

// Verify runs the gate. Whatever stops it is in the outcome, as a check that could not run,
// so that every format can show it.
func (p *Project) Verify(ctx context.Context, opts VerifyOptions) *report.Project {
	out := &report.Project{Manifest: p.Manifest}
	if err := p.verify(ctx, opts, out); err != nil {
		out.Result = gate.Stopped(err)
	}
	return out
}

func (p *Project) verify(ctx context.Context, opts VerifyOptions, out *report.Project) error {
	in := gate.Input{Suite: cmp.Or(opts.Suite, gate.Verify), Now: time.Now(), Approved: opts.Approved, Offline: opts.Offline}
	g, err := workspace.OpenGit(ctx, p.Root)
	if err == nil {
		defer g.Close()
	}
	switch {
	case p.Global:
		err = p.loadPersonal(opts, &in)
	case err == nil:
		g.Repo.Online, out.Prefix = !opts.Offline, g.Prefix
		err = p.loadSides(ctx, g, opts, &in)
	case errors.Is(err, git.ErrNoRepo) && !opts.Staged && opts.Base == "":
		in.Head, err = gate.Load(p.Files(), p.Manifest)
	}
	if err != nil {
		return err
	}
	if !p.isIn(in.Head) && !p.isIn(in.Base) && !p.isIn(in.LedgerBase) {
		if opts.Staged {
			return fmt.Errorf("%s is not staged\nhint: 'git add' the project's files, or leave out --staged", p.Manifest)
		}
		return p.errAbsent()
	}
	if err := p.gather(ctx, &in); err != nil {
		return err
	}
	var scoring sync.WaitGroup
	scoring.Go(func() { out.Audited = audited(in) })
	out.Result = *gate.Run(in)
	scoring.Wait()
	p.adviseOn(out.Findings)
	out.Servers, out.MCPM = len(in.Head.Manifest.Servers), gate.Summarise(in)
	if !in.Head.Declared() && in.Head.Lock != nil {
		out.Servers = len(in.Head.Lock.Servers)
	}
	out.Excerpts = report.Excerpts(in.Head.Files, &out.Result)
	if err := addChange(in, opts, out); err != nil {
		out.NotRun = append(out.NotRun, gate.NotRun{Check: "report", Err: err})
	}
	return nil
}

// loadSides fills in the head and the bases.
func (p *Project) loadSides(ctx context.Context, g *workspace.Git, opts VerifyOptions, in *gate.Input) error {
	snapshot := g.WorkTree
	if opts.Staged {
		snapshot = g.Index
	}
	files, err := snapshot(ctx)
	if err != nil {
		return err
	}
	if in.Head, err = gate.Load(files, p.Manifest); err != nil {
		return err
	}
	in.History = func(names ...string) iter.Seq2[workspace.Snapshot, error] { return g.History(ctx, names...) }
	in.Committed = sync.OnceValues(func() (workspace.Snapshot, error) { return g.Commit(ctx, "HEAD") })
	in.Ignored = func(name string) git.Ignorer { return g.Repo.Ignored(ctx, g.Prefix, name)[name] }
	in.Tracked = func() (workspace.Snapshot, error) {
		if opts.Staged {
			return files, nil
		}
		return g.Index(ctx)
	}
	base := func(name string) (*gate.Side, error) {
		files, err := g.Commit(ctx, name)
		if err != nil {
			return nil, err
		}
		return gate.LoadBase(files, p.Manifest)
	}
	switch {
	case opts.Base != "":
		in.Base, err = base(opts.Base)
	case opts.LedgerBase != "":
		in.LedgerBase, err = base(opts.LedgerBase)
		if errors.Is(err, git.ErrSHA256) {
			p.Progress("warning: the ledger is not compared with %s, since the repository has SHA-256 objects", opts.LedgerBase)
			return nil
		} else if errors.Is(err, git.ErrNoCommit) {
			return nil
		}
	}
	return err
}

// isIn reports whether the side has anything of the project. Passing with nothing to check would be a lie.
func (p *Project) isIn(side *gate.Side) bool {
	if side == nil {
		return false
	}
	if side.Declared() || side.Lock != nil {
		return true
	}
	_, err := side.Files.ReadFile(lock.PolicyName)
	return p.Manifest == lock.ManifestName && !errors.Is(err, fs.ErrNotExist)
}
