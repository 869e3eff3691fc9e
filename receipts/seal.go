package receipts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Dir is the folder of a project that holds its ledger.
const Dir = "receipts"

const (
	nameTime         = "20060102T150405Z"
	nameDigits       = 32
	segmentSuffix    = ".jsonl"
	checkpointSuffix = ".checkpoint.jsonl"
)

// A Segment is the name of a file in the ledger, without [Dir]: "<signer>/<time>-<hash>.jsonl".
// A checkpoint's ends in ".checkpoint.jsonl".
type Segment string

// SegmentAt returns the segment that a path with forward slashes ends in, if it ends in one.
func SegmentAt(file string) (Segment, bool) {
	signer, base := path.Base(path.Dir(file)), path.Base(file)
	stem, _, _ := strings.Cut(base, ".")
	stamp, hash, _ := strings.Cut(stem, "-")
	_, err := time.Parse(nameTime, stamp)
	suffix := base[len(stem):]
	ok := err == nil && len(signer) == len(PublicKey{}.Name()) && len(hash) == nameDigits && isHex(signer) && isHex(hash) &&
		(suffix == segmentSuffix || suffix == checkpointSuffix)
	return Segment(signer + "/" + base), ok
}

// SegmentIn is [SegmentAt] for a path in a project, which must lie directly in the ledger.
func SegmentIn(file string) (Segment, bool) {
	segment, ok := SegmentAt(file)
	return segment, ok && segment.Path() == file
}

// Path returns the segment's file in a project.
func (s Segment) Path() string { return Dir + "/" + string(s) }

// Signer returns the name of the key that sealed the segment.
func (s Segment) Signer() string { return path.Dir(string(s)) }

// Time returns that of the segment's last receipt, to the second.
func (s Segment) Time() time.Time {
	stamp, _, _ := strings.Cut(path.Base(string(s)), "-")
	at, _ := time.Parse(nameTime, stamp)
	return at
}

// IsCheckpoint reports whether the segment stands in for pruned ones.
func (s Segment) IsCheckpoint() bool { return strings.HasSuffix(string(s), checkpointSuffix) }

// A Seal is the last receipt of a segment.
type Seal struct {
	// Parents are the signer's newest segments at the time, and Pruned those that a checkpoint replaces.
	Parents, Pruned []Segment
}

// Seal closes a chain, which is whole lines, and returns the segment. at is its last receipt's time.
func (k Key) Seal(chain []byte, at time.Time, parents []Segment) (Segment, []byte) {
	return k.close(chain, segmentSuffix, &Payload{
		Type: TypeSeal, Time: at, Previous: sha256.Sum256(lastLine(chain)),
		count: bytes.Count(chain, []byte("\n")), body: sha256.Sum256(chain), parents: convert[string](parents),
	})
}

// MaxPruned is how many segments one checkpoint can list and still be within [MaxLine].
const MaxPruned = 10000

// Checkpoint returns a segment that stands in for the pruned ones.
func (k Key) Checkpoint(at time.Time, pruned []Segment) (Segment, []byte) {
	return k.close(nil, checkpointSuffix, &Payload{Type: TypeCheckpoint, Time: at, pruned: convert[string](pruned)})
}

func (k Key) close(chain []byte, suffix string, p *Payload) (Segment, []byte) {
	data, hash := k.Append(slices.Clip(chain), p)
	return Segment(k.Public().Name() + "/" + segmentFile(p.Time, hash, suffix)), data
}

func segmentFile(at time.Time, seal Hash, suffix string) string {
	return at.UTC().Format(nameTime) + "-" + hex.EncodeToString(seal[:nameDigits/2]) + suffix
}

func convert[To, From ~string](from []From) (to []To) {
	for _, s := range from {
		to = append(to, To(s))
	}
	return to
}

// lastLine returns the last line of data, without its ending.
func lastLine(data []byte) []byte {
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r"))
	return data[bytes.LastIndexByte(data, '\n')+1:]
}

// ReadSeal returns the seal that ends data, if it is the one that the segment's name stands for,
// and otherwise nil. It checks no signature.
func (s Segment) ReadSeal(data []byte) *Seal {
	r, err := Parse(lastLine(data))
	if err != nil || !s.sealedBy(r) {
		return nil
	}
	return r.seal()
}

func (s Segment) sealedBy(r *Receipt) bool {
	at, _ := r.time()
	suffix := segmentSuffix
	if r.claims.get("type").text() == TypeCheckpoint {
		suffix = checkpointSuffix
	}
	return r.isSeal() && path.Base(string(s)) == segmentFile(at, r.hash, suffix)
}

func (r *Receipt) isSeal() bool {
	kind := string(r.claims.get("type"))
	return r.envelope && (kind == `"`+TypeSeal+`"` || kind == `"`+TypeCheckpoint+`"`)
}

// seal leaves out any name that is not a segment's, since callers make paths of them.
func (r *Receipt) seal() *Seal {
	segments := func(member string) (names []Segment) {
		for _, name := range r.claims.get(member).texts() {
			if segment, ok := SegmentIn(Segment(name).Path()); ok && !segment.IsCheckpoint() {
				names = append(names, segment)
			}
		}
		return names
	}
	if r.claims.get("type").text() == TypeCheckpoint {
		return &Seal{Pruned: segments("pruned")}
	}
	return &Seal{Parents: segments("parents")}
}

// covers reports whether the seal r was made for count lines with that hash.
func (r *Receipt) covers(count int, body Hash) bool {
	if r.claims.get("type").text() == TypeCheckpoint {
		return count == 0
	}
	return string(r.claims.get("count")) == strconv.Itoa(count) && r.claims.get("segment_digest").text() == body.String()
}

// Intact returns the seal of a segment whose bytes are those that a trusted key sealed under that
// name. It checks one signature, so it is for a segment whose others were checked when it was new.
// If it returns nil, [Verifier.Verify] says what is wrong. The file is read into buffer.
func (v *Verifier) Intact(file File, buffer *bytes.Buffer) *Seal {
	content, err := file.Open()
	if err != nil {
		return nil
	}
	defer content.Close()
	buffer.Reset()
	if n, err := buffer.ReadFrom(io.LimitReader(content, maxDocument)); err != nil || n == maxDocument {
		return nil
	}
	s, data := file.Segment, buffer.Bytes()
	line := lastLine(data)
	r, err := Parse(line)
	if err != nil || !bytes.HasSuffix(data[:len(data)-1], line) || sha256.Sum256(line) != r.hash {
		return nil
	}
	chain := data[:len(data)-len(line)-1]
	key, p := v.alone(r, s)
	if p != nil || key.Key.Name() != s.Signer() || !s.sealedBy(r) || !r.covers(bytes.Count(chain, []byte("\n")), sha256.Sum256(chain)) {
		return nil
	}
	return r.seal()
}

// A Gap is a segment that a seal names and that is neither there nor pruned.
type Gap struct{ Missing, NamedBy Segment }

// Gaps returns, sorted, the gaps in a ledger. A segment whose seal was not read has nil for it.
func Gaps(ledger map[Segment]*Seal) []Gap {
	accounted := Pruned(ledger)
	var gaps []Gap
	for _, name := range slices.Sorted(maps.Keys(ledger)) {
		if ledger[name] == nil {
			continue
		}
		for _, parent := range ledger[name].Parents {
			if _, present := ledger[parent]; !present && accounted[parent] == "" {
				gaps, accounted[parent] = append(gaps, Gap{parent, name}), name
			}
		}
	}
	return gaps
}

// Pruned maps each pruned segment to a checkpoint that lists it: its own signer's, if there is one.
func Pruned(ledger map[Segment]*Seal) map[Segment]Segment {
	pruned := map[Segment]Segment{}
	for checkpoint, seal := range ledger {
		if seal == nil {
			continue
		}
		for _, name := range seal.Pruned {
			if pruned[name].Signer() != name.Signer() {
				pruned[name] = checkpoint
			}
		}
	}
	return pruned
}
