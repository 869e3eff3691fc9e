package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/adopt"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

const manifestHeader = `# The MCP servers that agents may use in this project. After a change, run 'mcpgate lock',
# review the diff, and run 'mcpgate up'. 'mcpgate verify' checks that all of it agrees.

`

const starterExample = `# To add one, replace the line above with, for example:
# servers:
#   files:
#     npm: "@modelcontextprotocol/server-filesystem"
#     args: ["${workspaceFolder}"]
`

// defaultReleaseAgeHours outlasts most poisoned releases, which registries remove within hours.
const defaultReleaseAgeHours = 24

// InitOptions are the choices of [Project.PlanInit].
type InitOptions struct {
	// Force adopts into a manifest that exists, and replaces one that cannot be read.
	Force   bool
	NoHooks bool
	Offline bool
	// MoveSecrets moves literal secrets from the configs to this user's secret store.
	MoveSecrets bool
	// Import adopts entries and does no more: it writes no policy, and leaves the manifest's other servers alone.
	// Client, if set, is the one whose entries it takes.
	Import bool
	Client string
}

// An InitPlan is what [Project.Init] will do. Making one starts nothing and opens no socket.
type InitPlan struct {
	*adopt.Plan
	InitOptions
	// Starter is set where there is nothing to go by: no client config and no usable manifest.
	Starter bool
	// Policy is set if the starter policy is to be written.
	Policy bool
	// KeptPolicy is set if a new manifest names a policy that was there before.
	KeptPolicy bool
	// Gone names the servers that mcpm has recorded, and that no client has.
	Gone []string
	// Unaccepted names the manifest's other servers that are new to this user, and that 'init' starts and accepts too.
	Unaccepted []string

	records []mcpmRecord
	lock    *lock.File
	// old is the manifest's file, and unchanged its content as [lock.Manifest.Marshal] gave it.
	old, unchanged []byte
}

// PlanInit reads the clients' configs, and works out the manifest that holds their servers.
func (p *Project) PlanInit(opts InitOptions) (*InitPlan, error) {
	configs, err := p.configs(p.Files())
	if err = cmp.Or(checkClient(opts.Client), err); err != nil {
		return nil, err
	}
	at := p.place()
	// A project's config could name any secret of mcpm's.
	at.MoveLiterals, at.MoveMCPM = opts.MoveSecrets, p.Global
	if at.Home != "" && safefile.Resolve(at.Home) == safefile.Resolve(p.Root) &&
		slices.ContainsFunc(configs.Entries(), func(e *clients.Entry) bool { return e.Config.File != ".mcp.json" }) {
		return nil, errors.New("this is your home folder, whose client configs serve every project\nhint: run 'mcpgate init' in a project's root")
	}
	plan := &InitPlan{InitOptions: opts}
	stack, err := p.initialStack(plan, configs)
	if err != nil {
		return nil, err
	}
	m := stack.Manifest
	plan.Starter, plan.lock = m.Doc == nil && configs.Present() == nil, stack.Lock
	_, err = p.Files().ReadFile(lock.PolicyName)
	hasPolicy := !errors.Is(err, fs.ErrNotExist)
	if at.Policy = m.Policy.Cedar; hasPolicy {
		at.Policy = cmp.Or(at.Policy, lock.PolicyName)
	}
	if plan.Plan, err = adopt.Into(stack, entriesOf(configs, opts.Client), at); err != nil {
		return nil, err
	}
	for _, name := range m.Names() {
		if _, adopted := plan.Adopted[name]; !adopted && !opts.Import && p.unaccepted(stack, name) {
			plan.Unaccepted = append(plan.Unaccepted, name)
		}
	}
	if p.Global {
		return plan, plan.readRecords(configs)
	}
	if m.Doc == nil && !opts.Import {
		plan.Policy, plan.KeptPolicy = !hasPolicy, hasPolicy
		// Once it is named, a policy that goes missing denies.
		m.Policy.Cedar = lock.PolicyName
	}
	return plan, nil
}

// only returns the servers that the plan acts on, or nil for all. On a stranger's branch, the manifest's others may be anything.
func (plan *InitPlan) only() []string {
	if !plan.Import {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(plan.Adopted))...)
}

func newManifest() *lock.Manifest {
	return &lock.Manifest{Version: lock.ManifestVersion, Policy: lock.Policy{MinReleaseAgeHours: new(defaultReleaseAgeHours)}, Servers: map[string]*lock.Server{}}
}

// initialStack returns what there is to adopt into: the project's manifest and lock, or a new manifest.
func (p *Project) initialStack(plan *InitPlan, configs clients.Configs) (lock.Stack, error) {
	fresh := lock.Stack{Manifest: newManifest()}
	var err error
	switch plan.old, err = p.Files().ReadFile(p.Manifest); {
	case errors.Is(err, fs.ErrNotExist):
		return fresh, p.checkNew(plan, configs)
	case err != nil:
		return fresh, err
	case !plan.Force:
		return fresh, fmt.Errorf("%s exists already\nhint: run 'mcpgate up' to use it, or 'mcpgate init --force' to adopt new entries into it", p.Manifest)
	}
	stack, err := p.Load()
	if err == nil {
		plan.unchanged, err = stack.Manifest.Marshal()
		return stack, err
	}
	// A broken manifest is all that says what a guarded entry starts, so then it must be mended.
	if stack.Manifest != nil || plan.Import || slices.ContainsFunc(configs.Entries(), func(e *clients.Entry) bool {
		_, _, guarded := e.Guards()
		return guarded
	}) {
		return stack, err
	}
	p.Progress("warning: %s cannot be read, and will be replaced", p.Manifest)
	return fresh, nil
}

// checkNew refuses a new manifest where an old one was more likely meant.
func (p *Project) checkNew(plan *InitPlan, configs clients.Configs) error {
	if plan.Force || p.Global {
		return nil
	}
	// Going on would drop the lock, which is all that is left of these servers.
	if i := slices.IndexFunc(configs.Entries(), p.Runs); i >= 0 {
		e := configs.Entries()[i]
		return finding.BadInput(e.Span, fmt.Sprintf("entry %q starts mcpgate, and there is no %s to say what it runs", e.Name, p.Manifest),
			"restore the manifest from git, or remove such entries")
	}
	if above, err := workspace.FindWith(filepath.Dir(p.Root), p.Manifest); err == nil && configs.Present() == nil && p.sharesRepository(above) {
		return fmt.Errorf("this folder has no client config, and is inside the project at %s\nhint: run 'mcpgate up' to use that, or add --force to make one here too", above)
	}
	return nil
}

func (p *Project) sharesRepository(above string) bool {
	repo, err := git.Find(p.Root)
	return err == nil && safefile.Within(repo.WorkTree, safefile.Resolve(above))
}

// manifestFile returns the manifest as it is to be saved.
func (plan *InitPlan) manifestFile() ([]byte, error) {
	m := plan.Manifest
	data, err := m.Marshal()
	switch {
	case err != nil:
		return nil, err
	case bytes.Equal(data, plan.unchanged):
		return plan.old, nil
	}
	if data, err = fileOf(m); m.Doc == nil && len(m.Servers) == 0 {
		data = append(data, starterExample...)
	}
	return data, err
}
