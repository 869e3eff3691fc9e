package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// An InitResult says what [Project.Init] did.
type InitResult struct {
	Manifest *lock.Manifest
	// Locked has an outcome for each server that was tried. One that failed is now unmanaged.
	Locked []Outcome
	Up     *UpResult
	// Hooks is nil if they were left out.
	Hooks *HooksResult
	// Written names the files that changed, but for those of the hooks.
	Written []string
	// Overlooked names those that must be committed, and that git ignores.
	Overlooked []string
}

// WriteStarter writes the manifest of a plan that has no servers, and its empty lock.
func (p *Project) WriteStarter(plan *InitPlan) error {
	if plan.Policy {
		plan.Manifest.Policy.Cedar = ""
	}
	data, err := plan.manifestFile()
	if err != nil {
		return err
	}
	empty, err := new(lock.File).Marshal()
	if err != nil {
		return err
	}
	return safefile.Apply(p.Root, []safefile.Change{{Path: p.Manifest, Data: data}, {Path: lock.PathFor(p.Manifest), Data: empty}})
}

// Init carries out a plan that the user has seen: it locks the servers, and then writes the manifest,
// the lock, the policy, the clients' configs and the hooks together, or none of them.
func (p *Project) Init(ctx context.Context, plan *InitPlan) (*InitResult, error) {
	unlock, err := p.exclusive(false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	seen, err := plan.manifestFile()
	if err != nil {
		return nil, err
	}
	// This comes before locking, which starts the servers, and so before any config loses a secret.
	if err := p.storeValues(lock.Stack{Manifest: plan.Manifest}, plan.Secrets); err != nil {
		return nil, err
	}
	p.followListings(ctx, plan)
	locked, err := p.lockAdopted(ctx, plan)
	if err != nil {
		return nil, err
	}
	// Locking takes a while, and an entry that was edited meanwhile must not be written over.
	if err := p.checkPlanHolds(plan.InitOptions, seen); err != nil {
		return nil, err
	}
	data, err := plan.manifestFile()
	if err != nil {
		return nil, err
	}
	// The manifest goes first: after a kill, 'mcpgate up' can finish from it.
	files := workspace.Overlay{Base: p.Files(), Changes: append([]safefile.Change{{Path: p.Manifest, Data: data}}, locked.Changes...)}
	if plan.Policy {
		starter, err := policy.Template("starter")
		if err != nil {
			return nil, err
		}
		files.Changes = slices.Insert(files.Changes, 0, safefile.Change{Path: lock.PolicyName, Data: starter})
	}
	stack, err := lock.Load(files, p.Manifest)
	if err != nil {
		return nil, err
	}
	result, up := &InitResult{Manifest: stack.Manifest, Locked: locked.Servers}, UpOptions{Offline: plan.Offline, only: plan.only()}
	if result.Up, err = p.planUp(stack, files, up); err != nil {
		return nil, err
	}
	if files.Changes, err = safefile.Pending(p.Root, append(files.Changes, result.Up.Changes...)); err != nil {
		return nil, err
	}
	for _, c := range files.Changes {
		result.Written = append(result.Written, c.Path)
	}
	if !plan.NoHooks {
		unlockUser, err := p.exclusiveForUser()
		if err != nil {
			return nil, err
		}
		defer unlockUser()
		if result.Hooks, err = p.planHooks(stack.Manifest, files, nil); err != nil {
			return nil, fmt.Errorf("%w\nhint: nothing was written; --no-hooks leaves the hooks out", err)
		}
		if result.Hooks.Changes, err = safefile.Pending(p.Root, result.Hooks.Changes); err != nil {
			return nil, err
		}
		files.Changes = append(files.Changes, result.Hooks.Changes...)
	}
	if err := p.apply(files.Changes); err != nil {
		return nil, err
	}
	if result.Overlooked = p.overlooked(ctx, files.Changes); result.Hooks != nil {
		p.installGitHook(ctx, result.Hooks, false)
	}
	result.Up.Warnings = append(result.Up.Warnings, leftUnlocked(stack)...)
	result.Up.Servers, err = p.activate(ctx, stack, up)
	return result, err
}

// lockAdopted locks the plan's servers, and records in its manifest what that finds out.
func (p *Project) lockAdopted(ctx context.Context, plan *InitPlan) (*LockResult, error) {
	opts := LockOptions{Offline: plan.Offline, only: plan.only()}
	if opts.only != nil && plan.lock != nil {
		// An adopted entry may have taken the place of a server of another name.
		opts.only = append(opts.only, slices.DeleteFunc(plan.lock.Names(), func(name string) bool { return plan.Manifest.Servers[name] != nil })...)
	}
	locked, err := p.planLock(ctx, p.Files(), lock.Stack{Manifest: plan.Manifest, Lock: plan.lock}, opts)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	for _, o := range locked.Servers {
		switch _, adopted := plan.Adopted[o.Name]; {
		case o.Err != nil && (!adopted || safefile.DiskFault(o.Err)):
			// One that is not adopted starts mcpgate already, so its entries could not be left to themselves.
			return nil, fmt.Errorf("nothing was written, because %s could not be locked: %w", o.Name, o.Err)
		case o.Err != nil:
			plan.Manifest.Servers[o.Name].Unmanaged = o.Reason
		case o.OAuth && adopted:
			plan.Manifest.Servers[o.Name].Guard = new(false)
		}
	}
	return locked, nil
}

func (p *Project) checkPlanHolds(opts InitOptions, seen []byte) error {
	quiet := *p
	quiet.Progress = func(string, ...any) {}
	again, err := quiet.PlanInit(opts)
	if err != nil {
		return err
	}
	now, err := again.manifestFile()
	if err == nil && !bytes.Equal(now, seen) {
		return errors.New("a config changed after the plan was made, so nothing was written\nhint: run 'mcpgate init' again")
	}
	return err
}
