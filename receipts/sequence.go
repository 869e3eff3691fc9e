package receipts

import (
	"crypto/sha256"
	"hash"
	"slices"
	"time"
)

// A sequence runs the checks that compare a receipt with those before it.
type sequence struct {
	verifier *Verifier
	report   func(Result)
	// previous is what the next receipt must follow. At a file's start it is nil, but for Verifier.Previous.
	previous *Receipt
	file     fileState
	// heads and tails are the ends of the files, for Verifier.Chain.
	heads []head
	tails map[link]bool
	// taintedTails counts the files whose last receipt was altered, so that the next cannot link to it.
	taintedTails int
}

type fileState struct {
	records int
	// ending is that of the first line. A checkout may turn every LF into CRLF, but not just some.
	ending      string
	mixedEnding bool
	// body and count cover the lines since the last seal.
	body  hash.Hash
	count int
	// tainted says that the last record was altered or unreadable, and damaged that any was, or was
	// out of place. What must then fail too is not reported, so that the report points at the cause.
	tainted, damaged bool
	sealed           bool
}

type head struct {
	Result
	link link
	at   time.Time
}

func newSequence(v *Verifier, report func(Result)) *sequence {
	return &sequence{verifier: v, report: report, previous: v.Previous, file: fileState{body: sha256.New()}, tails: map[link]bool{}}
}

func (s *sequence) emit(result Result, p *Problem) {
	if result.Problem = p; p != nil {
		p.File, p.Line = result.File.Name, result.Line
	}
	s.report(result)
}

func (s *sequence) add(it *item) {
	if it.data == nil {
		s.endFile(it.file)
		return
	}
	f, r := &s.file, it.receipt
	result, p := Result{File: it.file, Line: it.line, Receipt: r}, it.problem
	if ending := string(it.data[len(it.text()):]); f.records == 0 {
		f.ending = ending
	} else if ending != f.ending {
		f.mixedEnding = true
	}
	if r != nil {
		p = worst(p, s.follow(it, &result))
	}
	if f.sealed && it.file.Segment != "" && r != nil {
		p = worst(p, invalid(BrokenSeal, "it comes after the segment's seal"))
	}
	if r != nil && r.isSeal() {
		p = worst(p, s.seal(it, &result))
		f.sealed, f.count = true, 0
		f.body.Reset()
	} else {
		f.count++
		f.body.Write(it.text())
		f.body.Write([]byte("\n"))
	}
	f.records++
	f.tainted = r == nil || it.problem != nil && it.problem.Verdict == Invalid && it.problem.Code != RevokedKey && it.problem.Code != OutsideWindow
	f.damaged = f.damaged || f.tainted || p != nil && p.Code == ChainBreak
	if f.records == 1 && s.verifier.Chain && it.file.Segment == "" && r != nil && (p == nil || p.Verdict == Valid) {
		link, _ := r.link()
		at, _ := r.time()
		s.heads = append(s.heads, head{Result{File: it.file, Line: it.line}, link, at})
		result.Starts = link.member == ""
	}
	s.previous = r
	s.emit(result, p)
}

// follow checks the receipt's link.
func (s *sequence) follow(it *item, result *Result) *Problem {
	r, first := it.receipt, s.file.records == 0
	link, bad := r.link()
	linked := link.member != ""
	result.Starts = r.signed != nil && (first || !linked && bad == nil)
	switch {
	case bad != nil || s.file.tainted || it.listed && !s.verifier.Chain:
	case !linked && first && s.previous != nil:
		return invalid(ChainBreak, "it has no link to the previous receipt")
	case !linked && !first && it.file.Segment != "":
		return invalid(ChainBreak, "it has no link to the line before it")
	case !linked && string(r.claim(byHash)) == "null":
		return problem(Valid, NullLink, "its link is null, where a chain's first receipt should have none")
	case !linked:
	case s.previous == nil && (!s.verifier.Chain || it.file.Segment != ""):
		return problem(Valid, MissingHead, "it links to a receipt that is not here")
	case s.previous != nil && s.previous.name(link.member) != link:
		return invalid(ChainBreak, "it does not follow the receipt before it: one was removed, moved or added")
	}
	return nil
}

func (s *sequence) seal(it *item, result *Result) *Problem {
	r, f, segment := it.receipt, &s.file, it.file.Segment
	named := segment == "" || segment.sealedBy(r) && sha256.Sum256(it.text()) == r.hash && !f.mixedEnding && f.ending != "" && f.ending != "\r"
	switch {
	case !named && !f.damaged:
		return invalid(BrokenSeal, "the seal is not the one that the file's name stands for, byte for byte")
	case segment != "" && it.signer != nil && it.signer.Key.Name() != segment.Signer():
		return invalid(BrokenSeal, "it is sealed by %s, in another signer's folder", it.signer.Key.Name())
	case segment != "" && named && it.problem == nil:
		result.Seal = r.seal()
	}
	if !f.damaged && !r.covers(f.count, Hash(f.body.Sum(nil))) {
		return invalid(BrokenSeal, "the lines before the seal are not those that were sealed")
	}
	return nil
}

func (s *sequence) endFile(file *File) {
	switch f := s.file; {
	case file.Segment != "" && !f.sealed && !f.tainted:
		s.emit(Result{File: file}, invalid(BrokenSeal, "the segment has no seal: its end was cut off"))
	case f.records == 0:
		s.emit(Result{File: file}, undecidable(Malformed, "it holds no receipt"))
	}
	if s.file.tainted {
		s.taintedTails++
	}
	if s.verifier.Chain && s.previous != nil {
		for _, member := range []string{byHash, byUnsignedHash, byID} {
			s.tails[s.previous.name(member)] = true
		}
	}
	s.file.body.Reset()
	s.previous, s.file = nil, fileState{body: s.file.body}
}

// joinFiles checks that each file but the earliest continues another, or starts a chain.
// A shell lists files by name, so their order says nothing.
func (s *sequence) joinFiles() {
	slices.SortStableFunc(s.heads, func(a, b head) int { return a.at.Compare(b.at) })
	earliest := func(h head) bool { return h.at.Equal(s.heads[0].at) }
	excused := !slices.ContainsFunc(s.heads, func(h head) bool { return earliest(h) && h.link.member == "" })
	if s.verifier.Previous != nil {
		excused = false
		s.tails[s.verifier.Previous.name(byHash)] = true
	}
	for _, h := range s.heads {
		h.Starts, h.Revises = true, true
		switch {
		case h.link.member == "":
		case s.tails[h.link]:
			delete(s.tails, h.link)
		case s.taintedTails > 0:
			s.taintedTails--
		case earliest(h) && excused:
			excused = false
			s.emit(h.Result, problem(Valid, MissingHead, "it links to a receipt that is not here"))
		default:
			s.emit(h.Result, invalid(ChainBreak, "the receipt that it follows is in none of the files, or another follows it too"))
		}
	}
}
