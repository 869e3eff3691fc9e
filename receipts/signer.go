package receipts

import (
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
)

// SignerDir is the folder of a project that holds the public keys which it trusts.
const SignerDir = ".mcpm/signers"

// SignerPath returns the file, in a project, of the signer with that name.
func SignerPath(name string) string { return SignerDir + "/" + name + ".json" }

// A Signer is a trusted public key.
type Signer struct {
	Key PublicKey
	// ID is the kid that it answers to. Without one it answers to any.
	ID string
	// From and Until, where set, bound the time that a receipt may claim. Until is excluded.
	From, Until time.Time
	Revoked     *Revocation
}

// A Revocation ends the trust in a key. It goes by content, since a thief can sign any date.
type Revocation struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	// Keep names the key's segments that stay trusted.
	Keep []Segment `json:"keep"`
}

// Signer returns the key as a signer under its recommended id.
func (p PublicKey) Signer() Signer { return Signer{Key: p, ID: p.ID()} }

// jwk is a signer as RFC 8037 writes it, with the draft's window and a signer file's own members.
type jwk struct {
	Version int         `json:"version,omitzero"`
	Type    string      `json:"kty"`
	Curve   string      `json:"crv"`
	ID      string      `json:"kid"`
	X       string      `json:"x"`
	Use     string      `json:"use"`
	From    time.Time   `json:"valid_from,omitzero"`
	Until   time.Time   `json:"valid_until,omitzero"`
	Revoked *Revocation `json:"revoked,omitzero"`
}

type jwks struct {
	Keys []jwk `json:"keys"`
}

func (s Signer) jwk() jwk {
	return jwk{0, "OKP", "Ed25519", s.ID, base64.RawURLEncoding.EncodeToString(s.Key[:]), "sig", s.From, s.Until, s.Revoked}
}

func (j jwk) isEd25519() bool { return j.Type == "OKP" && j.Curve == "Ed25519" }

func (j jwk) signer() (Signer, error) {
	raw, err := base64.RawURLEncoding.DecodeString(j.X)
	if err != nil || len(raw) != len(PublicKey{}) || !j.isEd25519() {
		return Signer{}, fmt.Errorf("key %q is not an Ed25519 key with 32 bytes of base64url in x", text.Clip(j.ID, 64))
	}
	return Signer{PublicKey(raw), j.ID, j.From, j.Until, j.Revoked}, nil
}

// File returns the signer's file. It depends on nothing but s, so branches that add it agree.
func (s Signer) File() []byte {
	file := s.jwk()
	file.Version = version
	return indented(file)
}

// ParseSigner reads a file of [SignerDir].
func ParseSigner(data []byte) (Signer, error) {
	var file jwk
	if err := text.Unmarshal(data, &file); err != nil {
		return Signer{}, fmt.Errorf("it is not a JSON Web Key: %w", err)
	}
	if file.Version > version {
		return Signer{}, errors.New("it was written by a newer mcpgate")
	}
	signer, err := file.signer()
	if err == nil && signer.ID != signer.Key.ID() {
		err = errors.New("its kid does not belong to its key")
	}
	return signer, err
}

// JWKS returns the signers as a JSON Web Key Set. Other verifiers know nothing of revocation, so a
// revoked key's window ends when it was revoked.
func JWKS(signers []Signer) []byte {
	var set jwks
	for _, s := range signers {
		if s.Revoked != nil {
			s.Until, s.Revoked = s.Revoked.At, nil
		}
		set.Keys = append(set.Keys, s.jwk())
	}
	return indented(set)
}

// ParseJWKS returns the Ed25519 keys of a JSON Web Key Set.
func ParseJWKS(data []byte) ([]Signer, error) {
	var set jwks
	if err := text.Unmarshal(data, &set); err != nil {
		return nil, fmt.Errorf("not a JSON Web Key Set: %w", err)
	}
	var signers []Signer
	for _, key := range set.Keys {
		if !key.isEd25519() {
			continue
		}
		signer, err := key.signer()
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	if len(signers) == 0 {
		return nil, errors.New(`it has no Ed25519 key under "keys"`)
	}
	return signers, nil
}

func indented[T any](value T) []byte {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // this package's types hold only strings, numbers and times
	}
	return append(data, '\n')
}
