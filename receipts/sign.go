package receipts

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// version is that of every format here: a payload's v, and a key file's version.
const version = 1

// The values of payload.type that mcpgate writes.
const (
	TypeDecision   = "protectmcp:decision"
	TypeOutcome    = "mcpgate:outcome"
	TypeSeal       = "mcpgate:seal"
	TypeCheckpoint = "mcpgate:checkpoint"
)

// The decisions, in the draft's words.
const (
	Allow = "allow"
	Deny  = "deny"
	Ask   = "require_approval"
)

// The outcomes. Blocked means that the guard kept the result from the model.
const (
	Succeeded = "ok"
	Failed    = "error"
	Blocked   = "blocked"
)

// A Hash is a SHA-256. The zero value stands for none.
type Hash [sha256.Size]byte

const hashPrefix = "sha256:"

func (h Hash) String() string { return string(h.appendTo(nil)) }

func (h Hash) appendTo(dst []byte) []byte { return hex.AppendEncode(append(dst, hashPrefix...), h[:]) }

// Salted returns the digest that a receipt holds of an input or output: SHA-256(salt, data).
func Salted(salt, data []byte) (sum Hash) {
	h := sha256.New()
	h.Write(salt)
	h.Write(data)
	h.Sum(sum[:0])
	return sum
}

// A Payload is what a receipt says. Members with a zero value are left out.
type Payload struct {
	Type     string
	Time     time.Time
	Previous Hash

	// RequestID is the same in a call's decision and in its outcome.
	RequestID, Tool string
	// Guard notes that the relay's guard was muted or paused.
	Guard string

	Decision, Reason, Policy string
	Rules                    []string
	Input                    Hash

	Outcome string
	Output  Hash

	// These are a [Seal]'s.
	count           int
	body            Hash
	parents, pruned []string
}

// Append signs p and appends the receipt's line to dst. It returns the link for the next receipt.
// A relay does this twice in each call, so the members are written straight in canonical order.
func (k Key) Append(dst []byte, p *Payload) (out []byte, link Hash) {
	start := len(dst)
	o := object(append(dst, `{"payload":{`...))
	signedFrom := len(o) - 1
	o.number("count", p.count)
	o.text("decision", p.Decision)
	o.text("guard", p.Guard)
	o.hash("input_digest", p.Input)
	o.name("issued_at")
	o = append(p.Time.UTC().AppendFormat(append(o, '"'), "2006-01-02T15:04:05.000Z"), '"')
	o.text("issuer_id", k.ID)
	o.text("outcome", p.Outcome)
	o.hash("output_digest", p.Output)
	o.list("parents", p.parents)
	o.text("policy_digest", p.Policy)
	o.hash("previousReceiptHash", p.Previous)
	o.list("pruned", p.pruned)
	o.text("reason", p.Reason)
	o.text("request_id", p.RequestID)
	o.list("rules", p.Rules)
	o.hash("segment_digest", p.body)
	o.text("tool_name", p.Tool)
	o.text("type", p.Type)
	o.number("v", version)
	o = append(o, '}')
	signature := ed25519.Sign(k.private, o[signedFrom:])

	o = append(o, `,"signature":{"alg":"EdDSA"`...)
	o.text("kid", k.ID)
	o = append(hex.AppendEncode(append(o, `,"sig":"`...), signature), `"}}`...)
	return append(o, '\n'), sha256.Sum256(o[start:])
}

// An object is JSON text that ends inside an object.
type object []byte

func (o *object) name(name string) {
	if (*o)[len(*o)-1] != '{' {
		*o = append(*o, ',')
	}
	*o = append(append(append(*o, '"'), name...), `":`...)
}

func (o *object) quote(s string) {
	*o, _ = jsontext.AppendQuote(*o, s) // the error only says that it replaced invalid UTF-8
}

func (o *object) text(name, value string) {
	if value != "" {
		o.name(name)
		o.quote(value)
	}
}

func (o *object) number(name string, value int) {
	if value != 0 {
		o.name(name)
		*o = strconv.AppendInt(*o, int64(value), 10)
	}
}

func (o *object) hash(name string, value Hash) {
	if value != (Hash{}) {
		o.name(name)
		*o = append(value.appendTo(append(*o, '"')), '"')
	}
}

func (o *object) list(name string, values []string) {
	if len(values) == 0 {
		return
	}
	o.name(name)
	separator := byte('[')
	for _, value := range values {
		*o, separator = append(*o, separator), ','
		o.quote(value)
	}
	*o = append(*o, ']')
}
