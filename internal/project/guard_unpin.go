package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Pins is what this user has pinned, or seen, of one server.
type Pins struct {
	Server string `json:"server"`
	// From is "mcpm", or the folder in which a relay first ran the server.
	From string `json:"from"`

	// key is nil for mcpm's.
	key *guard.Key
}

func allPins() ([]Pins, error) {
	records, errRecords := guard.Records()
	servers, errServers := guard.MCPMServers()
	var all []Pins
	for _, r := range records {
		all = append(all, Pins{r.Name, cmp.Or(r.Project, r.Folders[lock.WorkspaceFolder]), &r.Key})
	}
	for _, name := range servers {
		all = append(all, Pins{Server: name, From: "mcpm"})
	}
	return all, errors.Join(errRecords, errServers)
}

// FirstUsePins returns the pins of a server that has no committed surface.
func (p *Project) FirstUsePins(server string) ([]Pins, error) {
	stack, err := p.stackIfAny()
	if err != nil {
		return nil, err
	}
	if committed(stack, server) {
		return nil, fmt.Errorf("server %q is held to its committed surface, not to a pin\nhint: capture that anew with 'mcpgate lock --update %s'", server, text.ShellWord(server))
	}
	all, err := allPins()
	all = slices.DeleteFunc(all, func(s Pins) bool { return s.Server != server || s.key != nil && s.key.Project != "" })
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("no server named %q is pinned\nhint: 'mcpgate guard status' lists the servers", server)
	}
	return all, err
}

// UnusedPins returns the pins of servers that no config names: neither the user's, nor this
// project's, nor those of the folder that they were taken in.
func (p *Project) UnusedPins() ([]Pins, error) {
	all, err := allPins()
	if err != nil {
		return nil, err
	}
	user, err := clients.ReadUser()
	if err != nil {
		return nil, err
	}
	var unused []Pins
	// mcpm's pins have no folder, so they last as long as any of ours of the same name. Ours come first.
	kept := map[string]bool{}
	for _, pins := range all {
		used := user.Mentions(pins.Server) || pins.key == nil && kept[pins.Server]
		folders := []string{p.Root, pins.From}
		if pins.key != nil && pins.key.Project != "" {
			_, err := os.Stat(filepath.Join(pins.key.Project, pins.key.SurfacePath))
			used, folders = !errors.Is(err, fs.ErrNotExist), nil
		}
		for _, folder := range folders {
			if _, err := os.Stat(folder); used || !filepath.IsAbs(folder) || errors.Is(err, fs.ErrNotExist) {
				continue
			}
			configs, err := clients.Read((&Project{Root: folder}).Files())
			if err != nil {
				return nil, fmt.Errorf("in %s: %w", folder, err)
			}
			used = configs.Mentions(pins.Server)
		}
		if kept[pins.Server] = kept[pins.Server] || used; !used {
			unused = append(unused, pins)
		}
	}
	return unused, nil
}

// Remove deletes the pins of the named tools or, with none, all. What the server says next is pinned in their place.
func (s Pins) Remove(tools ...string) error {
	switch {
	case s.key == nil:
		return guard.RemoveMCPMPins(s.Server, tools...)
	case len(tools) == 0:
		return guard.Remove(*s.key)
	}
	return guard.Update(*s.key, func(record *guard.Record) {
		record.Pinned.Tools = slices.DeleteFunc(record.Pinned.Tools, func(item lock.Item) bool { return slices.Contains(tools, item.Name) })
		record.Settled = slices.DeleteFunc(record.Settled, func(use string) bool { return strings.HasPrefix(use, mcp.Tools.Key()+" ") })
		for _, tool := range tools {
			record.Forget(mcp.Tools.Key(), tool)
		}
	})
}
