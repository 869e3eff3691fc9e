package receipts

import (
	"bytes"
	"testing"
	"time"
)

// Whatever is done to a file, only what the key signed is valid, and only the sealed bytes are intact.
func FuzzVerify(f *testing.F) {
	key, at := NewKey([32]byte{1}), time.Unix(1e9, 0)
	line, link := key.Append(nil, &Payload{Type: TypeDecision, Time: at, Tool: "Read", Decision: Allow})
	chain, _ := key.Append(bytes.Clone(line), &Payload{Type: TypeOutcome, Time: at, Tool: "Read", Outcome: Succeeded, Previous: link})
	segment, sealed := key.Seal(chain, at, nil)
	f.Add(sealed)
	f.Add([]byte("{\"receipts\": [\n" + string(line) + "]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		v := NewVerifier([]Signer{key.Public().Signer()})
		err := v.Verify([]File{InMemory("log", "", data), InMemory(segment.Path(), segment, data)}, func(r Result) {
			if r.Problem != nil || r.Receipt == nil {
				return
			}
			if p := r.Receipt.Payload(); !p.Time.Equal(at) || p.Type == TypeDecision && (p.Tool != "Read" || p.Decision != Allow) {
				t.Fatalf("valid: %+v", p)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		if v.Intact(InMemory(segment.Path(), segment, data), new(bytes.Buffer)) != nil && !bytes.Equal(bytes.Join(bytes.Fields(data), nil), bytes.Join(bytes.Fields(sealed), nil)) {
			t.Fatal("a changed segment is intact")
		}
	})
}

// A key that is read can be written and read again.
func FuzzKeys(f *testing.F) {
	key := NewKey([32]byte{1})
	f.Add(key.File())
	f.Add(key.Public().Signer().File())
	f.Add(JWKS([]Signer{key.Public().Signer()}))
	f.Fuzz(func(t *testing.T, data []byte) {
		signers, _ := ParseJWKS(data)
		if key, err := ParseKey(data); err == nil {
			signers = append(signers, key.Public().Signer())
		}
		if signer, err := ParseSigner(data); err == nil {
			signers = append(signers, signer)
		}
		for _, s := range signers {
			if again, err := ParseJWKS(JWKS([]Signer{s})); err != nil || len(again) != 1 || again[0].Key != s.Key {
				t.Fatalf("%v became %v, %v", s, again, err)
			}
		}
	})
}
