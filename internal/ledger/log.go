package ledger

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/receipts"
)

// A Filter picks calls. Its zero value picks all.
type Filter struct {
	// Until is excluded.
	Since, Until time.Time
	// Tool is a name or a pattern with *, in any case. Signer is as for [View.Revoke].
	Tool, Decision, Signer string
	// Last keeps only so many of the latest.
	Last int
}

// A Call is a decision and what came of it.
type Call struct {
	Time      time.Time `json:"time"`
	Tool      string    `json:"tool"`
	Decision  string    `json:"decision"`
	Rules     []string  `json:"rules,omitempty"`
	Guard     string    `json:"guard,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Policy    string    `json:"policyDigest,omitempty"`
	RequestID string    `json:"requestId,omitempty"`
	Signer    string    `json:"signer"`
	Sealed    bool      `json:"sealed"`
	File      string    `json:"file"`
	Line      int       `json:"line"`
	// Problem is set if the decision or its outcome does not verify.
	Problem receipts.Code `json:"problem,omitempty"`
	// Input is there if this machine has it. Credentials in it are masked.
	Input string `json:"input,omitempty"`

	digest, outcomeKey string
}

// Log returns the project's calls, sealed or not, oldest first.
func (v *View) Log(f Filter) ([]Call, error) {
	stores, err := storesOf(v.root)
	if err != nil {
		return nil, err
	}
	known := localSigners(stores)
	maps.Copy(known, v.signers)
	if f.Signer != "" {
		signer, err := pick(known, f.Signer)
		if err != nil {
			return nil, err
		}
		f.Signer = signer.Key.Name()
	}
	all, err := v.Receipts()
	if err != nil {
		return nil, err
	}
	calls, err := f.readLast(since(all.Files, f.Since), known)
	if err != nil {
		return nil, err
	}
	return calls, addInputs(v.root, calls)
}

// since returns the files that can hold a call from the time on. A segment's name has the second of its last receipt.
func since(files []receipts.File, from time.Time) []receipts.File {
	return slices.DeleteFunc(slices.Clone(files), func(file receipts.File) bool {
		return file.Segment != "" && file.Segment.Time().Add(time.Second).Before(from)
	})
}

// readLast is [Filter.read] that heeds Last. It goes ever further back, until it has that many calls.
func (f Filter) readLast(files []receipts.File, signers map[string]receipts.Signer) ([]Call, error) {
	if f.Last <= 0 {
		return f.read(files, signers)
	}
	var ends []time.Time
	for _, file := range files {
		if file.Segment != "" {
			ends = append(ends, file.Segment.Time())
		}
	}
	slices.SortFunc(ends, time.Time.Compare)
	for back := 1; ; back *= 8 {
		var from time.Time
		if back <= len(ends)/2 {
			from = ends[len(ends)-back]
		}
		calls, err := f.read(since(files, from), signers)
		calls = calls[max(len(calls)-f.Last, 0):]
		if err != nil || from.IsZero() || len(calls) == f.Last && !calls[0].Time.Before(from) {
			return calls, err
		}
	}
}

// An outcome is what came of a call.
type outcome struct {
	time    time.Time
	word    string
	problem receipts.Code
}

func (f Filter) read(files []receipts.File, signers map[string]receipts.Signer) ([]Call, error) {
	names := map[string]string{}
	for name, s := range signers {
		names[s.ID] = name
	}
	var calls []Call
	outcomes := map[string][]outcome{}
	err := verifierOf(signers).Verify(files, func(r receipts.Result) {
		if r.Receipt == nil {
			return
		}
		p, kid := r.Receipt.Payload(), r.Receipt.KeyID()
		c := Call{
			Time: p.Time, Tool: p.Tool, Decision: p.Decision, Rules: p.Rules, Guard: p.Guard, Outcome: p.Outcome,
			Policy: p.Policy, RequestID: p.RequestID, Signer: cmp.Or(names[kid], kid),
			Sealed: r.File.Segment != "", File: r.File.Name, Line: r.Line, digest: p.Input.String(),
		}
		if r.Problem != nil && r.Problem.Verdict != receipts.Valid {
			c.Problem = r.Problem.Code
		}
		switch {
		case p.Type == receipts.TypeOutcome && f.Decision != receipts.Deny:
			outcomes[kid+c.RequestID] = append(outcomes[kid+c.RequestID], outcome{c.Time, c.Outcome, c.Problem})
		case p.Type != receipts.TypeOutcome && c.Decision != "" && f.picks(c):
			c.outcomeKey = kid + c.RequestID
			calls = append(calls, c)
		}
	})
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Time.Compare(b.Time) })
	for i := range calls {
		// An id can be used again, so a decision gets the first outcome that is not before it.
		c := &calls[i]
		later := slices.DeleteFunc(slices.Clone(outcomes[c.outcomeKey]), func(o outcome) bool { return o.time.Before(c.Time) })
		if len(later) > 0 && c.Decision != receipts.Deny {
			o := slices.MinFunc(later, func(a, b outcome) int { return a.time.Compare(b.time) })
			c.Outcome, c.Problem = o.word, cmp.Or(c.Problem, o.problem)
		}
	}
	return calls, err
}

func (f Filter) picks(c Call) bool {
	tool, _ := path.Match(strings.ToLower(f.Tool), strings.ToLower(c.Tool))
	return !c.Time.Before(f.Since) && (f.Until.IsZero() || c.Time.Before(f.Until)) && (f.Tool == "" || tool) &&
		(f.Decision == "" || f.Decision == c.Decision) && (f.Signer == "" || f.Signer == c.Signer)
}

func addInputs(root string, calls []Call) error {
	byDigest := map[string]*Call{}
	for i := range calls {
		byDigest[calls[i].digest] = &calls[i]
	}
	for d, err := range Details(root) {
		if err != nil {
			return err
		}
		if c := byDigest[d.Digest]; c != nil {
			c.Input = detect.Redact(d.Input)
		}
	}
	return nil
}
