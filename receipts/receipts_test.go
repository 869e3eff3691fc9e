package receipts

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

var (
	testKey  = NewKey([32]byte{1})
	testTime = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
)

func chainOf(key Key, calls int) (data []byte) {
	var link Hash
	for i := range calls {
		id := fmt.Sprint(i)
		data, link = key.Append(data, &Payload{
			Type: TypeDecision, Time: testTime, Previous: link, RequestID: id, Tool: "Bash", Decision: Allow,
			Reason: "cedar_allow", Rules: []string{"a", "b"}, Policy: canon.Digest(nil), Guard: "paused", Input: Salted(nil, []byte(id)),
		})
		data, link = key.Append(data, &Payload{Type: TypeOutcome, Time: testTime, Previous: link, RequestID: id, Outcome: Succeeded, Output: Hash{1}})
	}
	return data
}

// problems returns each as "line code".
func problems(t interface{ Fatal(...any) }, v *Verifier, files ...File) (verdict Verdict, found []string) {
	verdict = Valid
	err := v.Verify(files, func(r Result) {
		if r.Problem != nil {
			verdict, found = verdict.And(r.Problem.Verdict), append(found, fmt.Sprint(r.Line, " ", r.Problem.Code))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return verdict, found
}

func trusting(key Key) *Verifier { return NewVerifier([]Signer{key.Public().Signer()}) }

func TestSignedLinesAreCanonicalAndPlainEd25519(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		s := rapid.OneOf(rapid.String(), rapid.Just("<&>\u2028\x7f\xff\"\\")).Draw
		line, link := testKey.Append(nil, &Payload{
			Type: TypeDecision, Time: testTime, Previous: Hash{1}, RequestID: s(t, "id"), Tool: s(t, "tool"), Guard: s(t, "guard"),
			Decision: Deny, Reason: s(t, "reason"), Policy: "none", Rules: []string{s(t, "rule")}, Input: Hash{2}, Outcome: Failed, Output: Hash{3},
			count: 7, body: Hash{4}, parents: []string{"p"}, pruned: []string{"q"},
		})
		line = bytes.TrimSuffix(line, []byte("\n"))
		if want, err := canon.JSON(line); err != nil || !bytes.Equal(line, want) || link.String() != canon.Digest(want) {
			t.Fatalf("got %s\nwant %s (%v)", line, want, err)
		}
		r, _ := Parse(line)
		public := testKey.Public()
		if want := fmt.Sprintf("%x", ed25519.Sign(ed25519.PrivateKey(testKey.private), r.signed)); r.signature != want || r.kid != public.ID() {
			t.Fatalf("signature %s, want %s", r.signature, want)
		}
	})
}

func TestWhatLooksCanonicalIs(t *testing.T) {
	pieces := []string{"{", "}", "[", "]", ",", ":", `"a"`, `"b"`, `"a!"`, `""`, `"a":`, `"b":`, "1", "0", "10", "-", ".0", "e1", "9007199254740993", " ", `"\u0061"`}
	testkit.Property(t, func(t *rapid.T) {
		for range 200 {
			data := []byte(`{"a":` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(t, "pieces"), "") + "}")
			got, err := canonical(data)
			if want, wantErr := canon.JSON(data); err == nil && (wantErr != nil || !bytes.Equal(got, want)) {
				t.Fatalf("%s: got %s, want %s (%v)", data, got, want, wantErr)
			}
		}
	})
}

func TestSignatureVerdictsAreTheStandardLibrarys(t *testing.T) {
	public, message := testKey.Public(), []byte("message")
	c := newChecker(public.Signer())
	agree := func(signature []byte) bool {
		got := c.verify(message, signature)
		if got != ed25519.Verify(public[:], message, signature) {
			t.Errorf("%x: verdict %v", signature, got)
		}
		return got
	}
	good := ed25519.Sign(ed25519.PrivateKey(testKey.private), message)
	for bit := range 8 * len(good) {
		bad := slices.Clone(good)
		bad[bit/8] ^= 1 << (bit % 8)
		agree(bad)
	}
	// With R a point of small order and S = k·a, the cofactored equation of a batch holds for all eight.
	secret := sha512.Sum512(testKey.private.Seed())
	secret[0], secret[31] = secret[0]&248, secret[31]&127|64
	a, _ := scalar.NewFromBits(secret[:32])
	accepted := 0
	for _, torsion := range curve.EIGHT_TORSION {
		r, _ := torsion.MarshalBinary()
		hash := sha512.Sum512(slices.Concat(r, public[:], message))
		k, _ := scalar.NewFromBytesModOrderWide(hash[:])
		s, _ := k.Mul(k, a).MarshalBinary()
		if agree(append(r, s...)) {
			accepted++
		}
	}
	if !agree(good) || accepted != 1 {
		t.Errorf("accepted %d crafted signatures, want only the one whose R is the identity", accepted)
	}
}

func TestEveryChangeToASegmentIsCaught(t *testing.T) {
	name, data := testKey.Seal(chainOf(testKey, 2), testTime, nil)
	v := trusting(testKey)
	passes := func(data []byte) bool {
		verdict, _ := problems(t, v, InMemory("", name, data))
		return verdict == Valid || v.Intact(InMemory("", name, data), new(bytes.Buffer)) != nil
	}
	if _, found := problems(t, v, InMemory("", name, data)); found != nil || v.Intact(InMemory("", name, data), new(bytes.Buffer)) == nil {
		t.Fatalf("the segment itself fails: %v", found)
	}
	if !passes(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))) {
		t.Error("a checkout with CRLF fails")
	}
	caught := func(what string, changed []byte) {
		if !bytes.Equal(changed, data) && passes(changed) {
			t.Errorf("%s passes", what)
		}
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= []byte{1, 0x20, 0x80}[i%3]
		caught(fmt.Sprint("a change of byte ", i), flipped)
		if strings.Contains("\n{}:", string(data[i])) {
			caught(fmt.Sprint("a cut at byte ", i), data[:i])
			for _, extra := range []byte(" \r\n") {
				caught(fmt.Sprintf("%q before byte %d", extra, i), slices.Insert(slices.Clone(data), i, extra))
			}
		}
	}
	caught("a blank line at the end", append(slices.Clone(data), '\n'))
	lines := slices.Collect(bytes.Lines(data))
	for i := range lines {
		caught(fmt.Sprint("removing line ", i), bytes.Join(slices.Delete(slices.Clone(lines), i, i+1), nil))
		for j := range lines {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			caught(fmt.Sprint("swapping lines ", i, j), bytes.Join(swapped, nil))
			caught(fmt.Sprint("repeating line ", i, j), bytes.Join(slices.Insert(slices.Clone(lines), j+1, lines[i]), nil))
		}
	}
	_, resealed := testKey.Seal(chainOf(testKey, 1), testTime, nil)
	caught("a shorter segment that the owner sealed afresh", resealed)
}

func TestProblemsPointAtTheCause(t *testing.T) {
	name, data := testKey.Seal(chainOf(testKey, 2), testTime, nil)
	lines := strings.SplitAfter(string(data), "\n")
	for what, c := range map[string]struct{ data, want string }{
		"tampered":  {strings.Replace(string(data), Succeeded, Failed, 1), "2 invalid_signature"},
		"removed":   {lines[0] + strings.Join(lines[2:], ""), "2 chain_break"},
		"cut short": {strings.Join(lines[:3], ""), "0 seal_mismatch"},
		"huge line": {lines[0] + strings.Repeat("a", 20<<20) + "\n" + strings.Join(lines[2:], ""), "2 malformed"},
		"deep":      {strings.Repeat(`{"a":`, 100000) + "\n" + strings.Join(lines[1:], ""), "1 malformed"},
		"repeated":  {strings.Replace(string(data), `"decision":`, `"decision":"deny","decision":`, 1), "1 malformed"},
	} {
		if _, found := problems(t, trusting(testKey), InMemory("", name, []byte(c.data))); !slices.Equal(found, []string{c.want}) {
			t.Errorf("%s: %q, want %s", what, found, c.want)
		}
	}
}

func TestContainers(t *testing.T) {
	chain := string(chainOf(testKey, 2))
	list := "[\n" + strings.ReplaceAll(strings.TrimSpace(chain), "\n", ",\n") + "]"
	for what, data := range map[string]string{
		"lines":       chain,
		"BOM, CRLF":   "\ufeff" + strings.ReplaceAll(chain, "\n", "\r\n"),
		"blank lines": "\n" + strings.ReplaceAll(chain, "\n", " \n\n"),
		"indented":    strings.ReplaceAll(chain, `":`, "\":\n  "),
		"list":        list,
		"bundle":      `{"format":"scopeblind:audit-bundle","receipts":` + strings.ReplaceAll(list, "\n", "") + "}",
	} {
		valid := 0
		err := trusting(testKey).Verify([]File{InMemory("", "", []byte(data))}, func(r Result) {
			if valid++; r.Problem != nil {
				t.Errorf("%s: %+v", what, r.Problem)
			}
		})
		tampered, _ := problems(t, trusting(testKey), InMemory("", "", []byte(strings.Replace(data, Allow, Deny, 1))))
		if err != nil || valid != 4 || tampered != Invalid {
			t.Errorf("%s: %d receipts, %v; tampered with it is %s", what, valid, err, tampered)
		}
	}
}

func TestChainAcrossFilesInAnyOrder(t *testing.T) {
	var files []File
	for line := range bytes.Lines(chainOf(testKey, 2)) {
		files = append(files, InMemory("", "", line))
	}
	v := trusting(testKey)
	v.Chain = true
	if _, found := problems(t, v, files[2], files[0], files[3], files[1]); found != nil {
		t.Errorf("whole: %v", found)
	}
	if verdict, _ := problems(t, v, files[0], files[2], files[3]); verdict != Invalid {
		t.Errorf("without the second: %s", verdict)
	}
	second := slices.Collect(bytes.Lines(chainOf(testKey, 1)))[1]
	files[1] = InMemory("", "", bytes.Replace(second, []byte(Succeeded), []byte(Failed), 1))
	if _, found := problems(t, v, files...); !slices.Equal(found, []string{"1 invalid_signature"}) {
		t.Errorf("with the second tampered with: %v", found)
	}
}

func TestSchemaFitsEveryType(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("receipt.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	first, _ := testKey.Seal(chainOf(testKey, 1), testTime, nil)
	_, segment := testKey.Seal(chainOf(testKey, 1), testTime, []Segment{first})
	_, checkpoint := testKey.Checkpoint(testTime, []Segment{first})
	fits := func(line string) error {
		receipt, _ := jsonschema.UnmarshalJSON(strings.NewReader(line))
		return schema.Validate(receipt)
	}
	for line := range strings.Lines(string(segment) + string(checkpoint)) {
		if err := fits(line); err != nil {
			t.Error(err)
		}
		if fits(strings.Replace(line, `"v":1`, `"v":1,"command":"ls"`, 1)) == nil {
			t.Errorf("an unknown member fits in %s", line)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	// RFC 8032's first test key.
	public, _ := ParsePublicKey("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
	if got := public.ID(); got != "sb:issuer:FVen3X669xLz" {
		t.Errorf("id = %s", got)
	}
	file := string(testKey.File())
	if key, err := ParseKey([]byte("\ufeff" + strings.Replace(file, testKey.ID, "generated", 1))); err != nil || key.ID != "generated" || key.Public() != testKey.Public() {
		t.Errorf("key %s, %v", key.ID, err)
	}
	for _, corrupt := range []string{"", file[:40], strings.Replace(file, testKey.Public().String(), public.String(), 1)} {
		if _, err := ParseKey([]byte(corrupt)); err == nil {
			t.Errorf("%q is accepted", corrupt)
		}
	}
}

func TestDocumentedFlatReceiptsLinkByID(t *testing.T) {
	flat := func(id, parent string) string {
		signed := `{"decision":"allow","event_time":"2027-01-02T03:04:05Z","issuer_id":"i","parent_receipt_id":` + parent +
			`,"receipt_id":"` + id + `","receipt_version":"1.0","tool_name":"Read"}`
		signature := ed25519.Sign(ed25519.PrivateKey(testKey.private), []byte(signed))
		return fmt.Sprintf(`{"public_key":"%s","signature":"%x",%s`+"\n", testKey.Public(), signature, signed[1:])
	}
	a, b, c := flat("a", "null"), flat("b", `"a"`), flat("c", `"b"`)
	for data, want := range map[string]Verdict{a + b + c: Valid, a + c: Invalid} {
		if got, found := problems(t, trusting(testKey), InMemory("", "", []byte(data))); got != want {
			t.Errorf("%s, want %s: %v", got, want, found)
		}
	}
}
