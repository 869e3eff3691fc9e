package receipts

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"time"
)

// A Receipt is one JSON object, read as whichever shape it has. Reading it proves nothing.
type Receipt struct {
	// text is the canonical form, and hash is its hash.
	text []byte
	hash Hash
	// top holds the object's members. claims holds the payload's or, in a flat shape, the same.
	top, claims members
	envelope    bool
	// signed is nil if there is no signature.
	signed                    []byte
	algorithm, kid, signature string
}

// Parse reads a receipt. The shape alone decides which bytes the signature must cover: trying each
// rule in turn would let a receipt choose.
func Parse(data []byte) (*Receipt, error) {
	data, err := canonical(data)
	if err != nil {
		return nil, err
	}
	r := &Receipt{text: data, hash: sha256.Sum256(data), top: value(data).members()}
	payload, signature := r.top.get("payload"), r.top.get("signature")
	if r.claims = payload.members(); r.claims == nil {
		r.claims = r.top
	}
	switch {
	case signature.is('{') && payload.is('{'):
		parts := signature.members()
		r.envelope, r.signed = true, payload
		r.algorithm, r.kid, r.signature = parts.get("alg").text(), parts.get("kid").text(), parts.get("sig").text()
	case signature.is('"'):
		r.algorithm, r.kid, r.signature = r.top.get("algorithm").text(), r.top.get("kid").text(), signature.text()
		if r.documentedFlat() {
			r.signed = r.top.without("signature", "public_key")
		} else {
			r.signed = r.top.without("signature")
		}
	}
	return r, nil
}

// documentedFlat reports whether r has the shape in protect-mcp's older guides.
func (r *Receipt) documentedFlat() bool {
	for _, name := range []string{"receipt_id", "issuer_id", "event_time", "tool_name", "decision"} {
		if r.top.get(name) == nil {
			return false
		}
	}
	return r.top.get("receipt_version").text() == "1.0" && r.top.get("payload") == nil
}

// claim returns the first of the named members that the signature covers.
func (r *Receipt) claim(names ...string) value {
	if v := r.claims.get(names...); v != nil || r.envelope {
		return v
	}
	return r.top.get(names...)
}

// KeyID returns the id of the key that is said to have signed.
func (r *Receipt) KeyID() string { return r.kid }

// Policy returns the digest of the policy that decided.
func (r *Receipt) Policy() string { return r.claim("policy_digest").text() }

func (r *Receipt) time() (time.Time, error) {
	return time.Parse(time.RFC3339, r.claim("issued_at", "event_time", "timestamp").text())
}

// Payload returns what the receipt says, as far as mcpgate's own have a member for it.
func (r *Receipt) Payload() Payload {
	at, _ := r.time()
	text := func(names ...string) string { return r.claim(names...).text() }
	hash := func(name string) Hash {
		h, _ := parseHash(text(name))
		return h
	}
	return Payload{
		Type: text("type"), Time: at, Previous: hash("previousReceiptHash"),
		RequestID: text("request_id"), Tool: text("tool_name", "tool"), Guard: text("guard"),
		Decision: text("decision"), Reason: text("reason", "reason_code"), Policy: r.Policy(),
		Rules: r.claim("rules").texts(), Input: hash("input_digest"),
		Outcome: text("outcome"), Output: hash("output_digest"),
	}
}

// parseHash reads 64 lower-case hex digits, with or without the prefix.
func parseHash(s string) (h Hash, ok bool) {
	s = strings.TrimPrefix(s, hashPrefix)
	if len(s) != 2*len(h) || !isHex(s) {
		return h, false
	}
	_, err := hex.Decode(h[:], []byte(s))
	return h, err == nil
}

func isHex(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'f') })
}

// carriedKey returns the key that the receipt offers for itself.
func (r *Receipt) carriedKey() (PublicKey, bool) {
	if v := r.claim("public_key", "verification_key"); v != nil {
		key, err := ParsePublicKey(v.text())
		return key, err == nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(r.claim("verification_jwk").members().get("x").text())
	if err != nil || len(raw) != len(PublicKey{}) {
		return PublicKey{}, false
	}
	return PublicKey(raw), true
}

// The members by which the shapes name the receipt before.
const (
	byHash         = "previousReceiptHash"
	byUnsignedHash = "parent_receipt_hash"
	byID           = "parent_receipt_id"
)

// A link is one way to name one receipt. The zero value names none.
type link struct {
	member string
	hash   Hash
}

// link returns the receipt's link, or the fault in it.
func (r *Receipt) link() (link, *Problem) {
	for _, name := range []string{byHash, byUnsignedHash, byID} {
		v := r.claim(name)
		if v == nil || string(v) == "null" || name != byHash && r.envelope {
			continue
		}
		if name == byID {
			return link{name, sha256.Sum256(v)}, nil
		}
		if hash, ok := parseHash(v.text()); ok {
			return link{name, hash}, nil
		}
		algorithm, digest, _ := strings.Cut(v.text(), ":")
		if algorithm != "" && digest != "" && algorithm != "sha256" && strings.Trim(algorithm, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			return link{}, undecidable(UnsupportedLink, "its link uses a hash other than SHA-256")
		}
		return link{}, invalid(MalformedLink, "its link is not sha256: and 64 lower-case hex digits")
	}
	return link{}, nil
}

// name returns the link of the given kind that a receipt after r would have.
func (r *Receipt) name(member string) link {
	switch member {
	case byUnsignedHash:
		return link{member, sha256.Sum256(r.top.without("signature"))}
	case byID:
		return link{member, sha256.Sum256(r.claim("receipt_id"))}
	}
	return link{member, r.hash}
}
