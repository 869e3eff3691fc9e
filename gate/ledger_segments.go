package gate

import (
	"bytes"
	"maps"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() {
	register(Check{Name: "ledger", In: Verify, Ledger: true, Run: checkLedger, Rules: []*finding.Rule{
		finding.SegmentChanged, finding.SegmentRemoved, finding.LedgerGap, finding.LedgerPruned, finding.ReceiptsLost, finding.LedgerStray,
		finding.SignerUnknown, finding.SignerReplaced, finding.SignerRevoked, finding.SignerUnrevoked, finding.SignerAdded,
		finding.PolicyUncommitted,
	}})
}

// A ledgerPass is the one reading of the ledger that its rules share.
type ledgerPass struct {
	*Pass
	// base is empty if the run has none.
	head, base *ledger.Tree
	// seals has every segment of the head. A seal that was not read, or is not valid, is nil.
	seals map[receipts.Segment]*receipts.Seal
	// policies has the digests in the receipts that were read.
	policies map[string]*policyUse
}

func checkLedger(p *Pass) (err error) {
	l := &ledgerPass{Pass: p, base: &ledger.Tree{}, seals: map[receipts.Segment]*receipts.Seal{}, policies: map[string]*policyUse{}}
	if l.head, err = ledger.ReadTree(p.Head.Files); err != nil {
		return err
	}
	if p.Base != nil {
		if l.base, err = ledger.ReadTree(p.Base.Files); err != nil {
			return err
		}
	}
	l.checkSigners()
	l.checkStrays()
	verifier := l.head.Verifier()
	if err := l.verifyAll(verifier, l.unproven(verifier)); err != nil {
		return err
	}
	l.checkGaps()
	l.checkPolicies()
	return l.checkRemovals()
}

// beforeCommit reports whether this is the git hook's run. It has just restored all that it could,
// and has nobody to approve, so what only a reviewer can settle is left to the review.
func (l *ledgerPass) beforeCommit() bool { return l.Base != nil && l.Base == l.LedgerBase }

// unproven returns the segments that need every signature checked: those that are new, and those
// whose seal does not cover their bytes. One with the base's object id is not even read.
func (l *ledgerPass) unproven(v *receipts.Verifier) (files []receipts.File) {
	sameTrust := true
	for name, before := range l.base.Signers {
		sameTrust = sameTrust && reflect.DeepEqual(before, l.head.Signers[name])
	}
	segments := l.head.Sorted()
	seals := make([]*receipts.Seal, len(segments))
	unchanged := func(s receipts.Segment) bool {
		id := l.head.Segments[s]
		return sameTrust && id != "" && id == l.base.Segments[s] && !s.IsCheckpoint()
	}
	var group sync.WaitGroup
	for worker, workers := 0, runtime.GOMAXPROCS(0); worker < workers; worker++ {
		group.Go(func() {
			var buffer bytes.Buffer
			for i := worker; i < len(segments); i += workers {
				if _, old := l.base.Segments[segments[i]]; old && !unchanged(segments[i]) {
					seals[i] = v.Intact(l.head.File(segments[i]), &buffer)
				}
			}
		})
	}
	group.Wait()
	for i, s := range segments {
		if l.seals[s] = seals[i]; seals[i] == nil && !unchanged(s) {
			files = append(files, l.head.File(s))
		}
	}
	return files
}

func (l *ledgerPass) verifyAll(v *receipts.Verifier, files []receipts.File) error {
	type kind struct {
		file  string
		rule  *finding.Rule
		level finding.Level
	}
	reported := map[kind]bool{}
	return v.Verify(files, func(r receipts.Result) {
		if r.Seal != nil {
			l.seals[r.File.Segment] = r.Seal
		}
		span := finding.Span{File: r.File.Name, Line: r.Line}
		if r.Problem == nil {
			l.notePolicy(r.Receipt.Policy(), span)
			return
		}
		f := segmentFinding(span, r.Problem)
		if k := (kind{span.File, f.Rule, f.Level}); !reported[k] {
			reported[k] = true
			l.Report(f)
		}
	})
}

func segmentFinding(span finding.Span, p *receipts.Problem) finding.Finding {
	switch p.Code {
	case receipts.NoKey, receipts.OnlyCarriedKey:
		return finding.SignerUnknown.At(span, "unknown signer: %s", p.Message)
	case receipts.MissingHead:
		return finding.ReceiptsLost.At(span, "the segment's first receipt links to one that was never sealed")
	case receipts.RevokedKey, receipts.OutsideWindow:
		f := finding.SignerRevoked.At(span, "%s: %s", p.Code.Kind(), p.Message)
		if p.Verdict == receipts.Valid {
			f.Level, f.Fix = finding.Warning, "check that the sealer made these calls before rotating their key"
		}
		return f
	}
	return finding.SegmentChanged.At(span, "%s: %s", p.Code.Kind(), p.Message)
}

// checkStrays is silent on a project that has no ledger, and may use the folder for its own ends.
func (l *ledgerPass) checkStrays() {
	for _, name := range l.head.Strays {
		if _, old := slices.BinarySearch(l.base.Strays, name); old || !strings.HasPrefix(path.Ext(name), ".json") {
			continue
		}
		f := finding.LedgerStray.At(finding.Span{File: name}, "this file is not a segment, so it is not checked")
		if posing, _ := path.Match(receipts.Dir+"/*/*.jsonl", name); posing && path.Base(name) != ledger.PlainLog {
			f.Level, f.Message = finding.Error, "this file lies where segments do, and is not named as one"
		} else if len(l.head.Segments) == 0 {
			continue
		}
		l.Report(f)
	}
}

func (l *ledgerPass) checkGaps() {
	for _, gap := range receipts.Gaps(l.seals) {
		if _, removed := l.base.Segments[gap.Missing]; removed {
			continue
		}
		f := finding.LedgerGap.At(finding.Span{File: gap.NamedBy.Path()}, "its seal names %s, which is missing", gap.Missing.Path()).About("", string(gap.Missing))
		// The listings show whether the base has the gap, so it need not be read all over again.
		if _, old := l.base.Segments[gap.NamedBy]; old {
			f.Level, f.Message, f.Inherited = finding.Warning, f.Message+" (as in the base)", true
		} else if l.beforeCommit() {
			f.Level = finding.Warning
		}
		l.Report(f)
	}
}

func (l *ledgerPass) checkRemovals() error {
	pruned := receipts.Pruned(l.seals)
	var removed []receipts.File
	for _, s := range l.base.Sorted() {
		if _, kept := l.head.Segments[s]; !kept && pruned[s] == "" {
			removed = append(removed, l.base.File(s))
		}
	}
	for _, checkpoint := range slices.Sorted(maps.Keys(l.seals)) {
		if _, old := l.base.Segments[checkpoint]; l.Base != nil && !old && checkpoint.IsCheckpoint() && l.seals[checkpoint] != nil {
			l.reportPruning(checkpoint)
		}
	}
	// Taking out a forgery that got in must not need the forgery put back.
	forged := map[receipts.Segment]bool{}
	err := l.base.Verifier().Verify(removed, func(r receipts.Result) {
		if r.Problem != nil && r.Problem.Verdict != receipts.Valid {
			forged[r.File.Segment] = true
		}
	})
	for _, file := range removed {
		f := finding.SegmentRemoved.At(finding.Span{File: file.Name}, "the segment was removed")
		if forged[file.Segment] && l.beforeCommit() {
			f.Level, f.Message = finding.Warning, "the segment, which did not verify, was removed"
		}
		l.Report(f)
	}
	return err
}

func (l *ledgerPass) reportPruning(checkpoint receipts.Segment) {
	pruned, others := l.seals[checkpoint].Pruned, 0
	var latest receipts.Segment
	for _, s := range pruned {
		if s.Signer() != checkpoint.Signer() {
			others++
		}
		if s.Time().After(latest.Time()) {
			latest = s
		}
	}
	f := finding.LedgerPruned.At(finding.Span{File: checkpoint.Path(), Line: 1}, "this checkpoint replaces %s up to %s, %d of them another signer's",
		text.Count(len(pruned), "segment"), latest.Time().Format(time.DateOnly), others)
	if others > 0 && !l.beforeCommit() {
		f.Level, f.Fix = finding.Error, "have a reviewer approve the change: by the Action's label, or with --approved"
	}
	l.Report(f)
}
