package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrFrozen means that 'up' needs a new lock, and was told to make none.
var ErrFrozen = errors.New("the lock is frozen")

// UpOptions are the choices of [Project.Up].
type UpOptions struct {
	// Profile leaves out the servers that are in other profiles only.
	Profile string
	// Frozen makes a missing or stale lock an error, where it would be made anew.
	Frozen bool
	// NoGuard writes entries that work without mcpgate.
	NoGuard bool
	// Strict, if set, is asked whether to remove the entries that the manifest does not declare.
	Strict func(undeclared []clients.Difference) bool
	// RequireValues fails a server that needs a variable which is not set now.
	RequireValues bool
	// CheckShadowing warns of tool names that two servers share. With RequireValues, that fails.
	CheckShadowing  bool
	DryRun, Offline bool

	// blocked holds, by name, why the policy rules a server out.
	blocked map[string]error
	// committed is the stack at HEAD, if there is one.
	committed *lock.Stack
	// only, if set, names the servers to act on. pick, if set, chooses the entries in its place.
	only []string
	pick func(clients.Configs, []clients.Difference) []clients.Difference
}

// An UpResult says what [Project.Up] did or, in a dry run, would do.
type UpResult struct {
	// Stale says why the lock had to be made anew, if it had.
	Stale string `json:"stale,omitzero"`
	// Entries are as they were found. The mendable ones have been mended.
	Entries  []clients.Difference `json:"entries"`
	Servers  []Activation         `json:"servers"`
	Warnings []string             `json:"warnings"`
	Changes  []safefile.Change    `json:"-"`

	shadowed bool
}

// Failed reports whether a server will not start, or an entry could not be written.
func (r *UpResult) Failed() bool {
	return r.shadowed || slices.ContainsFunc(r.Servers, func(a Activation) bool { return a.State == Broken || a.State == Blocked }) ||
		slices.ContainsFunc(r.Entries, func(d clients.Difference) bool { return d.Kind == clients.Inexpressible })
}

// Up makes every client's config agree with the lock, accepts the pins for this user, and installs
// the servers. It locks first if the lock is missing or stale.
func (p *Project) Up(ctx context.Context, opts UpOptions) (*UpResult, error) {
	unlock, err := p.exclusive(opts.DryRun)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	if err := checkProfile(stack.Manifest, opts.Profile); err != nil {
		return nil, err
	}
	files := workspace.Overlay{Base: p.Files()}
	stale := staleness(stack, files)
	var lockWarnings []string
	switch {
	case stale == "":
	case opts.Frozen || stack.Manifest.Policy.Frozen:
		return nil, fmt.Errorf("%w, and %s\nhint: run 'mcpgate lock', and review what it changes", ErrFrozen, stale)
	case !opts.DryRun: // locking starts servers, and a dry run is how one looks at a stranger's branch
		p.Progress("locking first: %s", stale)
		locked, err := p.planLock(ctx, files, stack, LockOptions{Offline: opts.Offline})
		if err == nil {
			err = locked.Err()
		}
		if err != nil {
			return nil, err
		}
		stack.Lock, files.Changes = locked.Lock, locked.Changes
		for _, o := range locked.Servers {
			for _, warning := range o.Warnings {
				lockWarnings = append(lockWarnings, o.Name+": "+warning)
			}
		}
	}
	if err := requireAllProvenance(stack, opts.Profile); err != nil {
		return nil, err
	}
	screened, err := p.screen(ctx, stack, files, opts)
	if err != nil {
		return nil, err
	}
	opts.blocked, opts.committed = screened.blocked, p.committed(ctx)
	result, err := p.planUp(stack, files, opts)
	if err != nil {
		return nil, err
	}
	result.Warnings, result.shadowed = slices.Concat(lockWarnings, result.Warnings, screened.warnings), screened.shadowed && opts.RequireValues
	if result.Stale = stale; !opts.DryRun {
		if err := p.apply(slices.Concat(files.Changes, result.Changes)); err != nil {
			return nil, err
		}
	}
	result.Servers, err = p.activate(ctx, stack, opts)
	return result, err
}

func checkProfile(m *lock.Manifest, profile string) error {
	var known []string
	for _, name := range m.Names() {
		known = append(known, m.Servers[name].Profiles...)
	}
	if profile == "" || known == nil || slices.Contains(known, profile) {
		return nil
	}
	return fmt.Errorf("no server lists the profile %q\nhint: did you mean %q?", profile, text.Nearest(profile, known))
}

// staleness says, if so, why the lock and its files do not cover the manifest.
func staleness(stack lock.Stack, files lock.Files) string {
	if stack.Lock == nil {
		return "there is no " + lock.PathFor(stack.Manifest.Doc.File())
	}
	if why := uncovered(stack); why != "" {
		return why
	}
	for _, name := range stack.Lock.Names() {
		if server := stack.Manifest.Servers[name]; server == nil || server.Unmanaged != "" {
			return fmt.Sprintf("server %q is locked but no longer declared", name)
		}
		for _, file := range stack.Entry(name).Files(name) {
			if _, err := lock.ReadLocked(files, file.Path, file.Digest); err != nil {
				return text.FirstLine(err.Error())
			}
		}
	}
	return ""
}

// uncovered says, of the first such server, why the lock does not have it as it is declared.
func uncovered(stack lock.Stack) string {
	for _, name := range stack.Manifest.Names() {
		if _, err := stack.Pinned(name, ""); err != nil && !errors.Is(err, lock.ErrUnmanaged) {
			return text.FirstLine(err.Error())
		}
	}
	return ""
}

// compare is the comparison of the clients' configs with a stack, as this project's commands see it.
func (p *Project) compare(configs clients.Configs, stack lock.Stack, opts UpOptions) []clients.Difference {
	want := p.entryOptions()
	want.Profile, want.NoGuard = opts.Profile, opts.NoGuard
	return configs.Compare(stack, want)
}

// planUp works out the changes to the clients' configs, and writes nothing.
func (p *Project) planUp(stack lock.Stack, files lock.Files, opts UpOptions) (*UpResult, error) {
	configs, err := p.configs(files)
	if err != nil {
		return nil, err
	}
	warnings, err := unconfined(stack, opts.NoGuard)
	if err != nil {
		return nil, err
	}
	result := &UpResult{Entries: p.compare(configs, stack, opts), Warnings: append(warnings, upWarnings(configs, stack.Manifest)...)}
	if opts.pick != nil {
		result.Entries = opts.pick(configs, result.Entries)
	} else if opts.only != nil {
		result.Entries = slices.DeleteFunc(result.Entries, func(d clients.Difference) bool { return !slices.Contains(opts.only, d.Server) })
	}
	result.Entries = slices.DeleteFunc(result.Entries, func(d clients.Difference) bool {
		return opts.blocked[d.Server] != nil && d.Kind != clients.Stale && d.Kind != clients.Disabled
	})
	if p.agent != nil {
		if err := p.vetForAgent(stack, result.Entries, opts); err != nil {
			return nil, err
		}
	}
	var undeclared []clients.Difference
	ours := p.renderedFrom(configs, opts.committed)
	for i, d := range result.Entries {
		switch {
		case d.Kind == clients.Undeclared && (ours[d.Entry] || p.wrote(d.Entry)):
			result.Entries[i].Kind = clients.Stale
		case d.Kind == clients.Undeclared:
			undeclared = append(undeclared, d)
		}
	}
	if undeclared != nil && opts.Strict != nil && opts.Strict(undeclared) {
		for i, d := range result.Entries {
			if d.Kind == clients.Undeclared {
				result.Entries[i].Kind = clients.Stale
			}
		}
	}
	// Nobody reviews a user's configs, so what else they hold is no cause for a warning.
	result.Entries = slices.DeleteFunc(result.Entries, func(d clients.Difference) bool { return p.Global && d.Kind == clients.Undeclared })
	result.Warnings = append(result.Warnings, clients.ReadCommandLists(p.Root).Warnings(result.Entries)...)
	if result.Changes, err = configs.Changes(result.Entries); err != nil {
		return nil, err
	}
	if !opts.NoGuard && slices.ContainsFunc(result.Entries, func(d clients.Difference) bool {
		return d.Mendable() && d.Pinned != nil && stack.Manifest.Servers[d.Server].Guarded()
	}) {
		if err := p.checkStartable(result, opts.DryRun); err != nil {
			return nil, err
		}
	}
	return result, p.checkLinks(result.Changes)
}

// checkLinks refuses to write two clients' dialects into what is one file.
func (p *Project) checkLinks(changes []safefile.Change) error {
	first := map[string]safefile.Change{}
	for _, c := range changes {
		target := safefile.Resolve(filepath.Join(p.Root, c.Path))
		if other, linked := first[target]; linked && !bytes.Equal(other.Data, c.Data) {
			return fmt.Errorf("%s and %s are one file, and their clients need different entries\n"+
				"hint: replace the link with a copy; 'mcpgate up' then keeps them in step", other.Path, c.Path)
		}
		first[target] = c
	}
	return nil
}

func upWarnings(configs clients.Configs, m *lock.Manifest) []string {
	var warnings []string
	for _, config := range configs {
		if err := config.Unloadable(); err != nil {
			warnings = append(warnings, text.FirstLine(err.Error()))
		}
	}
	if len(m.Servers) > 0 && m.Clients == nil && configs.Present() == nil {
		warnings = append(warnings, "no client has a config here, so none was written; list yours in the manifest, as in 'clients: [claude-code]'")
	}
	return warnings
}
