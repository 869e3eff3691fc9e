// Package doctor finds out why a user's servers or hooks do not work on this machine.
//
// It starts only the servers that 'mcpgate run' would start, and runs only the hook commands that
// 'mcpgate hooks install' would write, so a stranger's branch can make it run nothing that 'run' would not.
// It installs nothing, and changes no file of a project or a client.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
)

// Options say how far [Diagnose] goes.
type Options struct {
	// Start starts the servers, and runs the hooks' commands.
	Start bool
	// Offline dials no remote server.
	Offline bool
}

// A Diagnosis is mcpm's, with further members. No text in it holds a secret, but any may be foreign.
type Diagnosis struct {
	SchemaVersion int       `json:"schemaVersion"`
	Clients       []Client  `json:"clients"`
	Runtimes      []Runtime `json:"runtimes"`
	// CrossClient is nil with fewer than two readable configs.
	CrossClient *CrossClient `json:"crossClient"`
	Secrets     []Secret     `json:"secrets"`
	Servers     []Server     `json:"servers"`
	Hooks       []Hook       `json:"hooks"`
	// Receipts is nil outside a project, and in one that keeps no ledger or has no hooks.
	Receipts *Receipts `json:"receipts"`
	// Issues are what does not work. Warnings are all else that needs a look.
	Issues   []Problem `json:"issues"`
	Warnings []Problem `json:"warnings"`
	// OK means that there are no issues.
	OK bool `json:"ok"`
}

// A Problem is one fault, with the command or edit that mends it.
type Problem struct {
	// Kind is one of those below, or the id of one of the gate's rules.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// The kinds of problem. The first two are mcpm's.
const (
	malformedConfig = "malformed-config"
	missingRuntime  = "missing-runtime"
	missingProgram  = "missing-program"
	ignoredEntry    = "ignored-entry"
	clientDrift     = "client-drift"
	serverRefused   = "server-refused"
	serverFailed    = "server-failed"
	serverChanged   = "server-changed"
	hookMissing     = "hook-missing"
	hookBroken      = "hook-broken"
	hookUntrusted   = "hook-untrusted"
	callsDenied     = "calls-denied"
	gitHookMissing  = "git-hook-missing"
	guardWeakened   = "guard-weakened"
	notChecked      = "not-checked"
)

// An exam is one diagnosis in the making.
type exam struct {
	Diagnosis
	Options
	configs configs
	// reported holds the places of the entries that have a problem already, which the gate would repeat.
	reported map[place]bool
}

// A place is a server in a config.
type place struct{ file, server string }

// Diagnose examines the user's configs and personal stack and, unless p is that stack, the project
// or plain folder p. What it finds is in the diagnosis; the error is for a user without a home folder.
func Diagnose(ctx context.Context, p *project.Project, opts Options) (*Diagnosis, error) {
	stacks := []*project.Project{p}
	if !p.Global {
		personal, err := project.Personal(p.Root, p.Progress)
		if err != nil {
			return nil, err
		}
		stacks = append(stacks, personal)
	}
	gates, syncs := make([]*report.Project, len(stacks)), make([]comparison, len(stacks))
	var aside sync.WaitGroup
	defer aside.Wait()
	for i, stack := range stacks {
		aside.Go(func() { gates[i] = runGate(ctx, stack) })
		aside.Go(func() { syncs[i].report, syncs[i].err = stack.Sync() })
	}
	e := &exam{Diagnosis: Diagnosis{SchemaVersion: 1}, Options: opts, reported: map[place]bool{}}
	if err := e.readConfigs(p); err != nil {
		return nil, err
	}
	e.checkRuntimes()
	e.checkSecrets(p)
	for _, stack := range stacks {
		e.checkServers(ctx, stack)
	}
	e.listOtherServers()
	aside.Wait()
	e.checkDrift(stacks, syncs)
	if !p.Global && isProject(p) {
		if err := e.checkHooks(ctx, p); err != nil {
			return nil, err
		}
	}
	for i, stack := range stacks {
		e.checkGate(stack, gates[i])
	}
	e.checkGuard(p)
	e.OK = len(e.Issues) == 0
	return &e.Diagnosis, nil
}

func has(p *project.Project, file string) bool {
	_, err := p.Files().ReadFile(file)
	return !errors.Is(err, fs.ErrNotExist)
}

// report records a problem once, however many checks come upon it.
func (e *exam) report(fails bool, p Problem) {
	p.Message, p.Fix = detect.Redact(p.Message), detect.Redact(p.Fix)
	switch same := func(other Problem) bool { return other.Message == p.Message }; {
	case slices.ContainsFunc(e.Issues, same) || slices.ContainsFunc(e.Warnings, same):
	case fails:
		e.Issues = append(e.Issues, p)
	default:
		e.Warnings = append(e.Warnings, p)
	}
}

func (e *exam) fail(p Problem) { e.report(true, p) }
func (e *exam) warn(p Problem) { e.report(false, p) }

// fromError takes the fix from the error's last hint, if it has one.
func fromError(kind string, err error, fix string) Problem {
	const mark = "\nhint: "
	message := strings.TrimSpace(err.Error())
	if i := strings.LastIndex(message, mark); i >= 0 {
		message, fix = message[:i], cmp.Or(message[i+len(mark):], fix)
	}
	return Problem{kind, message, fix}
}

// unreadable reports why a check could not be made: each fault in a file, or else the error itself.
func (e *exam) unreadable(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !errors.Is(err, finding.ErrNotChecked) { //nolint:errorlint // only the outermost list is wanted
		for _, err := range joined.Unwrap() {
			e.unreadable(err)
		}
	} else if errors.As(err, new(*finding.InputError)) {
		e.fail(fromError(malformedConfig, err, "correct the file"))
	} else if err != nil {
		e.warn(fromError(notChecked, err, "remove that cause, and run 'mcpgate doctor' again"))
	}
}

// advised fits the commands that a problem suggests to the stack that has it.
func advised(p *project.Project, problem Problem) Problem {
	if p.Global {
		problem.Fix = project.PersonalAdvice(problem.Fix)
	}
	return problem
}
