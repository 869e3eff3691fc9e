package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/mcpgate/mcpgate/internal/canon"
)

// The calls file is a hash table of fixed size, so a look-up is one read however long the ledger is.
// Each bucket holds its latest calls, newest first: in all, some 60,000.
const (
	callsFile   = "calls.v1"
	callBuckets = 4096
	bucketCalls = 16
	// An entry is a call's id, the gist of its decision, and 1 once it has an outcome.
	idSize, gistSize = 8, 7
	entrySize        = idSize + gistSize + 1
)

type (
	callID [idSize]byte
	gist   [gistSize]byte
)

// gistOf tells a second sight of one call from another call under a reused id, which some models
// give, and from a relay's denial of what a hook allowed. Neither of those may go unrecorded.
func gistOf(d *Decision) gist {
	// A hook and a relay may spell the server's name, and lay out the input, each in its own way.
	tool := d.Tool[strings.LastIndex(d.Tool, "__")+1:]
	var input []byte
	if len(d.Input) <= maxKeptInput {
		input, _ = canon.JSON(d.Input)
	}
	sum := sha256.Sum256(append([]byte(d.Decision+"\x00"+tool+"\x00"), input...))
	return gist(sum[:])
}

// A bucket is one part of the calls file, with the entry of interest moved to its front.
type bucket struct {
	offset int64
	data   [bucketCalls * entrySize]byte
}

func (b *bucket) load(f *os.File, id callID) error {
	*b = bucket{offset: int64(binary.BigEndian.Uint16(id[:])%callBuckets) * int64(len(b.data))}
	if _, err := f.ReadAt(b.data[:], b.offset); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var entry [entrySize]byte
	copy(entry[:], id[:])
	at := 0
	for at < len(b.data)-entrySize && !bytes.HasPrefix(b.data[at:], id[:]) {
		at += entrySize
	}
	if bytes.HasPrefix(b.data[at:], id[:]) {
		copy(entry[:], b.data[at:])
	}
	copy(b.data[entrySize:], b.data[:at])
	copy(b.data[:], entry[:])
	return nil
}

// decide notes the call's decision, and reports whether it is news.
func (b *bucket) decide(g gist) bool {
	if gist(b.data[idSize:]) == g {
		return false
	}
	copy(b.data[idSize:], g[:])
	b.data[entrySize-1] = 0
	return true
}

// finish notes that the call has an outcome, and reports whether it is news.
func (b *bucket) finish() bool {
	news := b.data[entrySize-1] == 0
	b.data[entrySize-1] = 1
	return news
}

func (b *bucket) save(f *os.File) error {
	_, err := f.WriteAt(b.data[:], b.offset)
	return err
}
