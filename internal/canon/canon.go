// Package canon is the one canonicaliser: RFC 8785 JSON, and the digests taken of it.
package canon

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/go-json-experiment/json"
	"github.com/gowebpki/jcs"
)

// JSON returns the RFC 8785 form of one JSON value.
func JSON(raw []byte) ([]byte, error) { return jcs.Transform(raw) }

// Marshal returns v as RFC 8785 JSON.
func Marshal[T any](v T) ([]byte, error) {
	raw, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return JSON(raw)
}

// Digest returns "sha256:" and the hex SHA-256 of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}
