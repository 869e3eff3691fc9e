package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// InstallOptions are the choices of [Project.Install].
type InstallOptions struct {
	EditOptions
	// Spec is NAME[@VERSION] in the MCP Registry, npm:…, pypi:…, oci:… or a URL. Without one, Args are a command.
	Spec string
	Args []string
	// Name replaces the name that the server would get. Bin and Transport are the manifest's keys.
	Name, Bin string
	Transport lock.Transport
	// Env holds NAME or NAME=VALUE, and Headers "NAME: VALUE". Secrets in them go to the store.
	Env, Headers []string
	// Clients, if set, are the only clients that get the server.
	Clients []string
	Confine lock.Confine
	// Force replaces a server or an entry of the same name.
	Force bool
	// SkipHealthCheck installs a server that does not start.
	SkipHealthCheck bool

	// MinTrust is in points, and MinReleaseAge in hours. The manifest's policy holds as well.
	MinTrust, MinReleaseAge int
	// AllowFresh lifts MinReleaseAge, and waives the policy's for this release.
	AllowFresh bool
	// ListedOnly takes nothing but a package or an image that the MCP Registry lists.
	ListedOnly bool

	// OfferConfine, if set, asks whether to confine a server that could be, and is not.
	OfferConfine func(name string) bool
}

// An Installation is the result of [Project.Install], as mcpm gives it.
type Installation struct {
	Installed bool        `json:"installed"`
	Name      string      `json:"name"`
	Version   string      `json:"version"`
	Clients   []string    `json:"clients"`
	Trust     *TrustScore `json:"trustScore"`
}

// A TrustScore is a score as mcpm's install and update give it.
type TrustScore struct {
	Score       int    `json:"score"`
	MaxPossible int    `json:"maxPossible"`
	Level       string `json:"level"`
}

// TrustOf returns the score that an entry, which may be nil, was locked with.
func TrustOf(entry *lock.Entry) *TrustScore {
	if entry == nil || entry.Trust == nil {
		return nil
	}
	return &TrustScore{entry.Trust.Score, entry.Trust.MaxPossible, entry.Trust.Level}
}

// Installation sums up an edit that [Project.Install] returned.
func (e *Edit) Installation() Installation {
	entry := e.Stack.Entry(e.Names[0])
	return Installation{e.Applied, e.Names[0], cmp.Or(entry.Version, entry.PackageVersion), e.Clients(), TrustOf(entry)}
}

// An installer is an edit that adds one server.
type installer struct {
	*editor
	opts   InstallOptions
	name   string
	server *lock.Server
	// values are the variables to store, and unset those that are needed and that nobody gave.
	values map[string]string
	unset  []string
}

// Install declares a server, locks it and writes its entries, or else changes nothing.
// A server that is ruled out gives an error that matches [ErrRefused], which may be a [*Refusal].
func (p *Project) Install(ctx context.Context, opts InstallOptions) (*Edit, error) {
	opts.Spec = p.ServerName(opts.Spec)
	switch kind, _ := opts.kind(); {
	case opts.ListedOnly && (kind != lock.Registry || len(opts.Args)+len(opts.Env)+len(opts.Headers) > 0):
		return nil, fmt.Errorf("%w: only a name in the MCP Registry can be installed here", ErrRefused)
	case kind == lock.Registry:
		if err := checkListed(ctx, opts); err != nil {
			return nil, err
		}
	}
	name, server, values, err := p.declaration(opts)
	if err != nil {
		return nil, err
	}
	e, err := p.edit(opts.EditOptions)
	if err != nil {
		return nil, err
	}
	defer e.close()
	in := &installer{editor: e, opts: opts, name: name, server: server, values: values}
	e.Names, e.starts, e.lastStep = []string{name}, true, func(files lock.Files) error { return in.fetchAndStore(ctx, files) }
	if err := in.declare(); err != nil {
		return nil, err
	}
	locking := LockOptions{beforeStart: in.beforeStart}
	if opts.Force {
		locking.Update = e.Names
	}
	settleWaiver := in.waiveAge()
	locked, err := e.lock(ctx, locking)
	if err == nil {
		err = locked.Err()
	}
	if err == nil {
		settleWaiver()
		err = in.checkLocked()
	}
	if err != nil {
		return nil, notInstalled(err)
	}
	return e.finish(ctx)
}

// declare puts the server in the manifest, for its clients.
func (in *installer) declare() error {
	m, ids := in.Stack.Manifest, slices.Compact(slices.Sorted(slices.Values(in.opts.Clients)))
	listed := in.clientsOf(m)
	for _, id := range ids {
		if err := checkClient(cmp.Or(id, " ")); err != nil {
			return err
		} else if !in.Global && clients.Lookup(id).Files == nil {
			return fmt.Errorf("%s has no config in a project\nhint: add --global", clients.Lookup(id).Name)
		}
	}
	if len(ids)+len(listed) == 0 {
		return notInstalled(errors.New("no client has a config here\nhint: name yours, as in --client claude-code"))
	}
	if slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(listed, id) }) {
		m.AddClients(listed, ids)
	}
	old, entryName := m.Servers[in.name], cmp.Or(in.server.As, in.name)
	if in.server.Clients = ids; len(ids) == len(m.Clients) {
		in.server.Clients = nil
	}
	switch {
	case old != nil && in.opts.Force:
		// A new version is no reason to lose a sandbox.
		in.server.Confine, in.server.Permissions, in.server.Profiles = cmp.Or(in.server.Confine, old.Confine), old.Permissions, old.Profiles
		if ids == nil {
			in.server.Clients = old.Clients
		}
	case old != nil && old.Unmanaged == "" && old.Spec() == in.server.Spec() && slices.ContainsFunc(ids, func(id string) bool { return !old.Serves(id) }):
		old.Clients = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Clients, ids))))
		in.server = old
	case old != nil:
		return notInstalled(fmt.Errorf("%q is installed already\nhint: add --force to replace it, or choose another --name", in.name))
	}
	for _, entry := range in.clientConfigs.Entries() {
		guards, _, _ := entry.Guards()
		shared := slices.ContainsFunc(entry.Config.Clients, func(c *clients.Client) bool { return in.server.Serves(c.ID) && slices.Contains(in.clientsOf(m), c.ID) })
		if entry.Name == entryName && guards != in.name && shared && old == nil && !in.opts.Force {
			return notInstalled(fmt.Errorf("%s: there is an entry %q already\nhint: adopt it with 'mcpgate import', replace it with --force, or choose another --name", entry.Span, entry.Name))
		}
	}
	m.Servers[in.name] = in.server
	_, err := in.manifestFile() // nothing is resolved for an entry that the manifest cannot hold
	return err
}

// waiveAge lets a young release past the policy. The step that it returns keeps the waiver only if,
// and for as long as, the locked release needs it.
func (in *installer) waiveAge() (settle func()) {
	m := in.Stack.Manifest
	hours := *cmp.Or(m.Policy.MinReleaseAgeHours, new(0))
	if !in.opts.AllowFresh || hours == 0 || waives(m, finding.ReleaseAge, in.name, time.Now()) {
		return func() {}
	}
	day := func(t time.Time) lock.Date { return lock.Date(t.UTC().Format(time.DateOnly)) }
	others := m.Waivers
	w := lock.Waiver{Rule: finding.ReleaseAge.ID, Server: in.name, Reason: "installed with --allow-fresh", Expires: day(time.Now().AddDate(0, 0, 1))}
	m.Waivers = append(slices.Clip(others), w)
	return func() {
		published, _ := time.Parse(time.RFC3339, in.Stack.Entry(in.name).Trust.PublishedAt) // with no date it is not young
		if m.Waivers = others; time.Since(published).Hours() < float64(hours) {
			w.Expires = day(published.AddDate(0, 0, (hours+23)/24))
			m.Waivers = append(others, w)
			in.warnf("the manifest waives the rule %s for %s until %s; remove the waiver then", w.Rule, in.name, w.Expires)
		}
	}
}

// beforeStart comes when the server is resolved and the policy has nothing against it, before it is started.
func (in *installer) beforeStart(j *lockJob, s *trust.Subject) error {
	if j.Name != in.name {
		return nil
	}
	if err := in.checkUnstarted(j, s); err != nil {
		return err
	}
	if j.entry.Listing != nil {
		in.takeListedSecrets(j.entry.Listing)
		j.entry.Spec = in.server.Spec()
	}
	local := j.entry.RegistryType != lock.URL && j.entry.RegistryType != lock.OCI
	if offer := in.opts.OfferConfine; offer != nil && local && j.manifest.Confinement(in.server) == "" && sandbox.Probe().Missing == "" && offer(in.name) {
		in.server.Confine = lock.ConfineOn
	}
	var err error
	j.given = in.values
	in.unset, err = in.askMissing(j, nil)
	return err
}

// takeListedSecrets keeps out of the manifest the values that only the listing knows to be secrets.
func (in *installer) takeListedSecrets(listing *lock.Listing) {
	for variable, env := range in.server.Env {
		if !listing.Env[variable].Secret {
			continue
		}
		if t := lock.ParseTemplate(*cmp.Or(env.Value, new(""))); len(t) == 1 && t[0].Scope == lock.Text {
			in.values[variable], env = t[0].Name, lock.Env{Required: true}
		}
		env.Secret = true
		in.server.Env[variable] = env
	}
}

// fetchAndStore does, before any file is written, what could still fail.
func (in *installer) fetchAndStore(ctx context.Context, files lock.Files) error {
	request := launch.Request{
		Root: in.Root, Files: files, Pinned: in.Stack.Manifest.Pin(in.name, "", in.Stack.Entry(in.name)),
		TrustNpmrc: true, Offline: in.Offline, Progress: in.Progress,
	}
	if err := launch.Install(ctx, request); err != nil && !in.opts.SkipHealthCheck {
		return notInstalled(fmt.Errorf("%w\nhint: --skip-health-check declares it all the same", err))
	}
	return in.storeValues(in.Stack, map[string]map[string]string{in.name: in.values})
}
