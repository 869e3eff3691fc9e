package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// EditOptions are the choices of every command that edits the manifest.
type EditOptions struct {
	DryRun, Offline bool
	// Approve, if set, is shown an edit that would change a file, in a dry run too. It says whether to write it.
	Approve func(*Edit) bool
	// Waits says that Approve may wait for a person.
	Waits bool
	// Ask, if set, asks for a variable that a server needs before it can be started. "" leaves it unset.
	Ask func(server, variable string, secret bool) (string, error)
}

// An Edit is a change to some servers in the manifest, the lock and the clients' configs.
// The other servers are not locked, started, accepted or written.
type Edit struct {
	// Names are the servers that it is about.
	Names []string
	// Stack is as the edit leaves it.
	Stack lock.Stack
	// Locked has an outcome for each server that was locked.
	Locked []Outcome
	// Change is what that means for agents.
	Change *change.Report
	// Up has the entries that were mended and, once the edit is applied, the servers' readiness.
	Up *UpResult
	// Files are those that change.
	Files    []string
	Warnings []string
	Applied  bool
}

// Clients returns, sorted, the clients whose entries change.
func (e *Edit) Clients() []string {
	var ids []string
	for _, d := range e.Up.Entries {
		if d.Mendable() {
			ids = append(ids, d.Client)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// An editor carries one edit through: the manifest is changed in memory, its servers are locked, and
// then everything is written together. It keeps other writing commands waiting until it is closed.
type editor struct {
	*Project
	EditOptions
	Edit
	close func()
	// old is the manifest's file, or nil, and before the stack that it gives.
	old    []byte
	before lock.Stack
	// clientConfigs are as they were at the start.
	clientConfigs clients.Configs
	locked        []safefile.Change

	// pick chooses the entries to mend. If it is nil, those of the named servers are.
	pick func(clients.Configs, []clients.Difference) []clients.Difference
	// starts says that the servers are to be accepted and installed.
	starts bool
	// switchOnly says that the edit changes nothing about them but whether they run, which needs no report.
	switchOnly bool
	// lastStep is done once the edit is approved, before any file is written.
	lastStep func(files lock.Files) error
}

func (p *Project) edit(opts EditOptions) (*editor, error) {
	// The first personal server is started in the stack's folder before any file is written there.
	if p.Global {
		if err := os.MkdirAll(p.Root, 0o700); err != nil {
			return nil, err
		}
	}
	unlock, err := p.exclusive(opts.DryRun)
	if err != nil {
		return nil, err
	}
	e := &editor{Project: p, EditOptions: opts, close: unlock}
	if err := e.load(); err != nil {
		unlock()
		return nil, err
	}
	return e, nil
}

func (e *editor) load() (err error) {
	e.before, e.Stack = lock.Stack{Manifest: newManifest()}, lock.Stack{Manifest: newManifest()}
	if e.old, err = e.Project.Files().ReadFile(e.Manifest); err == nil {
		if e.before, err = e.Load(); err == nil {
			e.Stack.Lock = e.before.Lock
			e.Stack.Manifest, err = lock.ParseManifest(e.Manifest, bytes.Replace(e.old, []byte(starterExample), nil, 1))
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil {
		e.clientConfigs, err = e.configs(e.Project.Files())
	}
	return err
}

// manifestFile returns the manifest as it is to be saved, once its own reader has accepted it.
func (e *editor) manifestFile() ([]byte, error) {
	m := e.Stack.Manifest
	if m.Same(e.before.Manifest) {
		return e.old, nil
	}
	data, err := fileOf(m)
	if err != nil {
		return nil, err
	}
	if _, err := lock.ParseManifest(e.Manifest, data); err != nil {
		return nil, fmt.Errorf("nothing was written, because the manifest would not be valid: %w", err)
	}
	return data, nil
}

// fileOf returns a manifest in the layout of its file or, if it has none, as a new one.
func fileOf(m *lock.Manifest) ([]byte, error) {
	if m.Doc != nil {
		return m.Rewrite()
	}
	data, err := m.Marshal()
	return append([]byte(manifestHeader), data...), err
}

// lock locks the named servers. One that fails keeps the entry that it had.
func (e *editor) lock(ctx context.Context, opts LockOptions) (*LockResult, error) {
	opts.Offline, opts.only = e.Offline, e.Names
	result, err := e.planLock(ctx, e.Project.Files(), e.Stack, opts)
	if err != nil {
		return nil, err
	}
	e.Stack.Lock, e.Locked, e.locked = result.Lock, result.Servers, result.Changes
	return result, ctx.Err()
}

// askMissing adds to the job's values those that its server lacks, but for the known ones, and returns what stays unset.
func (e *editor) askMissing(j *lockJob, known []string) (unset []string, err error) {
	pinned := j.manifest.Pin(j.Name, "", &j.entry)
	missing, err := launch.Missing(launch.Request{Root: e.Root, Pinned: pinned, Given: j.given})
	for _, variable := range slices.DeleteFunc(missing, func(v string) bool { return slices.Contains(known, v) }) {
		value := ""
		if env, declared := pinned.Inputs.Env[variable]; e.Ask != nil {
			if value, err = e.Ask(j.Name, variable, !declared || env.Secret || detect.CredentialName(variable)); err != nil {
				return nil, err
			}
		}
		if value == "" {
			unset = append(unset, variable)
			e.warnf("%s needs %s: run 'mcpgate secrets set %s %[2]s', and then 'mcpgate update %[3]s' to record its tools", j.Name, variable, text.ShellWord(j.Name))
		} else {
			j.given[variable] = value
		}
	}
	return unset, err
}

// finish works out the entries, asks, and writes.
func (e *editor) finish(ctx context.Context) (*Edit, error) {
	files := workspace.Overlay{Base: e.Project.Files()}
	data, err := e.manifestFile()
	if err != nil {
		return nil, err
	} else if data != nil {
		// The manifest goes first: after a kill, 'mcpgate up' can finish from it.
		files.Changes = append([]safefile.Change{{Path: e.Manifest, Data: data}}, e.locked...)
	}
	up := UpOptions{DryRun: e.DryRun, Offline: e.Offline, only: e.Names, pick: e.pick}
	changes, err := e.plan(files, up)
	if err != nil {
		return nil, err
	}
	if e.Edit.Change, err = e.describe(files); err != nil {
		return nil, err
	}
	if len(e.Edit.Files) == 0 && e.lastStep == nil || e.Approve != nil && !e.Approve(&e.Edit) || e.DryRun {
		return &e.Edit, nil
	}
	if e.lastStep != nil {
		if err := e.lastStep(files); err != nil {
			return nil, err
		}
	}
	// A question or an install can take long, while an editor or a running client saves its file.
	if now, _ := e.Project.Files().ReadFile(e.Manifest); !bytes.Equal(now, e.old) {
		return nil, fmt.Errorf("%s changed meanwhile, so nothing was written\nhint: run the command again", e.Manifest)
	}
	if e.Waits || e.lastStep != nil {
		changes, err = e.plan(files, up)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = e.apply(changes)
	}
	if err != nil {
		return nil, err
	}
	if e.Applied = true; e.starts {
		e.Edit.Up.Servers, err = e.activate(ctx, e.Stack, up)
	}
	e.Warnings = append(e.Warnings, leftUnlocked(e.Stack)...)
	return &e.Edit, err
}

// leftUnlocked warns if a command that acts on some servers leaves another without a lock.
func leftUnlocked(stack lock.Stack) []string {
	if why := uncovered(stack); why != "" {
		return []string{why + "; run 'mcpgate up'"}
	}
	return nil
}

// plan returns every change that the edit makes to a file.
func (e *editor) plan(files workspace.Overlay, opts UpOptions) (changes []safefile.Change, err error) {
	if e.Edit.Up, err = e.planUp(e.Stack, files, opts); err != nil {
		return nil, err
	}
	changes, err = safefile.Pending(e.Root, slices.Concat(files.Changes, e.Edit.Up.Changes))
	e.Edit.Files = nil
	for _, c := range changes {
		e.Edit.Files = append(e.Edit.Files, c.Path)
	}
	return changes, err
}

// A draft is the work tree with an edit's files in it.
type draft struct {
	workspace.Snapshot
	files lock.Files
}

func (d draft) ReadFile(name string) ([]byte, error) { return d.files.ReadFile(name) }

func (e *editor) describe(files lock.Files) (*change.Report, error) {
	if !e.starts || e.switchOnly {
		return &change.Report{}, nil
	}
	tree := e.Project.Files()
	return change.Servers("the last lock", &gate.Side{Files: tree, Stack: e.before}, &gate.Side{Files: draft{tree, files}, Stack: e.Stack}, e.Names)
}

// clientsOf returns the clients that get the manifest's servers.
func (e *editor) clientsOf(m *lock.Manifest) []string {
	if m.Clients != nil {
		return m.Clients
	}
	return e.clientConfigs.Present()
}

func (e *editor) warnf(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
}
