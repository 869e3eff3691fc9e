package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// A GuardState says what stands between a client and a server.
type GuardState string

// The states.
const (
	GuardLocked   GuardState = "locked"
	GuardFirstUse GuardState = "first-use"
	GuardMCPM     GuardState = "mcpm"
	// GuardForeign is a wrap whose launcher is neither mcpgate nor mcpm.
	GuardForeign GuardState = "foreign"
	GuardNone    GuardState = "unguarded"
)

// A GuardEntry is one server in one client's config.
type GuardEntry struct {
	Client string     `json:"client"`
	File   string     `json:"file"`
	Folder string     `json:"folder,omitzero"`
	Name   string     `json:"name"`
	State  GuardState `json:"state"`
	Remote bool       `json:"remote,omitzero"`

	entry *clients.Entry
	wrap  clients.Wrap
	// declared is set for an entry that 'up' writes.
	declared bool
}

// Place names the entry's file and, if it applies in one folder alone, that.
func (e GuardEntry) Place() string {
	if e.Folder == "" {
		return e.File
	}
	return e.File + " (for " + e.Folder + ")"
}

// A GuardScope selects entries. Its zero value selects all, the project's and the user's.
type GuardScope struct {
	Client, Server        string
	OnlyProject, OnlyUser bool
}

// stackIfAny returns a stack without a manifest in a folder that has none.
func (p *Project) stackIfAny() (lock.Stack, error) {
	stack, err := lock.Load(p.Files(), p.Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return lock.Stack{}, nil
	}
	return stack, err
}

// guardEntries returns the entries that clients read, by file.
func (p *Project) guardEntries(scope GuardScope) ([]GuardEntry, error) {
	if err := checkClient(scope.Client); err != nil {
		return nil, err
	}
	if scope.Server != "" {
		scope.Server = p.ServerName(scope.Server)
	}
	var configs clients.Configs
	var err error
	if !scope.OnlyProject {
		if configs, err = clients.ReadUser(); err != nil {
			return nil, err
		}
	}
	declared := map[*clients.Entry]bool{}
	if !scope.OnlyUser {
		own, err := clients.Read(p.Files())
		if err != nil {
			return nil, err
		}
		stack, err := p.stackIfAny()
		if err != nil {
			return nil, err
		}
		if stack.Manifest != nil {
			for _, d := range p.compare(own, stack, UpOptions{}) {
				declared[d.Entry] = d.Server != "" && d.Kind != clients.Unmanaged && d.Kind != clients.Undeclared
			}
		}
		// In the home folder, a project's config is the user's.
		configs = append(slices.DeleteFunc(own, func(c *clients.Config) bool {
			return slices.ContainsFunc(configs, func(user *clients.Config) bool {
				return safefile.Resolve(user.File) == safefile.Resolve(filepath.Join(p.Root, c.File))
			})
		}), configs...)
	}
	var entries []GuardEntry
	for _, e := range configs.Wrappable() {
		if scope.Server != "" && e.Name != scope.Server ||
			scope.Client != "" && !slices.Contains(e.Config.Clients, clients.Lookup(scope.Client)) {
			continue
		}
		g := GuardEntry{Client: e.Config.Clients[0].ID, File: e.Config.File, Folder: e.Folder, Name: e.Name, Remote: e.URL != "", entry: e, declared: declared[e]}
		g.wrap, g.State = stateOf(e)
		entries = append(entries, g)
	}
	return entries, nil
}

// GuardStateOf says what stands between the entry's client and its server.
func GuardStateOf(e *clients.Entry) GuardState {
	_, state := stateOf(e)
	return state
}

func stateOf(e *clients.Entry) (clients.Wrap, GuardState) {
	wrap, wrapped := clients.SplitWrap(e.Words())
	switch _, _, locked := e.Guards(); {
	case locked:
		return wrap, GuardLocked
	case !wrapped:
		return wrap, GuardNone
	case wrap.ByMCPGate():
		return wrap, GuardFirstUse
	case wrap.ByMCPM():
		return wrap, GuardMCPM
	}
	return wrap, GuardForeign
}

// A GuardStatus is how the guard stands for this user, in this folder.
type GuardStatus struct {
	Entries []GuardEntry `json:"entries"`
	// Drift counts, by server, the changes that wait for 'guard accept-drift'.
	Drift       map[string]int  `json:"drift"`
	Overrides   []GuardOverride `json:"overrides"`
	PausedUntil guard.Instant   `json:"pausedUntil,omitzero"`
	// Problems say what of the user's state could not be read.
	Problems []string `json:"problems"`
}

// A GuardOverride is a line of guard-policy.yaml that has not expired.
type GuardOverride struct {
	ID        string        `json:"id"`
	Action    guard.Action  `json:"action"`
	ExpiresAt guard.Instant `json:"expiresAt,omitzero"`
}

// GuardStatus reads the configs and the user's state.
func (p *Project) GuardStatus(scope GuardScope) (*GuardStatus, error) {
	entries, err := p.guardEntries(scope)
	if err != nil {
		return nil, err
	}
	status := p.GuardSettings(scope.Server)
	status.Entries = entries
	return status, nil
}

// GuardSettings is [Project.GuardStatus] without the entries, for one server or, given "", for all.
func (p *Project) GuardSettings(server string) *GuardStatus {
	status, now := &GuardStatus{Drift: map[string]int{}}, time.Now()
	policy, errPolicy := guard.LoadPolicy()
	if policy.Paused(now) {
		status.PausedUntil = policy.PausedUntil
	}
	for _, o := range policy.Overrides {
		if (guard.Policy{Overrides: []guard.Override{o}}).Action(o.ID, now) != "" {
			status.Overrides = append(status.Overrides, GuardOverride(o))
		}
	}
	records, errRecords := guard.Records()
	var stack lock.Stack
	var errStack error
	if len(records) > 0 {
		stack, errStack = p.stackIfAny()
	}
	for _, record := range records {
		if server != "" && record.Name != server {
			continue
		}
		if _, changes, err := p.drifts(stack, record); err == nil && len(changes) > 0 {
			status.Drift[record.Name] += len(changes)
		}
	}
	_, errPins := guard.MCPMServers()
	for _, err := range []error{errPolicy, errRecords, errStack, errPins} {
		if err != nil {
			status.Problems = append(status.Problems, strings.TrimSpace(err.Error()))
		}
	}
	return status
}
