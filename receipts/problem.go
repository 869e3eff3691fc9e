package receipts

import "fmt"

// A Verdict says whether a receipt can be relied on.
type Verdict string

// The verdicts. Undecidable is no sign of tampering: a key is missing, or the shape is unknown.
const (
	Valid       Verdict = "valid"
	Undecidable Verdict = "undecidable"
	Invalid     Verdict = "invalid"
)

// And returns the verdict on both. A check that failed outranks one that could not run.
func (v Verdict) And(other Verdict) Verdict {
	if v == Invalid || other == Valid {
		return v
	}
	return other
}

// A Code names a kind of problem. Those that @veritasacta/verify has are spelt as it spells them.
type Code string

// The codes of invalid receipts.
const (
	BadSignature    Code = "invalid_signature"
	KeyMismatch     Code = "key_mismatch"
	IssuerMismatch  Code = "issuer_kid_mismatch"
	SignedSignature Code = "signature_in_signing_input"
	MalformedLink   Code = "malformed_chain_link"
	ChainBreak      Code = "chain_break"
	OutsideWindow   Code = "key_outside_validity_window"
	RevokedKey      Code = "key_revoked"
	BrokenSeal      Code = "seal_mismatch"
	MissingSegment  Code = "segment_missing"
)

// The codes of undecidable receipts.
const (
	Malformed        Code = "malformed"
	Unsigned         Code = "unsigned"
	NoKey            Code = "no_public_key"
	OnlyCarriedKey   Code = "embedded_key_rejected"
	NotInKeySet      Code = "jwks_fetch_failed"
	UnknownAlgorithm Code = "unsupported_algorithm"
	UnsupportedLink  Code = "unsupported_chain_hash_algorithm"
	NoTime           Code = "key_window_unverifiable"
)

// The codes of remarks on valid receipts, besides [RevokedKey].
const (
	NullLink    Code = "null_chain_link"
	MissingHead Code = "chain_starts_earlier"
)

// Kind sorts the codes for a reader: above all, a tampered receipt from a broken chain.
func (c Code) Kind() string {
	switch c {
	case BadSignature, KeyMismatch, IssuerMismatch, SignedSignature:
		return "tampered receipt"
	case ChainBreak, MalformedLink, BrokenSeal, MissingSegment:
		return "broken chain"
	case OutsideWindow, RevokedKey:
		return "untrusted key"
	case NoKey, OnlyCarriedKey, NotInKeySet:
		return "unknown key"
	case Malformed:
		return "malformed"
	}
	return "cannot verify"
}

// A Problem is a fault in a receipt or, with the verdict [Valid], a remark on it.
type Problem struct {
	File string `json:"file"`
	// Line is zero for the file as a whole.
	Line    int     `json:"line,omitzero"`
	Verdict Verdict `json:"outcome"`
	Code    Code    `json:"error"`
	Message string  `json:"message"`
}

func problem(verdict Verdict, code Code, format string, args ...any) *Problem {
	return &Problem{Verdict: verdict, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(code Code, format string, args ...any) *Problem {
	return problem(Invalid, code, format, args...)
}

func undecidable(code Code, format string, args ...any) *Problem {
	return problem(Undecidable, code, format, args...)
}

// worst returns the first of the gravest problems, or nil.
func worst(problems ...*Problem) (first *Problem) {
	for _, p := range problems {
		if p != nil && (first == nil || first.Verdict.And(p.Verdict) != first.Verdict) {
			first = p
		}
	}
	return first
}
