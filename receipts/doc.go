// Package receipts signs, seals and verifies records of tool calls. It does no I/O of its own.
//
// A receipt is the envelope of draft-farley-acta-signed-receipts, one to a line, in the canonical
// form of RFC 8785 (JCS):
//
//	{"payload":{…},"signature":{"alg":"EdDSA","kid":KID,"sig":HEX}}
//
// sig is Ed25519 over JCS(payload). payload.issuer_id equals kid, and payload.previousReceiptHash is
// "sha256:" and the hex SHA-256 of JCS(the whole receipt before it); a chain's first has none.
// receipt.schema.json lists the members of each payload.type.
//
// A chain does not show that its tail is there. So a segment is one chain followed by a [Seal]: a
// receipt that holds the count and SHA-256 of the lines before it, and names earlier segments. A
// segment's file name holds the start of its seal's hash, so a name stands for exact content.
//
// A [Verifier] also reads the older shapes of protect-mcp and others. It never trusts a key that a
// receipt carries. A valid ledger shows what the keys' owners recorded, not that they recorded all.
package receipts
