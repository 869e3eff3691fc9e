package receipts

import (
	"bytes"
	"crypto/sha512"
	"sync"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// A checker verifies many signatures of one key, by RFC 8032's equation R = [S]B - [k]A.
//
// A table of the key's multiples makes it as quick as batch verification. Unlike that, it needs no
// cofactor, so it accepts exactly what crypto/ed25519 does: a signer cannot craft a receipt that
// passes here and fails for an auditor.
type checker struct {
	Signer
	// minusA is nil if the key is not a point of the curve.
	minusA func() *curve.EdwardsBasepointTable
}

func newChecker(s Signer) *checker {
	return &checker{s, sync.OnceValue(func() *curve.EdwardsBasepointTable {
		var a curve.EdwardsPoint
		if _, err := a.SetCompressedY((*curve.CompressedEdwardsY)(&s.Key)); err != nil {
			return nil
		}
		return curve.NewEdwardsBasepointTable(a.Neg(&a))
	})}
}

func (c *checker) verify(message, signature []byte) bool {
	table := c.minusA()
	if table == nil || len(signature) != ed25519.SignatureSize {
		return false
	}
	var s, k scalar.Scalar
	if _, err := s.SetCanonicalBytes(signature[32:]); err != nil {
		return false
	}
	h := sha512.New()
	h.Write(signature[:32])
	h.Write(c.Key[:])
	h.Write(message)
	var sum [sha512.Size]byte
	if _, err := k.SetBytesModOrderWide(h.Sum(sum[:0])); err != nil {
		return false
	}
	var sB, kA curve.EdwardsPoint
	var r curve.CompressedEdwardsY
	r.SetEdwardsPoint(sB.Add(sB.MulBasepoint(curve.ED25519_BASEPOINT_TABLE, &s), kA.MulBasepoint(table, &k)))
	return bytes.Equal(r[:], signature[:32])
}
