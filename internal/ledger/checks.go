package ledger

import (
	"slices"

	"github.com/mcpgate/mcpgate/receipts"
)

// A Check is the result of one kind of check over all the receipts.
type Check struct {
	Name string `json:"name"`
	// Status is passed, failed, undecidable or unknown.
	Status string `json:"status"`
}

// conclude fills in Checks, in the order of @veritasacta/verify, and KeyStatus. A receipt is reported
// with its gravest fault alone, which may hide others, so nothing has passed unless all is valid.
func (s *Summary) conclude() {
	saw := func(codes ...receipts.Code) bool {
		return slices.ContainsFunc(codes, func(c receipts.Code) bool { return s.seen[c] })
	}
	allValid := s.Valid && s.Total > 0
	check := func(name string, failure receipts.Code, obstacles ...receipts.Code) Check {
		switch {
		case saw(failure):
			return Check{name, "failed"}
		case saw(obstacles...):
			return Check{name, "undecidable"}
		case allValid:
			return Check{name, "passed"}
		}
		return Check{name, "unknown"}
	}
	s.Checks = []Check{
		check("signing_input", receipts.SignedSignature),
		check("signature", receipts.BadSignature, receipts.Unsigned, receipts.UnknownAlgorithm, receipts.NoKey, receipts.OnlyCarriedKey, receipts.NotInKeySet),
		check("carried_key", receipts.KeyMismatch),
		check("issuer", receipts.IssuerMismatch),
		check("link_syntax", receipts.MalformedLink, receipts.UnsupportedLink),
		check("window", receipts.OutsideWindow, receipts.NoTime),
		check("predecessor", receipts.ChainBreak, receipts.MissingHead),
	}
	switch {
	case saw(receipts.RevokedKey):
		s.KeyStatus = "revoked"
	case saw(receipts.OutsideWindow):
		s.KeyStatus = "outside_window"
	case allValid:
		s.KeyStatus = "trusted"
	default:
		s.KeyStatus = "unknown"
	}
}

// Source names where the trusted keys come from: key, jwks or local.
func (t Trust) Source() string {
	switch {
	case t.Key != "":
		return "key"
	case t.JWKS != nil:
		return "jwks"
	}
	return "local"
}
