package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// An mcpmRecord is one server in mcpm's servers.json. Its version is "unknown" for one that mcpm did not install.
type mcpmRecord struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// mcpmRecords reads ~/.mcpm/servers.json, which need not exist.
func mcpmRecords() ([]mcpmRecord, error) {
	path, data, err := home.Read("servers.json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var store struct {
		Servers []mcpmRecord `json:"servers"`
	}
	// The oldest is a bare array.
	if err := text.Unmarshal(data, &store); err != nil && text.Unmarshal(data, &store.Servers) != nil {
		return nil, fmt.Errorf("%s is damaged: %w\nhint: restore it, or move it away to import the clients' entries alone", path, err)
	}
	return store.Servers, nil
}

// entriesOf returns the configs as if only that client had entries. "" stands for all.
func entriesOf(configs clients.Configs, client string) clients.Configs {
	configs = slices.Clone(configs)
	for i, c := range configs {
		if client != "" && !slices.Contains(c.Clients, clients.Lookup(client)) {
			configs[i] = new(*c)
			configs[i].Entries = nil
		}
	}
	return configs
}

// readRecords adds to the personal stack's plan what mcpm has installed.
func (plan *InitPlan) readRecords(configs clients.Configs) (err error) {
	plan.records, err = mcpmRecords()
	for _, r := range plan.records {
		if plan.Manifest.Servers[r.Name] == nil && !slices.ContainsFunc(configs.Entries(), func(e *clients.Entry) bool { return e.Name == r.Name }) {
			plan.Gone = append(plan.Gone, r.Name)
		}
	}
	return err
}

// followListings has each server that mcpm installed from the MCP Registry follow its listing again,
// from the version that it has. One whose listing would now start it otherwise stays a package.
func (p *Project) followListings(ctx context.Context, plan *InitPlan) {
	client := registry.New(nil)
	for _, r := range plan.records {
		s := plan.Manifest.Servers[r.Name]
		if _, adopted := plan.Adopted[r.Name]; !adopted || plan.Offline || r.Version == "unknown" || !lock.IsRegistryName(r.Name) ||
			s.Unmanaged != "" || s.Kind() != lock.NPM && s.Kind() != lock.PyPI {
			continue
		}
		listing, err := client.Listing(ctx, r.Name, r.Version)
		if err != nil || listing.Status == registry.Deleted {
			p.Progress("warning: %s stays the package %s, since its listing cannot be had", r.Name, s.Target())
			continue
		}
		artifacts, _ := listing.Artifacts()
		i := slices.IndexFunc(artifacts, func(a lock.Artifact) bool {
			return a.RegistryType == s.Kind() && a.Identifier == s.Target() && a.PackageVersion == cmp.Or(s.Version, a.PackageVersion) && addsNothing(a.Listing, s)
		})
		if i < 0 {
			continue
		}
		if plan.lock == nil {
			plan.lock = &lock.File{Version: lock.FileVersion, Servers: map[string]*lock.Entry{}}
		}
		// An entry without a spec is one of mcpm's, which locking keeps at its version.
		plan.lock.Servers[r.Name] = &lock.Entry{Version: r.Version, Artifact: lock.Artifact{RegistryType: s.Kind(), Identifier: s.Target(), PackageVersion: s.Version}}
		s.NPM, s.PyPI, s.Version = "", "", lock.Latest
	}
}

// addsNothing reports whether a listing leaves the server's arguments, and the variables that it needs, as they are.
func addsNothing(listing *lock.Listing, s *lock.Server) bool {
	if listing == nil {
		return true
	}
	for name, env := range listing.Env {
		if _, declared := s.Env[name]; !declared && (env.Required || env.Value != nil) {
			return false
		}
	}
	return len(listing.Args) == 0
}
