package receipts

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"github.com/mcpgate/mcpgate/internal/text"
)

// A PublicKey is an Ed25519 public key.
type PublicKey [ed25519.PublicKeySize]byte

// ParsePublicKey reads 64 hex digits.
func ParsePublicKey(digits string) (PublicKey, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(digits))
	if err != nil || len(raw) != len(PublicKey{}) {
		return PublicKey{}, errors.New("a public key is 64 hex digits")
	}
	return PublicKey(raw), nil
}

func (p PublicKey) String() string { return hex.EncodeToString(p[:]) }

// Name is what files and folders call the key: its first 16 hex digits.
func (p PublicKey) Name() string { return p.String()[:16] }

// ID returns the kid that the draft recommends: a prefix and the key's first 12 Base58 digits.
func (p PublicKey) ID() string {
	const bitcoin = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	const bigInt = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"
	zeros := len(p) - len(bytes.TrimLeft(p[:], "\x00"))
	digits := []byte(strings.Repeat("0", zeros) + new(big.Int).SetBytes(p[:]).Text(58))[:12]
	for i, d := range digits {
		digits[i] = bitcoin[strings.IndexByte(bigInt, d)]
	}
	return "sb:issuer:" + string(digits)
}

// A Key signs receipts.
type Key struct {
	// ID is the kid that its receipts carry.
	ID      string
	private ed25519.PrivateKey
}

// NewKey returns the key that a secret seed gives.
func NewKey(seed [ed25519.SeedSize]byte) Key {
	key := Key{private: ed25519.NewKeyFromSeed(seed[:])}
	key.ID = key.Public().ID()
	return key
}

// Public returns the half that verifies.
func (k Key) Public() PublicKey { return PublicKey(k.private[ed25519.SeedSize:]) }

// keyFile is protect-mcp's key file, with a version.
type keyFile struct {
	Version int    `json:"version"`
	Private string `json:"privateKey"`
	Public  string `json:"publicKey"`
	ID      string `json:"kid"`
}

// ParseKey reads a private key file, mcpgate's or protect-mcp's. Its errors quote nothing of the file.
func ParseKey(data []byte) (Key, error) {
	var file keyFile
	if err := text.Unmarshal(data, &file); err != nil {
		return Key{}, fmt.Errorf("it is not a JSON key file: %w", err)
	}
	if file.Version > version {
		return Key{}, errors.New("it was written by a newer mcpgate")
	}
	seed, err := hex.DecodeString(file.Private)
	if err != nil || len(seed) != ed25519.SeedSize {
		return Key{}, errors.New("its privateKey is not 64 hex digits")
	}
	key := NewKey([ed25519.SeedSize]byte(seed))
	if file.Public != "" && !strings.EqualFold(file.Public, key.Public().String()) {
		return Key{}, errors.New("its publicKey does not belong to its privateKey")
	}
	if file.ID != "" {
		key.ID = file.ID
	}
	return key, nil
}

// File returns what [ParseKey] reads. It is secret.
func (k Key) File() []byte {
	return indented(keyFile{version, hex.EncodeToString(k.private.Seed()), k.Public().String(), k.ID})
}
