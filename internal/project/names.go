package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoServer matches the error for a name that neither the manifest nor a client has.
var ErrNoServer = errors.New("no server")

// ServerName returns the name that an alias stands for, and any other word as it is.
// A server or an entry that really has the name comes before the alias.
func (p *Project) ServerName(typed string) string {
	aliases, err := home.Aliases()
	if err != nil {
		p.Progress("warning: aliases are not resolved: %s", text.FirstLine(err.Error()))
	}
	if alias, version, _ := strings.Cut(typed, "@"); aliases[alias] != "" && version != "" {
		return aliases[alias] + "@" + version
	}
	if aliases[typed] == "" {
		return typed
	}
	m, err := lock.LoadManifest(p.Files(), p.Manifest)
	configs, _ := p.configs(p.Files()) // the command itself reports what cannot be read
	if err == nil && m.Servers[typed] != nil || slices.ContainsFunc(configs.Entries(), func(e *clients.Entry) bool {
		server, _, _ := e.Guards()
		return e.Name == typed && server != aliases[typed]
	}) {
		return typed
	}
	return aliases[typed]
}

// findServer returns the manifest's name for a server or for its entries, or else the name of an entry
// that the manifest does not declare.
func (p *Project) findServer(m *lock.Manifest, configs clients.Configs, name string) (string, error) {
	if m.Servers[name] != nil {
		return name, nil
	}
	known := m.Names()
	for _, declared := range m.Names() {
		if m.Servers[declared].As == name {
			return declared, nil
		}
	}
	for _, e := range configs.Entries() {
		if known = append(known, e.Name); e.Name == name {
			return name, nil
		}
	}
	hint := "'mcpgate list' shows what each client has"
	if near := text.NearestName(name, known); near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	if user, _ := clients.ReadUser(); !p.Global && slices.ContainsFunc(user.Entries(), func(e *clients.Entry) bool { return e.Name == name }) {
		hint = "your user-level configs have one; add --global"
	}
	return "", fmt.Errorf("there is %w %q\nhint: %s", ErrNoServer, text.Clip(detect.Redact(name), 200), hint)
}

// checkClient refuses an id that names no client. "" stands for all.
func checkClient(id string) error {
	if id != "" && clients.Lookup(id) == nil {
		return fmt.Errorf("unknown client %q\nhint: did you mean %q?", id, text.Nearest(id, lock.ClientIDs))
	}
	return nil
}
