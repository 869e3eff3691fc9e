package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/githook"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// A Hook is one client's entry: the committed one, or the user's own.
type Hook struct {
	Client string        `json:"client"`
	Scope  Scope         `json:"scope"`
	File   string        `json:"file"`
	State  HookState     `json:"state"`
	Trust  clients.Trust `json:"trust"`
	Denial Denial        `json:"denial"`
	// LastRan is when the client last put a call to either entry, in this project.
	LastRan time.Time `json:"lastRan,omitzero"`
}

// A HookState says how an entry stands to what 'hooks install' writes.
type HookState string

// The states.
const (
	Installed   HookState = "installed"
	Missing     HookState = "missing"
	Changed     HookState = "changed"
	SwitchedOff HookState = "switched-off"
)

// A Denial says whether the entry's command was seen to stop a forbidden call.
type Denial string

// The outcomes.
const (
	Proved    Denial = "proved"
	NotDenied Denial = "failed"
	NotTried  Denial = "not-tried"
)

// Receipts is the state of the ledger in this clone.
type Receipts struct {
	// Waiting is set while there are receipts that no commit has sealed.
	Waiting bool `json:"waiting"`
	GitHook bool `json:"gitHook"`
}

const installHooks = "run 'mcpgate hooks install'"

// A hookExam looks at one project's hooks.
type hookExam struct {
	*exam
	p        *project.Project
	manifest *lock.Manifest
	userHome string
}

func (e *exam) checkHooks(ctx context.Context, p *project.Project) error {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	h := hookExam{e, p, &lock.Manifest{}, userHome}
	if has(p, p.Manifest) {
		if h.manifest, err = lock.LoadManifest(p.Files(), p.Manifest); err != nil {
			return nil //nolint:nilerr // the check of the servers has reported it
		}
	}
	recorded, err := clients.HookedHosts(p.Files())
	e.unreadable(err)
	hasPolicy := h.manifest.Policy.Cedar != "" || has(p, lock.PolicyName)
	for _, host := range clients.HookHosts() {
		data, _ := p.Files().ReadFile(host.File)
		wanted := slices.ContainsFunc(recorded, func(r clients.HookHost) bool { return r.ID == host.ID }) || clients.HasHooks(data)
		if wanted || hasPolicy && host.UsedBy(userHome) {
			h.checkClient(ctx, host, wanted)
		}
	}
	if slices.ContainsFunc(e.Hooks, func(hook Hook) bool { return hook.State != Missing }) || ledger.Waiting(p.Root) {
		h.checkLedger(ctx)
	}
	return nil
}

// checkClient looks at both of a client's entries. Either one is enough to have calls judged.
func (h hookExam) checkClient(ctx context.Context, host clients.HookHost, wanted bool) {
	entries := []Hook{h.checkEntry(ctx, host, OfProject, host.File, clients.HookStyle{Required: h.manifest.Policy.RequireHook}, wanted)}
	file, style, err := h.p.UserHook(host)
	h.unreadable(err)
	if err == nil && host.UsedBy(h.userHome) && file != filepath.Join(h.p.Root, host.File) {
		entries = append(entries, h.checkEntry(ctx, host, OfUser, file, style, false))
	}
	h.Hooks = append(h.Hooks, entries...)
	if !host.UsedBy(h.userHome) {
		return
	}
	installed := slices.DeleteFunc(slices.Clone(entries), func(entry Hook) bool { return entry.State != Installed })
	switch own := entries[len(entries)-1]; {
	case !wanted && !h.lists(host):
		// Many people have a client that they never start in this project.
	case own.State == Missing && !wanted:
		h.warn(Problem{hookMissing, host.ID + " has no hook here, so the policy does not judge its own tools", "run 'mcpgate hooks install --client " + host.ID + "'"})
	case own.State == Missing && own.Scope == OfUser:
		h.warn(Problem{hookMissing, "you have no hook entry of your own for " + host.ID + ", which would deny calls when mcpgate cannot be found", installHooks})
	}
	if len(installed) > 0 && !slices.ContainsFunc(installed, func(entry Hook) bool { return entry.Trust != clients.Untrusted }) {
		fix := "start " + host.ID + " here, and trust the folder"
		if host.Todo != "" {
			fix = host.Todo
		}
		h.fail(Problem{hookUntrusted, host.ID + " does not run mcpgate's hook, since you have not trusted it as it is now", fix})
	}
}

// lists reports whether the manifest is for one of the host's clients. One that names none is for all.
func (h hookExam) lists(host clients.HookHost) bool {
	return h.manifest.Clients == nil || slices.ContainsFunc(callersOf(host), func(c hooks.Client) bool { return slices.Contains(h.manifest.Clients, string(c)) })
}

// checkEntry takes a missing entry for a fault only if it is wanted.
func (h hookExam) checkEntry(ctx context.Context, host clients.HookHost, scope Scope, file string, style clients.HookStyle, wanted bool) Hook {
	hook := Hook{Client: host.ID, Scope: scope, File: file, State: Missing, Trust: clients.TrustUnknown, Denial: NotTried}
	if hook.LastRan = enforce.LastRun(h.p.Root, callersOf(host)...); !hook.LastRan.IsZero() {
		hook.LastRan = hook.LastRan.UTC().Truncate(time.Second)
	}
	files := anyFile{h.p}
	host.File = file
	data, _ := files.ReadFile(file)
	present := clients.HasHooks(data)
	if !present && !wanted {
		return hook
	}
	if hook.State = h.checkForm(host, files, style, scope); !present {
		hook.State = Missing
	}
	if hook.State != Installed {
		return hook
	}
	if scope == OfProject {
		file = filepath.Join(h.p.Root, file)
	}
	hook.Trust = host.Trust(h.userHome, h.p.Root, file, style)
	if !h.Start {
		return hook
	}
	switch err := proveDenial(ctx, host, style); {
	case errors.Is(err, errCannotTry):
		h.warn(fromError(notChecked, fmt.Errorf("the hook for %s %w", host.ID, err), ""))
	case err != nil:
		hook.Denial = NotDenied
		h.fail(fromError(hookBroken, fmt.Errorf("%s: %w", hook.File, err), ""))
	default:
		hook.Denial = Proved
	}
	return hook
}

func (h hookExam) checkForm(host clients.HookHost, files lock.Files, style clients.HookStyle, scope Scope) HookState {
	faults, err := host.HookFaults(files, style)
	if err != nil {
		h.unreadable(err)
		return Changed
	}
	state := Installed
	for _, fault := range faults {
		message := fmt.Sprintf("%s: %s", fault.Span, fault.Cause)
		if fault.Edit != "" {
			state = SwitchedOff
			h.fail(Problem{hookBroken, message, fault.Edit})
		} else {
			// The user's entry differs once mcpgate has moved, and mostly still works.
			state = Changed
			h.report(scope == OfProject, Problem{hookBroken, message, installHooks})
		}
	}
	if setting, file := host.SwitchedOffByUser(h.userHome); setting != "" {
		h.fail(Problem{hookBroken, fmt.Sprintf("%s: %s switches mcpgate's hook off", file, setting), "remove the setting"})
		return SwitchedOff
	}
	return state
}

// callersOf returns the clients that run the host's entries.
func callersOf(host clients.HookHost) []hooks.Client {
	if client := hooks.Client(host.ID); client != hooks.VSCode {
		return []hooks.Client{client}
	}
	return []hooks.Client{hooks.VSCode, hooks.Copilot}
}

// anyFile reads the user's files by their absolute paths, and else the project's.
type anyFile struct{ p *project.Project }

func (f anyFile) ReadFile(name string) ([]byte, error) {
	if filepath.IsAbs(name) {
		return safefile.Read(name)
	}
	return f.p.Files().ReadFile(name)
}

// checkLedger looks at what a call needs after the entry: a policy, a key, and a commit to seal its receipt.
func (h hookExam) checkLedger(ctx context.Context) {
	enforcer := enforce.OpenWith(h.p.Root, enforce.Options{})
	defer enforcer.Close()
	if err := enforcer.Check(); err != nil {
		h.fail(fromError(callsDenied, fmt.Errorf("every call is denied: %w", err), "run 'mcpgate policy lint'"))
	}
	if !h.manifest.Policy.Records() {
		return
	}
	h.Receipts = &Receipts{Waiting: ledger.Waiting(h.p.Root)}
	// A dry run of taking the hook out tells whether it is there.
	switch hook, err := githook.Uninstall(ctx, h.p.Root, true); {
	case errors.Is(err, git.ErrNoRepo):
		h.warn(Problem{gitHookMissing, "this is not a git repository, so no commit will take the receipts", "run 'git init', and then 'mcpgate hooks install'"})
	case err != nil:
		h.warn(fromError(gitHookMissing, err, installHooks))
	case !hook.Changed && !h.managerCallsGitHook():
		h.warn(Problem{gitHookMissing, "git's pre-commit hook does not call mcpgate, so no commit will take the receipts", installHooks})
	default:
		h.Receipts.GitHook = true
	}
}

// managerCallsGitHook reports whether a hook manager, which writes git's hook itself, is set to call mcpgate.
func (h hookExam) managerCallsGitHook() bool {
	repo, err := git.Find(h.p.Root)
	return err == nil && slices.ContainsFunc([]string{".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"}, func(name string) bool {
		data, _ := safefile.Read(filepath.Join(repo.WorkTree, name))
		return bytes.Contains(data, []byte("mcpgate"))
	})
}
