package gate

import (
	"cmp"
	"errors"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
)

// A Result is the outcome of a run.
type Result struct {
	// Findings are sorted, the worst first. Waived are those that a waiver excused.
	Findings, Waived []finding.Finding
	NotRun           []NotRun
}

// NotRun is a check that gave no answer, or only part of one.
type NotRun struct {
	Check string
	// Err is why it could not run. It is nil for a check that --offline left out.
	Err error
}

// Err joins the errors of the checks that could not run.
func (r *Result) Err() error {
	var errs []error
	for _, n := range r.NotRun {
		errs = append(errs, n.Err)
	}
	return errors.Join(errs...)
}

// Run runs the suite's checks.
func Run(in Input) *Result { return run(in, checks) }

func run(in Input, all []Check) *Result {
	type outcome struct {
		findings []finding.Finding
		err      error
	}
	outcomes := make([]*outcome, len(all))
	var wg sync.WaitGroup
	for i, c := range all {
		if c.In&in.Suite != 0 && (!c.Online || !in.Offline) {
			wg.Go(func() {
				findings, err := c.run(in)
				outcomes[i] = &outcome{findings, err}
			})
		}
	}
	wg.Wait()

	r := &Result{}
	judged := map[string]bool{} // by rule: whether every check that can report it has run
	for i, c := range all {
		o := outcomes[i]
		complete := o != nil && o.err == nil
		for _, rule := range c.Rules {
			others, seen := judged[rule.ID]
			judged[rule.ID] = complete && (others || !seen)
		}
		if c.In&in.Suite == 0 {
			continue
		}
		if o = cmp.Or(o, &outcome{}); !complete {
			r.NotRun = append(r.NotRun, NotRun{c.Name, o.err})
		}
		r.Findings = append(r.Findings, o.findings...)
	}
	r.waive(in, judged)
	finding.Sort(r.Findings)
	finding.Sort(r.Waived)
	return r
}

// run runs the check, and lowers the findings that are approved or inherited.
func (c Check) run(in Input) ([]finding.Finding, error) {
	p := &Pass{Input: in, Policy: in.InEffect()}
	if c.Ledger {
		p.Base = cmp.Or(in.Base, in.LedgerBase)
	}
	err := c.Run(p)
	inherited := sync.OnceValue(func() map[string]finding.Finding {
		before := &Pass{Input: in, Policy: p.Base.Manifest.Policy, Inheriting: true}
		before.Head, before.Base, before.LedgerBase, before.Tracked = p.Base, nil, nil, nil
		_ = c.Run(before) // what the base cannot be shown to have is not inherited
		fingerprints := map[string]finding.Finding{}
		for _, f := range before.findings {
			fingerprints[f.Fingerprint()] = f
		}
		return fingerprints
	})
	for i := range p.findings {
		f := &p.findings[i]
		// Evidence is of the head, and the base's ledger is too long to read again.
		repeatable := in.Base != nil && !c.Online && !c.Ledger && c.In&Live == 0 && !f.Rule.NeedsApproval
		if repeatable || f.Rule.Inheritable && p.Base != nil {
			old := inherited()[f.Fingerprint()]
			f.Inherited = old.Level == f.Level && (f.Rule.Inheritable || old.Message == f.Message)
		}
		switch {
		case f.Level != finding.Error:
		case f.Rule.NeedsApproval && in.Approved:
			f.Level, f.Message = finding.Note, f.Message+" (approved)"
		case f.Rule.Inheritable && f.Inherited:
			f.Level, f.Message = finding.Warning, f.Message+" (as in the base)"
		}
	}
	return p.findings, err
}

// Stopped is the result of a run that err kept from starting.
func Stopped(err error) Result { return Result{NotRun: []NotRun{{Check: "anything", Err: err}}} }
