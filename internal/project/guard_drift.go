package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/surfacediff"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoDrift matches the error for a server, a tool or a hash of which no relay has seen a change.
var ErrNoDrift = errors.New("no such change has been seen")

// A Drift is one change that a relay saw in a server.
type Drift struct {
	surfacediff.Change
	// Surface is the committed file that it differs from, or "" for a first-use pin.
	Surface  string        `json:"surface,omitzero"`
	Withheld bool          `json:"withheld"`
	SeenAt   guard.Instant `json:"seenAt"`
	// Hash is that of all that was seen, as canonical JSON.
	Hash string `json:"hash"`
	// Findings are the detector's, in what was seen. Once that is committed, the relay serves it unscanned.
	Findings []detect.Finding `json:"findings"`

	key  guard.Key
	seen guard.Drift
}

// Drifts returns the changes seen in a server: those of the named items and with the hash, if either is given.
func (p *Project) Drifts(server string, items []string, hash string) ([]Drift, error) {
	stack, err := p.stackIfAny()
	if err != nil {
		return nil, err
	}
	records, err := recordsOf(server)
	if err != nil {
		return nil, err
	}
	// Another program that goes by a locked server's name has no part in this project.
	locked, known := committed(stack, server), stack.Entry(server) != nil
	var all []Drift
	for _, record := range records {
		if locked && record.Project == "" {
			continue
		}
		approved, drifts, err := p.drifts(stack, record)
		if err != nil {
			return nil, err
		}
		known, all = known || approved != nil, append(all, drifts...)
	}
	if !known {
		return nil, fmt.Errorf("%w: no relay has run a server named %q here\nhint: for a locked server, run this in its project; 'mcpgate guard status' lists the changes", ErrNoDrift, server)
	}
	all = slices.DeleteFunc(all, func(d Drift) bool {
		return items != nil && !slices.ContainsFunc(items, d.is) || hash != "" && hash != d.Hash && hash != guard.MCPMHash(d.seen.Seen)
	})
	const hint = "hint: without --tool and --new-hash, this command shows all that was seen"
	for _, item := range items {
		if hash == "" && !slices.ContainsFunc(all, func(d Drift) bool { return d.is(item) }) {
			return nil, fmt.Errorf("%w: none in %q\n%s", ErrNoDrift, item, hint)
		}
	}
	if hash != "" && len(all) == 0 {
		return nil, fmt.Errorf("%w: none with that hash\n%s", ErrNoDrift, hint)
	}
	for i := range all {
		alone := &lock.Surface{}
		if err := all[i].seen.Apply(alone); err != nil {
			return nil, err
		}
		data, err := alone.Marshal()
		if err != nil {
			return nil, err
		}
		all[i].Findings = detect.Surface(data)
	}
	return all, nil
}

func (d Drift) is(item string) bool { return d.Name == item || d.Name == "" && d.Part == item }

func recordsOf(server string) ([]*guard.Record, error) {
	records, err := guard.Records()
	return slices.DeleteFunc(records, func(r *guard.Record) bool { return r.Name != server }), err
}

func committed(stack lock.Stack, server string) bool {
	entry := stack.Entry(server)
	return entry != nil && entry.Surface != ""
}

// lockedSurface reads one of a server's surfaces, or returns nil if the lock has no such file.
func (p *Project) lockedSurface(stack lock.Stack, server, path string) (*lock.Surface, error) {
	if entry := stack.Entry(server); entry != nil {
		for _, file := range entry.Files(server) {
			if file.Path == path {
				return (&lock.Pinned{Surface: file.Digest, SurfacePath: path}).LoadSurface(p.Files())
			}
		}
	}
	return nil, nil
}

// drifts returns what is approved of a record's server, and what of the record still differs from that.
// Nothing is approved if the record is another project's.
func (p *Project) drifts(stack lock.Stack, record *guard.Record) (approved *lock.Surface, drifts []Drift, err error) {
	if approved = record.Pinned; record.Project != "" && safefile.Resolve(record.Project) == safefile.Resolve(p.Root) {
		approved, err = p.lockedSurface(stack, record.Name, record.SurfacePath)
	}
	if approved == nil || err != nil {
		return nil, nil, err
	}
	after := *approved
	for _, list := range mcp.Lists {
		*list.In(&after) = slices.Clone(*list.In(approved))
	}
	seen := map[[2]string]guard.Drift{}
	for _, d := range record.Drift {
		seen[[2]string{d.Part, d.Name}] = d
		if err := d.Apply(&after); err != nil {
			return nil, nil, err
		}
	}
	for _, change := range surfacediff.Compare(approved, &after) {
		d := seen[[2]string{change.Part, change.Name}]
		canonical, err := canon.JSON(d.Seen)
		if err != nil {
			return nil, nil, err
		}
		drifts = append(drifts, Drift{
			Change: change, Surface: record.SurfacePath, Withheld: d.Withheld, SeenAt: d.At, Hash: canon.Digest(canonical), key: record.Key, seen: d,
		})
	}
	return approved, drifts, nil
}

// AcceptDrift approves exactly these changes of a server, whatever it has said since, and returns
// the files of the project that it wrote.
func (p *Project) AcceptDrift(ctx context.Context, server string, drifts []Drift) (written []string, err error) {
	byRecord := map[guard.Key][]guard.Drift{}
	bySurface := map[string][]guard.Drift{}
	for _, d := range drifts {
		if byRecord[d.key] = append(byRecord[d.key], d.seen); d.Surface != "" {
			bySurface[d.Surface] = append(bySurface[d.Surface], d.seen)
		}
	}
	if len(bySurface) > 0 {
		if written, err = p.commitDrift(ctx, server, bySurface); err != nil {
			return nil, err
		}
	}
	for key, accepted := range byRecord {
		var errApply error
		err := guard.Update(key, func(record *guard.Record) {
			for _, d := range accepted {
				if record.Forget(d.Part, d.Name); record.Pinned != nil {
					errApply = errors.Join(errApply, d.Apply(record.Pinned))
				}
			}
		})
		if err := errors.Join(err, errApply); err != nil {
			return written, err
		}
	}
	return written, nil
}

// commitDrift writes the surfaces, the lock, the clients' pins and this user's acceptance together.
func (p *Project) commitDrift(ctx context.Context, server string, bySurface map[string][]guard.Drift) (written []string, err error) {
	unlock, err := p.exclusive(false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	if _, err := stack.Pinned(server, ""); err != nil {
		return nil, err
	}
	// A pin covers the command too, and accepting words must not accept a stranger's command.
	for _, pinned := range startedForms(stack, server) {
		if err := launch.Permit(ctx, p.Root, p.Manifest, pinned); err != nil {
			return nil, err
		}
	}
	changes, err := p.planSurfaces(stack, server, bySurface)
	if err != nil {
		return nil, err
	}
	configs, err := p.configs(p.Files())
	if err != nil {
		return nil, err
	}
	repinned, err := configs.Changes(slices.DeleteFunc(p.compare(configs, stack, UpOptions{}), func(d clients.Difference) bool {
		if d.Server != server || d.Kind != clients.Edited {
			return true
		}
		_, _, guarded := d.Entry.Guards()
		return !guarded
	}))
	if err != nil {
		return nil, err
	}
	changes = append(changes, repinned...)
	for _, c := range changes {
		written = append(written, c.Path)
	}
	for _, pinned := range startedForms(stack, server) {
		acceptance, err := launch.Acceptance(p.Root, pinned)
		if err != nil {
			return nil, err
		}
		changes = append(changes, acceptance)
	}
	return written, p.apply(changes)
}

// planSurfaces returns the new surfaces and lock, and puts their digests in the stack.
func (p *Project) planSurfaces(stack lock.Stack, server string, bySurface map[string][]guard.Drift) (changes []safefile.Change, err error) {
	entry := stack.Entry(server)
	for _, file := range entry.Files(server) {
		if bySurface[file.Path] == nil {
			continue
		}
		surface, err := p.lockedSurface(stack, server, file.Path)
		if err != nil {
			return nil, err
		}
		for _, d := range bySurface[file.Path] {
			if err := d.Apply(surface); err != nil {
				return nil, err
			}
		}
		data, err := surface.Marshal()
		if err != nil {
			return nil, err
		}
		changes = append(changes, safefile.Change{Path: file.Path, Data: data})
		capture := lock.Capture{Surface: lock.FileDigest(file.Path, data)}
		if file.Path == lock.SurfacePath(server, "") {
			entry.Capture = capture
		}
		for client := range entry.Overrides {
			if file.Path == lock.SurfacePath(server, client) {
				entry.Overrides[client] = capture
			}
		}
	}
	data, err := stack.Lock.Marshal()
	return append(changes, safefile.Change{Path: lock.PathFor(p.Manifest), Data: data}), err
}
