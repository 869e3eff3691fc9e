package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/provenance"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// LockOptions are the settings of [Project.Lock].
type LockOptions struct {
	// Update names the servers to resolve afresh, and UpdateAll stands for every one.
	Update    []string
	UpdateAll bool
	// Offline opens no socket. A server that needs a registry then fails.
	Offline bool
	DryRun  bool

	// fixes holds, by server, the versions that 'audit --fix' wants.
	fixes map[string]*fix
	// only, if set, names the servers to lock. The others keep their entries, as does one that fails.
	only []string
	// keepSurfaces leaves a local command's as it is, like any other server's.
	keepSurfaces bool
	// beforeStart may refuse a server before it is started, or give the job values for its variables.
	beforeStart func(*lockJob, *trust.Subject) error
}

// An Action is what locking did with a server's entry.
type Action string

// The actions.
const (
	Kept    Action = "kept"
	Added   Action = "added"
	Updated Action = "updated"
	Removed Action = "removed"
	Failed  Action = "failed"
)

// An Outcome is the result of locking one server.
type Outcome struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Version is that of the listing, package or image, and Previous the one that it replaces.
	Version  string `json:"version,omitzero"`
	Previous string `json:"previous,omitzero"`
	// Warnings may have several lines, and foreign text.
	Warnings []string `json:"warnings"`
	// OAuth says that the server asked for a sign-in.
	OAuth bool `json:"oauth,omitzero"`
	// Err is why the server failed. Reason says it in one line that is fit to commit.
	Err    error  `json:"-"`
	Reason string `json:"error,omitzero"`
}

// A LockResult is a new lock. A server that failed is in neither the lock nor its changes.
type LockResult struct {
	Lock    *lock.File
	Changes []safefile.Change
	// Servers are sorted by name, and leave out the unmanaged ones that were never locked.
	Servers []Outcome
}

// Err returns every server's failure, or nil.
func (r *LockResult) Err() error {
	var errs []error
	for _, o := range r.Servers {
		if o.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", o.Name, o.Err))
		}
	}
	return errors.Join(errs...)
}

// Lock brings the lock and the files under .mcpm in line with the manifest.
// If a server fails, nothing is written, and [LockResult.Err] says why.
func (p *Project) Lock(ctx context.Context, opts LockOptions) (*LockResult, error) {
	unlock, err := p.exclusive(opts.DryRun)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	result, err := p.planLock(ctx, p.Files(), stack, opts)
	if err != nil || result.Err() != nil || opts.DryRun {
		return result, err
	}
	return result, p.apply(result.Changes)
}

// pruneFolders removes those of the dependency locks that the changes removed.
func (p *Project) pruneFolders(changes []safefile.Change) {
	for _, c := range changes {
		if c.Data == nil && strings.HasPrefix(c.Path, lock.DepsDir) {
			_ = os.Remove(filepath.Join(p.Root, path.Dir(c.Path))) // only an empty folder goes
		}
	}
}

// A locker is what the servers of one run share.
type locker struct {
	*Project
	LockOptions
	files      lock.Files
	manifest   *lock.Manifest
	npmrc      []byte
	registry   *registry.Client
	provenance *provenance.Checker
	now        time.Time
	informants informants
	// processes bounds the package managers and servers that run at once. Requests are not bounded.
	processes chan struct{}
}

func (p *Project) newLocker(ctx context.Context, files lock.Files, m *lock.Manifest, opts LockOptions) (*locker, error) {
	npmrc, err := files.ReadFile(".npmrc")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &locker{
		Project: p, LockOptions: opts, files: files, manifest: m, npmrc: npmrc, registry: registry.New(npmrc),
		informants: newInformants(ctx, p.Root, opts.Offline), now: time.Now(), processes: make(chan struct{}, max(4, runtime.NumCPU())),
	}
	l.provenance = provenance.New(ctx, l.registry)
	return l, nil
}

// planLock works out the lock for a manifest, which need not be saved. It writes nothing in the project.
func (p *Project) planLock(ctx context.Context, files lock.Files, stack lock.Stack, opts LockOptions) (*LockResult, error) {
	for _, name := range opts.Update {
		if _, err := stack.Manifest.Server(name); err != nil {
			return nil, err
		}
	}
	// Its entries cannot stand in a lock of ours, and to make them anew would start servers that nobody named.
	upgrade := stack.Lock != nil && stack.Lock.Version != lock.FileVersion && len(stack.Lock.Servers) > 0
	if upgrade && opts.only != nil && slices.ContainsFunc(stack.Lock.Names(), func(name string) bool { return !slices.Contains(opts.only, name) }) {
		return nil, fmt.Errorf("%s is mcpm's\nhint: run 'mcpgate up' once, which upgrades it at the same versions", lock.PathFor(p.Manifest))
	}
	l, err := p.newLocker(ctx, files, stack.Manifest, opts)
	if err != nil {
		return nil, err
	}
	var jobs []*lockJob
	var running sync.WaitGroup
	for _, name := range stack.Manifest.Names() {
		if server := stack.Manifest.Servers[name]; server.Unmanaged == "" && (opts.only == nil || slices.Contains(opts.only, name)) {
			job := &lockJob{locker: l, Outcome: Outcome{Name: name}, server: server, old: stack.Entry(name)}
			jobs = append(jobs, job)
			running.Go(func() { job.run(ctx) })
		}
	}
	running.Wait()

	result := &LockResult{Lock: &lock.File{Version: lock.FileVersion, Servers: map[string]*lock.Entry{}}}
	others := p.otherStacksFiles()
	for _, job := range jobs {
		if err := job.checkSharing(others); err != nil && job.Err == nil {
			job.Action, job.Err, job.Reason = Failed, err, portable(err)
		}
		if job.Err == nil {
			result.Lock.Servers[job.Name] = &job.entry
			result.Changes = append(result.Changes, job.changes...)
		}
		result.Servers = append(result.Servers, job.Outcome)
	}
	if stack.Lock != nil {
		for name, entry := range stack.Lock.Servers {
			server := stack.Manifest.Servers[name]
			dropped := (server == nil || server.Unmanaged != "") && (opts.only == nil || slices.Contains(opts.only, name))
			if !dropped && opts.only != nil && result.Lock.Servers[name] == nil {
				result.Lock.Servers[name] = entry
			} else if dropped {
				result.Servers = append(result.Servers, Outcome{Name: name, Action: Removed, Previous: shownVersion(entry)})
			}
		}
	}
	if err := result.Err(); err != nil && upgrade && opts.only != nil {
		return nil, fmt.Errorf("nothing was written, because the lock is mcpm's and not every server could be locked anew\n%w", err)
	}
	slices.SortFunc(result.Servers, func(a, b Outcome) int { return strings.Compare(a.Name, b.Name) })

	// A lock that says the same stays as a checkout or a formatter left it.
	if stack.Lock == nil || stack.Lock.Version != lock.FileVersion || !sameEntries(stack.Lock.Servers, result.Lock.Servers) {
		data, err := result.Lock.Marshal()
		if err != nil {
			return nil, err
		}
		result.Changes = append(result.Changes, safefile.Change{Path: lock.PathFor(p.Manifest), Data: data})
	}
	result.Changes = slices.Concat(p.unignore(ctx, files, result.Changes), result.Changes, p.staleFiles(result.Lock, others))
	return result, nil
}

// slot waits for a turn to run a process.
func (l *locker) slot() (release func()) {
	l.processes <- struct{}{}
	return func() { <-l.processes }
}
