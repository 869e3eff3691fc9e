package project

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// UpdateOptions are the choices of [Project.UpdateServers].
type UpdateOptions struct {
	EditOptions
	// Names are the servers to update. With none, all are but the local commands.
	Names []string
	// Latest also raises the manifest's versions, where they rule the latest out.
	Latest bool
}

// UpdateServers locks servers afresh and writes their entries. One that fails stays as it was, and its outcome says why.
func (p *Project) UpdateServers(ctx context.Context, opts UpdateOptions) (*Edit, error) {
	e, err := p.edit(opts.EditOptions)
	if err != nil {
		return nil, err
	}
	defer e.close()
	m := e.Stack.Manifest
	e.Names = []string{}
	for _, typed := range opts.Names {
		name, err := p.findServer(m, nil, p.ServerName(typed))
		if err == nil && m.Servers[name].Unmanaged != "" {
			_, err = e.Stack.Pinned(name, "")
		}
		if err != nil {
			return nil, err
		}
		e.Names = append(e.Names, name)
	}
	// Naming a server also accepts other bytes or another signer for the release that is locked.
	locking := LockOptions{Update: slices.Clone(e.Names), UpdateAll: opts.Names == nil}
	for _, name := range m.Names() {
		if s := m.Servers[name]; locking.UpdateAll && s.Unmanaged == "" && s.Kind() != lock.Command {
			e.Names = append(e.Names, name)
		}
	}
	if err := e.raiseVersions(ctx, opts.Latest); err != nil {
		return nil, err
	}
	// Without a variable that a new release needs, there would be no surface to show.
	var asking sync.Mutex
	values := map[string]map[string]string{}
	locking.beforeStart = func(j *lockJob, _ *trust.Subject) error {
		asking.Lock()
		defer asking.Unlock()
		j.given = map[string]string{}
		_, err := e.askMissing(j, variablesOf(e.before, j.Name))
		if len(j.given) > 0 {
			values[j.Name], e.lastStep = j.given, func(lock.Files) error { return p.storeValues(e.Stack, values) }
		}
		return err
	}
	if len(e.Names) > 0 {
		if _, err := e.lock(ctx, locking); err != nil {
			return nil, err
		}
	}
	e.Names, e.starts = []string{}, true
	for _, o := range e.Locked {
		if o.Action == Failed {
			delete(values, o.Name)
			m.Servers[o.Name].Version = e.before.Manifest.Servers[o.Name].Version
		} else if o.Action != Kept && o.Action != Removed {
			e.Names = append(e.Names, o.Name)
		}
	}
	return e.finish(ctx)
}

// raiseVersions moves the manifest's versions to the latest release that is old enough. Unless
// raise is set, it only says which servers they hold back.
func (e *editor) raiseVersions(ctx context.Context, raise bool) error {
	m := e.Stack.Manifest
	open := lock.Stack{Lock: e.Stack.Lock, Manifest: &lock.Manifest{Policy: m.Policy, Waivers: m.Waivers, Servers: map[string]*lock.Server{}}}
	for _, name := range e.Names {
		if _, tag, _ := m.Servers[name].Versions(); tag == "" && m.Servers[name].Kind() != lock.OCI {
			open.Manifest.Servers[name] = new(*m.Servers[name])
			open.Manifest.Servers[name].Version = lock.Latest
		}
	}
	standings, err := e.standings(ctx, open, open.Manifest.Names())
	for _, s := range standings {
		server := m.Servers[s.Name]
		switch allowed, _, fault := server.Versions(); {
		case fault != nil || s.Wanted == "" || s.Change == "none" || s.Wanted == s.Installed || allowed.Has(s.Wanted):
		case !raise:
			e.warnf("%s %s is out, and the manifest asks for %q; --latest moves that too", s.Name, s.Wanted, server.Version)
		case allowed.Exact || versionChange(s.Wanted, "0.0.0") == "unknown":
			server.Version = s.Wanted
		case server.Kind() == lock.PyPI:
			server.Version = ">=" + s.Wanted
		case strings.HasPrefix(server.Version, "~"):
			server.Version = "~" + s.Wanted
		default:
			server.Version = "^" + s.Wanted
		}
	}
	return err
}
