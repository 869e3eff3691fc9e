package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// ledgerNotice says what a user gives away by committing with the hooks on.
const ledgerNotice = "Your next commits will add signed receipts under receipts/. They publish each call's time, tool, decision and rules, " +
	"with salted digests of input and output: no command, path or content. 'policy: {ledger: false}' in " + lock.ManifestName + " switches them off."

// HooksOptions are those of installing or removing hooks.
type HooksOptions struct {
	// Clients, if set, replace the manifest's. Those that have hooks already keep them.
	Clients []string
	DryRun  bool
}

// A HooksResult is what installing or removing the hooks changes.
type HooksResult struct {
	// Clients are the ids of those that have hooks.
	Clients []string
	// Changes with an absolute path are this user's own, and are not to be committed.
	Changes []safefile.Change
	// GitHook is the path of git's hook, if that changes.
	GitHook string
	// Advice is for the user to read: what gets published, and what is left for them to do.
	Advice []string
}

// InstallHooks gives the agents' hooks to the project and to this user, and installs the git hook.
func (p *Project) InstallHooks(ctx context.Context, opts HooksOptions) (*HooksResult, error) {
	result, err := p.changeHooks(opts, func() (*HooksResult, error) {
		manifest, err := p.manifestOrEmpty()
		if err != nil {
			return nil, err
		}
		return p.planHooks(manifest, p.Files(), opts.Clients)
	})
	if err == nil {
		p.installGitHook(ctx, result, opts.DryRun)
	}
	return result, err
}

// UninstallHooks takes out all that [Project.InstallHooks] put in, but for what another of this
// user's projects needs. The ledger stays.
func (p *Project) UninstallHooks(ctx context.Context, opts HooksOptions) (*HooksResult, error) {
	result, err := p.changeHooks(opts, p.planUnhook)
	if err == nil {
		err = p.uninstallGitHook(ctx, result, opts.DryRun)
	}
	if err != nil || opts.DryRun {
		return result, err
	}
	for _, c := range result.Changes {
		for dir := path.Dir(c.Path); c.Data == nil && filepath.IsLocal(dir) && dir != "."; dir = path.Dir(dir) {
			_ = os.Remove(filepath.Join(p.Root, dir)) // only an empty folder goes
		}
	}
	return result, nil
}

// HooksInstalled reports whether this clone and this user have the hooks that the project has
// committed. It is true of a project that has none.
func (p *Project) HooksInstalled(ctx context.Context) bool {
	hosts, err := clients.HookedHosts(p.Files())
	if err != nil || len(hosts) == 0 {
		return err == nil
	}
	changes, _, err := p.planUserHooks(hosts)
	if err == nil {
		changes, err = safefile.Pending(p.Root, changes)
	}
	result := &HooksResult{}
	p.installGitHook(ctx, result, true)
	return err == nil && len(changes) == 0 && result.GitHook == ""
}

func (p *Project) changeHooks(opts HooksOptions, plan func() (*HooksResult, error)) (*HooksResult, error) {
	if !opts.DryRun {
		unlock, err := p.exclusive(false)
		if err != nil {
			return nil, err
		}
		defer unlock()
		unlockUser, err := p.exclusiveForUser()
		if err != nil {
			return nil, err
		}
		defer unlockUser()
	}
	result, err := plan()
	if err != nil {
		return nil, err
	}
	if result.Changes, err = safefile.Pending(p.Root, result.Changes); err != nil || opts.DryRun {
		return result, err
	}
	return result, p.apply(result.Changes)
}

func (p *Project) manifestOrEmpty() (*lock.Manifest, error) {
	manifest, err := lock.LoadManifest(p.Files(), p.Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return &lock.Manifest{}, nil
	}
	return manifest, err
}

// planHooks works out the agents' hook entries and the ledger's attributes, and writes nothing. files
// may hold changes that are planned already, since Gemini CLI keeps its servers and its hooks in one file.
func (p *Project) planHooks(manifest *lock.Manifest, files lock.Files, only []string) (*HooksResult, error) {
	hosts, err := p.hookHosts(manifest, files, only)
	if err != nil {
		return nil, err
	}
	result := &HooksResult{}
	if manifest.Policy.Records() {
		attributes, err := ledger.Attributes(files)
		if err != nil {
			return nil, err
		}
		result.Changes, result.Advice = []safefile.Change{attributes}, []string{ledgerNotice}
	}
	style := clients.HookStyle{Required: manifest.Policy.RequireHook}
	for _, host := range hosts {
		data, err := orNone(files.ReadFile(host.File))
		if err == nil {
			data, err = host.AddHooks(host.File, data, style)
		}
		if err != nil {
			return nil, err
		}
		result.Clients, result.Changes = append(result.Clients, host.ID), append(result.Changes, safefile.Change{Path: host.File, Data: data})
		faults, err := host.HookFaults(workspace.Overlay{Base: files, Changes: result.Changes}, style)
		if err != nil {
			return nil, err
		}
		for _, fault := range faults {
			result.Advice = append(result.Advice, fmt.Sprintf("%s: %s; %s.", fault.Span, fault.Cause, fault.Edit))
		}
		for _, span := range clients.ProtectMCPHooks(host.File, data) {
			result.Advice = append(result.Advice, fmt.Sprintf("%s: protect-mcp's hook still runs beside mcpgate's; remove it.", span))
		}
		if host.Todo != "" {
			result.Advice = append(result.Advice, host.Todo+".")
		}
	}
	if len(hosts) == 0 {
		result.Advice = append(result.Advice, "None of the manifest's clients runs hooks, so only calls through the relay are checked.")
		return result, nil
	}
	own, advice, err := p.planUserHooks(hosts)
	result.Changes = slices.Concat(result.Changes, []safefile.Change{{Path: clients.HookRecord, Data: clients.MarshalHookRecord(hosts)}}, own)
	result.Advice = append(result.Advice, advice...)
	return result, err
}

// hookHosts returns the clients that have hooks already, with those named or else the manifest's.
// Where neither names any, it takes those that the project or the user has, and failing that Claude Code.
func (p *Project) hookHosts(manifest *lock.Manifest, files lock.Files, named []string) ([]clients.HookHost, error) {
	hooked, err := clients.HookedHosts(files)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, host := range clients.HookHosts() {
		known = append(known, host.ID)
	}
	ids := named
	if ids == nil {
		ids = manifest.Clients
	}
	for _, id := range ids {
		if host, ok := clients.HookHostOf(id); ok {
			hooked = append(hooked, host)
		} else if named != nil {
			return nil, fmt.Errorf("%q is not a client that runs hooks\nhint: choose from %s", id, strings.Join(known, ", "))
		}
	}
	guess := ids == nil && len(hooked) == 0
	home, _ := os.UserHomeDir()
	hosts := slices.DeleteFunc(clients.HookHosts(), func(host clients.HookHost) bool {
		inUse := guess && (host.UsedIn(p.Root) || host.UsedBy(home))
		return !inUse && !slices.ContainsFunc(hooked, func(h clients.HookHost) bool { return h.ID == host.ID })
	})
	if guess && len(hosts) == 0 {
		return clients.HookHosts()[:1], nil
	}
	return hosts, nil
}

func (p *Project) planUnhook() (*HooksResult, error) {
	unmark, err := p.planUnmark()
	if err != nil {
		return nil, err
	}
	at, err := p.userPlaces()
	if err != nil {
		return nil, err
	}
	result := &HooksResult{Changes: unmark}
	for _, host := range clients.HookHosts() {
		if host.UserFile(at.home, at.top) == filepath.Join(p.Root, host.File) {
			continue // in the home folder it is the user's file, which other projects may need
		}
		data, err := orNone(p.Files().ReadFile(host.File))
		if err == nil {
			data, err = host.RemoveHooks(host.File, data)
		}
		if err != nil {
			return nil, err
		}
		result.Changes = append(result.Changes, safefile.Change{Path: host.File, Data: data})
	}
	own, advice, err := p.planUserUnhook()
	result.Changes, result.Advice = slices.Concat(result.Changes, []safefile.Change{{Path: clients.HookRecord}}, own), advice
	return result, err
}

// orNone makes an absent file nil data.
func orNone(data []byte, err error) ([]byte, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
