// Package gate judges one snapshot of a project, and the change to it from a base.
//
// A [Check] lives in a file of its own, reads a [Pass] and reports findings. It does no I/O but
// through the snapshots, and runs nothing from them. [Run] runs a suite's checks in parallel and
// then settles what their findings come to:
//
//   - A waiver excuses the findings that it names. With a base, only as far as the base's waivers
//     do too, unless the change is approved.
//   - An inheritable finding that the base has too is a warning.
//   - A finding that needs approval is a note once it has it.
//   - A check that was left out, or could not run, is listed. The second is never a pass.
package gate

import (
	"iter"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/evidence"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// A Suite is a set of checks.
type Suite uint8

// The suites. A check can be in several.
const (
	// Verify asks whether the repository is what it says it is.
	Verify Suite = 1 << iota
	// Audit asks whether it is safe.
	Audit
	// Live asks whether the running servers are as they were locked.
	Live
	// Setup is the part of Verify that bears on whether servers and hooks work on a machine.
	Setup
)

// A Check looks for one kind of fault.
type Check struct {
	// Name is shown when the check was not run.
	Name string
	In   Suite
	// Rules are those that it can report. A waiver is called unused only if all its rule's checks ran.
	Rules []*finding.Rule
	// Online checks need evidence, and are left out by --offline.
	Online bool
	// Ledger checks get [Input.LedgerBase] as their base, when there is no other.
	Ledger bool
	// Run reports through the pass. Its error is a [finding.InputError], or else means that the
	// check could not be finished. What it has reported by then stands.
	Run func(p *Pass) error
}

var checks []Check

// register adds a check. Call it from init, and do nothing else there.
func register(c Check) { checks = append(checks, c) }

// Input is all that a run of the gate depends on.
type Input struct {
	Suite Suite
	Head  *Side
	// Base is what the head is a change to, or nil.
	Base *Side
	// LedgerBase is a base for the ledger's checks alone, as the pre-commit hook has in HEAD.
	LedgerBase *Side
	// Evidence is what registries say of each server in the head's lock. Offline there is none.
	Evidence map[string]*evidence.Published
	// Sightings are what the servers say now, for the [Live] suite.
	Sightings []*Sighting
	// Committed returns the commit that is checked out. It is nil outside a repository.
	Committed func() (workspace.Snapshot, error)
	// Tracked returns the index. History yields the project at each commit that changes one of the
	// named files. Both are nil outside a repository.
	Tracked func() (workspace.Snapshot, error)
	History func(names ...string) iter.Seq2[workspace.Snapshot, error]
	// Ignored says what keeps a file out of commits. It is nil outside a repository.
	Ignored func(name string) git.Ignorer
	Now     time.Time
	// Approved says that a reviewer has accepted the change.
	Approved bool
	Offline  bool
}

// A Pass is one check's view of a run.
type Pass struct {
	Input
	// Policy is the one to enforce: the head's, less whatever it loosens without approval.
	Policy lock.Policy
	// Inheriting is set when the check is run again with the base as its head, to learn which
	// inheritable findings the base has too. Work that yields no such finding can be skipped.
	Inheriting bool

	mu       sync.Mutex
	findings []finding.Finding
}

// Report records findings. It may be called from several goroutines.
func (p *Pass) Report(findings ...finding.Finding) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.findings = append(p.findings, findings...)
}
