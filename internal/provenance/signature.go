package provenance

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"

	"github.com/mcpgate/mcpgate/internal/registry"
)

// ErrNoSignature says that a registry which has keys signed a release with none of them. A private
// registry that passes on another's keys does that to its own packages.
var ErrNoSignature = errors.New("the registry signs its packages, but has not signed this one")

// checkSignatures checks an npm registry's signature, which shows that the registry served this
// integrity under this name. With no keys there is nothing to check.
func checkSignatures(proofs *registry.Proofs) error {
	if len(proofs.Keys) == 0 {
		return nil
	}
	digest, fault := sha256.Sum256([]byte(proofs.Signed)), ErrNoSignature
	for _, key := range proofs.Keys {
		parsed, _ := x509.ParsePKIXPublicKey(key.PKIX)
		public, usable := parsed.(*ecdsa.PublicKey)
		for _, signature := range proofs.Signatures {
			value, _ := base64.StdEncoding.DecodeString(signature.Value)
			switch {
			case !usable || signature.KeyID != key.ID:
			case !ecdsa.VerifyASN1(public, digest[:], value):
				fault = errors.New("the registry's signature does not match the package's name, version and integrity")
			case !key.Expires.IsZero() && proofs.Published.After(key.Expires):
				fault = errors.New("the registry's signature is by a key that had expired when the package was published")
			default:
				return nil
			}
		}
	}
	return fault
}
