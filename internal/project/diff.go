package project

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoLock means that a command which reads the lock found none.
var ErrNoLock = errors.New("the project has no lock\nhint: run 'mcpgate lock'")

// A DiffRow says how one server stands in the clients that agree about it. Its JSON is mcpm's.
type DiffRow struct {
	Name string `json:"name"`
	// Status is match, mismatch, missing or extra.
	Status  string   `json:"status"`
	Detail  string   `json:"detail"`
	Clients []string `json:"clients"`
}

// Diff compares the manifest, the lock and the clients' configs.
func (p *Project) Diff() ([]DiffRow, error) {
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	if stack.Lock == nil {
		return nil, ErrNoLock
	}
	configs, err := p.configs(p.Files())
	if err != nil {
		return nil, err
	}
	type verdict struct{ name, status, detail string }
	byVerdict := map[verdict][]string{}
	seen := map[string]bool{}
	for _, d := range p.compare(configs, stack, UpOptions{}) {
		v := verdict{name: cmp.Or(d.Server, d.Name)}
		v.status, v.detail = explain(d, stack)
		byVerdict[v], seen[v.name] = append(byVerdict[v], d.Client), true
	}
	for _, name := range stack.Manifest.Names() {
		if _, err := stack.Pinned(name, ""); !seen[name] && err != nil && !errors.Is(err, lock.ErrUnmanaged) {
			byVerdict[verdict{name, "mismatch", text.FirstLine(err.Error())}] = nil
		} else if !seen[name] {
			byVerdict[verdict{name, "match", "meant for no client that is set up"}] = nil
		}
	}
	for _, name := range stack.Lock.Names() {
		if stack.Manifest.Servers[name] == nil {
			byVerdict[verdict{name, "extra", "locked, but not in the manifest"}] = nil
		}
	}
	var rows []DiffRow
	for v, ids := range byVerdict {
		rows = append(rows, DiffRow{v.name, v.status, v.detail, slices.Compact(slices.Sorted(slices.Values(ids)))})
	}
	slices.SortFunc(rows, func(a, b DiffRow) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail)) })
	return rows, nil
}

func explain(d clients.Difference, stack lock.Stack) (status, detail string) {
	switch d.Kind {
	case clients.Match:
		return "match", cmp.Or(d.Pinned.Artifact.PackageVersion, string(d.Pinned.Artifact.RegistryType))
	case clients.Unmanaged:
		return "match", "unmanaged: " + stack.Manifest.Servers[d.Server].Unmanaged
	case clients.Missing:
		return "missing", "has no entry"
	case clients.Undeclared:
		return "extra", "not in the manifest"
	case clients.Stale:
		return "extra", "no longer meant for this client"
	case clients.Disabled:
		return "extra", "disabled, but would be started"
	case clients.Direct:
		return "mismatch", "the locked version, but without the guard"
	case clients.Edited:
		return "mismatch", fmt.Sprintf("%q is not what the lock gives", d.Field)
	}
	return "mismatch", text.FirstLine(d.Reason)
}
