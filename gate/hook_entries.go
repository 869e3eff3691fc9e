package gate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/git"
)

func init() {
	register(Check{Name: "agent hooks", In: Verify, Rules: []*finding.Rule{finding.HookChanged, finding.HookRemoved}, Run: hookEntries})
}

// hookEntries goes by the project's record of hooked clients, so one that never had hooks passes.
func hookEntries(p *Pass) error {
	hosts, err := clients.HookedHosts(p.Head.Files)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		leftOut := p.leftOut(host.File)
		if leftOut == git.ByProject {
			if err := reportUncommitted(p, host); err != nil {
				return err
			}
			continue
		}
		faults, err := host.HookFaults(p.Head.Files, clients.HookStyle{Required: p.Head.Manifest.Policy.RequireHook})
		if err != nil {
			return err
		}
		for _, fault := range faults {
			f := finding.HookChanged.At(fault.Span, "%s", fault.Cause).About("", host.ID)
			if f = f.Fixf("%s", cmp.Or(fault.Edit, f.Fix)); leftOut == git.ByUser {
				f = forceAdd(f, host.File)
			}
			p.Report(f)
		}
	}
	if p.Base == nil {
		return nil
	}
	// A record that the base has broken must not stop the change that mends it.
	before, err := clients.HookedHosts(p.Base.Files)
	if errors.Is(err, finding.ErrNotChecked) {
		return err
	}
	for _, host := range before {
		if !slices.ContainsFunc(hosts, func(h clients.HookHost) bool { return h.ID == host.ID }) {
			p.Report(finding.HookRemoved.At(finding.Span{File: clients.HookRecord}, "the hooks for %s are no longer installed", host.ID).About("", host.ID))
		}
	}
	return nil
}

// reportUncommitted keeps a change from taking a hook away by having its file ignored.
func reportUncommitted(p *Pass, host clients.HookHost) error {
	if p.Base == nil {
		return nil
	}
	had, err := p.Base.has(host.File)
	if had {
		p.Report(finding.HookRemoved.At(finding.Span{File: clients.HookRecord}, "the hooks for %s are no longer committed", host.ID).About("", host.ID))
	}
	return err
}
