package project

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// A target is an edit of one server that exists, in some clients or in all.
type target struct {
	*editor
	name string
	// server is nil for entries that the manifest does not declare.
	server *lock.Server
	// ids is nil for all clients.
	ids []string
}

func (p *Project) target(typed, client string, opts EditOptions) (*target, error) {
	if err := checkClient(client); err != nil {
		return nil, err
	}
	e, err := p.edit(opts)
	if err != nil {
		return nil, err
	}
	t := &target{editor: e}
	if t.name, err = p.findServer(e.Stack.Manifest, e.clientConfigs, p.ServerName(typed)); err != nil {
		e.close()
		return nil, err
	}
	t.server, e.Names = e.Stack.Manifest.Servers[t.name], []string{t.name}
	if client == "" {
		return t, nil
	}
	// A client goes on starting an entry that is kept for another which reads the same file.
	t.ids = e.clientConfigs.Sharing(client)
	listed := e.clientsOf(e.Stack.Manifest)
	if len(t.entries(e.clientConfigs)) == 0 && (t.server == nil || !t.server.Serves(client) || !slices.Contains(listed, client)) {
		e.close()
		return nil, fmt.Errorf("%s has %w %q\nhint: 'mcpgate list' shows what each client has", client, ErrNoServer, t.name)
	}
	if sharing := slices.DeleteFunc(slices.Clone(t.ids), func(id string) bool { return !slices.Contains(listed, id) }); len(sharing) > 1 {
		e.warnf("%s read one file, so this holds for both", strings.Join(sharing, " and "))
	}
	return t, nil
}

func (t *target) takes(client string) bool { return t.ids == nil || slices.Contains(t.ids, client) }

// entries returns the server's entries in the chosen clients, whoever wrote them.
func (t *target) entries(configs clients.Configs) []*clients.Entry {
	owners := map[*clients.Entry]string{}
	for _, d := range t.compare(configs, t.before, UpOptions{}) {
		owners[d.Entry] = d.Server
	}
	return slices.DeleteFunc(configs.Entries(), func(e *clients.Entry) bool {
		client, name := e.Config.Clients[0].ID, t.name
		if server := t.before.Manifest.Servers[t.name]; server != nil {
			name = clients.EntryName(t.name, server, client)
		}
		return !t.takes(client) || e.Name != name || owners[e] != "" && owners[e] != t.name
	})
}

// warnOfOtherScopes names the entries by which a client still starts a server of that name.
func (t *target) warnOfOtherScopes() {
	user, _ := clients.ReadEachUser() // what cannot be read starts nothing
	scopes := map[Scope][]*clients.Entry{LocalScope: user.Local(cmp.Or(t.start, t.Root))}
	if !t.Global {
		scopes[UserScope] = user.Entries()
	}
	for _, scope := range []Scope{LocalScope, UserScope} {
		for _, e := range scopes[scope] {
			if id := e.Config.Clients[0].ID; e.Name == t.name && t.takes(id) && !e.Stopped() && e.Ignored == "" {
				t.warnf("%s still starts a server of that name, from its %s scope in %s", id, scope, e.Config.File)
			}
		}
	}
}

// Remove takes a server out of the manifest, the lock and every client, or out of one client.
// It also removes entries that the manifest does not declare. It needs no network and starts nothing.
func (p *Project) Remove(ctx context.Context, name, client string, opts EditOptions) (*Edit, error) {
	t, err := p.target(name, client, opts)
	if err != nil {
		return nil, err
	}
	defer t.close()
	if m := t.Stack.Manifest; t.server != nil {
		left := slices.DeleteFunc(slices.Clone(t.clientsOf(m)), func(id string) bool { return !t.server.Serves(id) || t.takes(id) })
		if t.server.Clients = left; len(left) == 0 {
			delete(m.Servers, t.name)
			m.Waivers = slices.DeleteFunc(m.Waivers, func(w lock.Waiver) bool { return w.Server == t.name })
		}
		// Rewriting a lock of mcpm's would start every other server.
		if len(left) == 0 && t.Stack.Entry(t.name) != nil && t.Stack.Lock.Version == lock.FileVersion {
			if _, err := t.lock(ctx, LockOptions{}); err != nil {
				return nil, err
			}
		}
	}
	t.pick = func(configs clients.Configs, _ []clients.Difference) (removals []clients.Difference) {
		for _, e := range t.entries(configs) {
			removals = append(removals, e.Order(clients.Stale))
		}
		return removals
	}
	t.warnOfOtherScopes()
	if stored, _ := p.Secrets(t.name, ""); len(stored) > 0 && t.Stack.Manifest.Servers[t.name] == nil {
		t.warnf("its stored secrets stay, for other branches; see 'mcpgate secrets list'")
	}
	return t.finish(ctx)
}

// Switch enables or disables a server in every client, or in one. A disabled server stays locked.
// An edit with no files means that it was so already.
func (p *Project) Switch(ctx context.Context, name, client string, on bool, opts EditOptions) (*Edit, error) {
	t, err := p.target(name, client, opts)
	if err != nil {
		return nil, err
	}
	defer t.close()
	managed := t.server != nil && t.server.Unmanaged == ""
	if managed {
		t.setDisabled(!on)
	}
	if t.starts = managed && on; t.starts {
		// It may never have been started, and the policy may have changed since.
		locked, err := t.lock(ctx, LockOptions{keepSurfaces: true})
		if err == nil {
			err = locked.Err()
		}
		if err != nil {
			return nil, err
		}
		t.switchOnly = !slices.ContainsFunc(locked.Servers, func(o Outcome) bool { return o.Action != Kept })
	} else if !on {
		t.warnOfOtherScopes()
	}
	t.pick = func(configs clients.Configs, all []clients.Difference) (picked []clients.Difference) {
		settled := map[*clients.Entry]bool{}
		for _, d := range all {
			if d.Server == t.name && t.takes(d.Client) && (d.Mendable() || d.Kind == clients.Match || on && d.Kind == clients.Inexpressible) {
				picked, settled[d.Entry] = append(picked, d), true
			}
		}
		for _, e := range t.entries(configs) {
			switch {
			case settled[e] || e.Ignored != "":
			case e.Parked && slices.ContainsFunc(picked, func(d clients.Difference) bool { return d.Kind == clients.Missing && d.File == e.Config.File }):
				// The new entry is made from it.
			case on && managed && e.Parked:
				picked = append(picked, e.Order(clients.Stale))
			case on && e.Disabled && !managed && (!e.Parked || e.Config.Find(e.Name) == nil):
				picked = append(picked, e.Order(clients.Resumed))
			case !on && !e.Stopped():
				picked = append(picked, e.Order(clients.Halted))
			}
		}
		return picked
	}
	return t.finish(ctx)
}

// setDisabled writes the flag for the chosen clients, with no override that says nothing.
func (t *target) setDisabled(off bool) {
	s := t.server
	if t.ids == nil {
		if s.Disabled = nil; off {
			s.Disabled = &off
		}
	}
	for _, id := range lock.ClientIDs {
		override, had := s.Overrides[id]
		if !t.takes(id) || !had && !slices.Contains(t.clientsOf(t.Stack.Manifest), id) {
			continue
		}
		if override.Disabled = nil; s.Off() != off {
			override.Disabled = &off
		}
		if delete(s.Overrides, id); !reflect.ValueOf(override).IsZero() {
			if s.Overrides == nil {
				s.Overrides = map[string]lock.Setup{}
			}
			s.Overrides[id] = override
		}
	}
}
