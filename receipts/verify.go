package receipts

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/text"
)

// A Verifier checks receipts against the keys that it was given, and no others.
type Verifier struct {
	// KeySet says that the keys were picked for these receipts, so that one which names no key and
	// fits none is invalid. Otherwise it may just be a stranger's.
	KeySet bool
	// Previous, if set, is the receipt that the first must follow.
	Previous *Receipt
	// Chain also demands that the files, and the receipts of a bundle, link up with each other.
	Chain bool
	// RequireWindow makes a receipt undecidable if its key is trusted for all time.
	RequireWindow bool

	keys []*checker
}

// NewVerifier returns a verifier that trusts the signers.
func NewVerifier(signers []Signer) *Verifier {
	v := &Verifier{}
	for _, s := range signers {
		v.keys = append(v.keys, newChecker(s))
	}
	return v
}

// alone runs the checks that need no other receipt. It returns the key that signed, if one did.
// segment is the name of the segment that holds r, if one does.
func (v *Verifier) alone(r *Receipt, segment Segment) (*Signer, *Problem) {
	_, badLink := r.link()
	if r.signed == nil {
		return nil, undecidable(Unsigned, "it has no signature")
	}
	var signingInput, mismatch, issuer, shape, window, revoked *Problem
	if r.envelope {
		if r.claims.get("signature") != nil {
			signingInput = invalid(SignedSignature, "its payload has a signature member")
		}
		if id := r.claims.get("issuer_id"); id != nil && id.text() != r.kid {
			issuer = invalid(IssuerMismatch, "its kid is not the issuer_id that was signed")
		}
		if len(r.top) != 2 {
			shape = undecidable(Malformed, "it has members beside payload and signature, which nothing signs")
		}
	}
	key, signature := v.signerOf(r)
	if key != nil {
		if carried, ok := r.carriedKey(); ok && carried != key.Key && !r.documentedFlat() {
			mismatch = invalid(KeyMismatch, "it carries a key other than the trusted one")
		}
		window, revoked = key.checkWindow(r, v.RequireWindow), key.checkRevocation(r, segment)
	}
	return key, worst(signingInput, signature, mismatch, issuer, badLink, window, revoked, shape)
}

func (v *Verifier) signerOf(r *Receipt) (*Signer, *Problem) {
	if r.algorithm != "EdDSA" && (r.envelope || r.algorithm != "" && !strings.EqualFold(r.algorithm, "ed25519")) {
		return nil, undecidable(UnknownAlgorithm, "it is signed with %q, not EdDSA", text.Clip(r.algorithm, 32))
	}
	signature, err := hex.DecodeString(r.signature)
	carried, carries := r.carriedKey()
	expected := false
	// Ids are not unique, so each key that fits is tried.
	for _, key := range v.keys {
		if key.ID != "" && r.kid != "" && key.ID != r.kid {
			continue
		}
		if err == nil && key.verify(r.signed, signature) {
			return &key.Signer, nil
		}
		expected = expected || v.KeySet || key.ID == "" || r.kid != "" || carries && carried == key.Key
	}
	kid := text.Clip(r.kid, 64)
	switch {
	case expected:
		return nil, invalid(BadSignature, "the signature does not match the content")
	case v.KeySet:
		return nil, undecidable(NotInKeySet, "the key set has no key %q", kid)
	case carries:
		return nil, undecidable(OnlyCarriedKey, "the only key for it is the one that it carries, which proves nothing")
	}
	return nil, undecidable(NoKey, "no trusted key has the id %q", kid)
}

func (s *Signer) checkWindow(r *Receipt, required bool) *Problem {
	if s.From.IsZero() && s.Until.IsZero() {
		if required {
			return undecidable(NoTime, "its key has neither valid_from nor valid_until")
		}
		return nil
	}
	at, err := r.time()
	switch {
	case err != nil:
		return undecidable(NoTime, "its key is valid for a time, and it gives no RFC 3339 time")
	case at.Before(s.From) || !s.Until.IsZero() && !at.Before(s.Until):
		return invalid(OutsideWindow, "its key was not valid at %s", at.Format(time.RFC3339))
	}
	return nil
}

func (s *Signer) checkRevocation(r *Receipt, segment Segment) *Problem {
	switch {
	case s.Revoked == nil || segment != "" && slices.Contains(s.Revoked.Keep, segment):
		return nil
	case segment != "" && !r.isSeal():
		// These waited in a spool while the key was revoked. Whoever seals them answers for them.
		return problem(Valid, RevokedKey, "it is signed by %s, which is revoked", s.Key.Name())
	}
	return invalid(RevokedKey, "it is signed by %s, which is revoked", s.Key.Name())
}
