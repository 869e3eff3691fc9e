package project

import (
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Scope says whom a config serves.
type Scope string

// The scopes. LocalScope is Claude Code's, for one user in one folder.
const (
	ProjectScope Scope = "project"
	LocalScope   Scope = "local"
	UserScope    Scope = "user"
)

// A ListRow is one server in one client. Its JSON is mcpm's, and then what is ours. It holds no secret.
type ListRow struct {
	Client string `json:"client"`
	Name   string `json:"serverName"`
	// Entry is empty for a disabled server that has none.
	Entry jsontext.Value `json:"entry"`
	Scope Scope          `json:"scope"`
	File  string         `json:"file"`
	Guard GuardState     `json:"guard"`
	// Disabled says that the client does not start it, whatever flag the entry has.
	Disabled bool `json:"disabled"`
	// Starts is the locked release, or else the command line or address.
	Starts string `json:"starts"`
}

// A ServerList is what the clients have.
type ServerList struct {
	Servers []ListRow
	// Skipped says, a line each, which files and entries could not be listed.
	Skipped []string
}

// List returns the entries of every client, or of one, in each scope that holds here.
func (p *Project) List(client string) (*ServerList, error) {
	l := &lister{client: client}
	if err := checkClient(client); err != nil {
		return &l.ServerList, err
	}
	own, user, err := p.EachConfig()
	if err != nil {
		return &l.ServerList, err
	}
	personal, folder := p, p.start
	if !p.Global {
		l.addStack(p, ProjectScope, own)
		folder = p.Root
		personal, err = Personal(p.Root, p.Progress)
	}
	for _, e := range user.Local(folder) {
		l.add(e, LocalScope, lock.Stack{})
	}
	if err == nil {
		l.addStack(personal, UserScope, user)
	}
	return &l.ServerList, err
}

// EachConfig reads the project's configs, of which the personal stack has none, and the user's.
// It goes on past one that cannot be read.
func (p *Project) EachConfig() (own, user clients.Configs, err error) {
	if user, err = clients.ReadEachUser(); err != nil || p.Global {
		return nil, user, err
	}
	// In the home folder, a project's config is the user's.
	return slices.DeleteFunc(clients.ReadEach(p.Files()), func(c *clients.Config) bool {
		return c.Exists && slices.ContainsFunc(user, func(u *clients.Config) bool {
			return u.Exists && safefile.Resolve(u.File) == safefile.Resolve(filepath.Join(p.Root, c.File))
		})
	}), user, nil
}

type lister struct {
	ServerList
	client string
}

// reader returns the client under which a config's entries are listed, or "" if they are left out.
func (l *lister) reader(c *clients.Config) string {
	if l.client == "" {
		return c.Clients[0].ID
	} else if slices.Contains(c.Clients, clients.Lookup(l.client)) {
		return l.client
	}
	return ""
}

func (l *lister) addStack(p *Project, scope Scope, configs clients.Configs) {
	stack, err := p.stackIfAny()
	if err != nil {
		l.Skipped = append(l.Skipped, text.FirstLine(err.Error()))
	}
	for _, c := range configs {
		if c.Err != nil && l.reader(c) != "" {
			l.Skipped = append(l.Skipped, text.FirstLine(c.Err.Error()))
		}
		for _, e := range c.Entries {
			l.add(e, scope, stack)
		}
		if id := l.reader(c); stack.Manifest != nil && c.Exists && id != "" {
			l.addDisabled(c, id, scope, stack)
		}
	}
}

func (l *lister) add(e *clients.Entry, scope Scope, stack lock.Stack) {
	row := ListRow{Client: l.reader(e.Config), Name: e.Name, Scope: scope, File: e.Config.File, Disabled: e.Stopped()}
	if row.Client == "" {
		return
	}
	if err := e.Unusable(); err != nil {
		l.Skipped = append(l.Skipped, e.Span.String()+": "+text.Clip(e.Name, 200)+": "+err.Error())
		return
	}
	_, row.Guard = stateOf(e)
	if server, _, _ := e.Guards(); stack.Entry(server) != nil {
		row.Starts = release(stack, server, row.Client)
	} else {
		row.Starts = e.Line()
	}
	row.Entry = e.Masked()
	l.Servers = append(l.Servers, row)
}

// release names what a locked server starts. A command's program alone says little.
func release(stack lock.Stack, name, client string) string {
	if s := stack.Manifest.Servers[name]; s != nil && s.Command != "" {
		return (&clients.Entry{Launch: clients.Launch{Command: s.Command, Args: s.For(client).Args}}).Line()
	}
	return change.Release(stack.Entry(name))
}

// addDisabled adds the servers that have no entry in the config because they are disabled.
func (l *lister) addDisabled(c *clients.Config, client string, scope Scope, stack lock.Stack) {
	m := stack.Manifest
	for _, name := range m.Names() {
		s := m.Servers[name]
		row := ListRow{Client: client, Name: clients.EntryName(name, s, client), Entry: jsontext.Value("{}"), Scope: scope, File: c.File, Guard: GuardLocked, Disabled: true}
		if stack.Entry(name) == nil || !s.For(client).Off() || !s.Serves(client) || m.Clients != nil && !slices.Contains(m.Clients, client) ||
			slices.ContainsFunc(l.Servers, func(r ListRow) bool { return r.Scope == scope && r.Client == client && r.Name == row.Name }) {
			continue
		}
		row.Starts = release(stack, name, client)
		l.Servers = append(l.Servers, row)
	}
}
