package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func isProject(p *project.Project) bool { return has(p, p.Manifest) || has(p, lock.PolicyName) }

// runGate runs the gate's checks of the set-up. The result is nil outside a project.
func runGate(ctx context.Context, p *project.Project) *report.Project {
	if !isProject(p) {
		return nil
	}
	return p.Verify(ctx, project.VerifyOptions{Suite: gate.Setup, Offline: true})
}

// checkGate passes on the gate's errors that no other check has told. They are
// warnings here: they stop a commit, but need not stop a server.
func (e *exam) checkGate(p *project.Project, result *report.Project) {
	if result == nil {
		return
	}
	for _, check := range result.NotRun {
		e.unreadable(check.Err)
	}
	for _, f := range result.Findings {
		told := f.Rule == finding.PlaintextSecret && f.Span.File != p.Manifest ||
			f.Rule == finding.LockStale && e.reported[place{server: f.Server}] ||
			e.reported[place{f.Span.File, f.Server}]
		if f.Level == finding.Error && !told {
			e.warn(Problem{f.Rule.ID, fmt.Sprintf("%s: %s", f.Span, f.Message), f.Fix})
		}
	}
}

// checkGuard reports what keeps the relay from its full work, and what waits for review.
func (e *exam) checkGuard(p *project.Project) {
	status := p.GuardSettings("")
	if status.PausedUntil != "" {
		e.warn(Problem{guardWeakened, fmt.Sprintf("the guard is paused until %s", status.PausedUntil), "run 'mcpgate guard pause --off'"})
	}
	for _, o := range status.Overrides {
		if o.Action != guard.Block {
			e.warn(Problem{guardWeakened, fmt.Sprintf("signature %s is set to %s", o.ID, o.Action), "run 'mcpgate guard unmute " + text.ShellWord(o.ID) + "'"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(status.Drift)) {
		e.warn(Problem{
			serverChanged, fmt.Sprintf("the relay has seen %s in server %q", text.Count(status.Drift[name], "change"), name),
			"review with 'mcpgate guard accept-drift " + text.ShellWord(name) + "'",
		})
	}
	for _, problem := range status.Problems {
		e.warn(fromError(notChecked, errors.New(problem), "see 'mcpgate guard status'"))
	}
}
