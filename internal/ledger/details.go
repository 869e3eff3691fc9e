package ledger

import (
	"bytes"
	"encoding/hex"
	"errors"
	"iter"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Bounds on the local details. A file holds one day's, or fewer.
const (
	maxKeptInput   = 256 << 10
	maxDetailsFile = 8 << 20
	maxDetails     = 64 << 20
	maxDetailsAge  = 30 * 24 * time.Hour
)

// A Detail is what this machine knows of a receipt beyond what the receipt publishes.
type Detail struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	// Digest is the receipt's input or output digest, and Salt is its salt in hex.
	Digest string `json:"digest"`
	Salt   string `json:"salt"`
	// The rest is a decision's. Input is empty if Size is over 256 KiB.
	Decision string `json:"decision,omitempty"`
	Tool     string `json:"tool,omitempty"`
	Size     int    `json:"size,omitzero"`
	Input    string `json:"input,omitempty"`
	Local    string `json:"local,omitempty"`
}

// appendDetail writes a [Detail] without reflection, which a hook would pay for on every call.
// Each starts a line of its own, so one that is torn spoils no other.
func appendDetail(dst []byte, at time.Time, digest string, salt []byte, d *Decision) []byte {
	dst = at.UTC().AppendFormat(append(dst, "\n"+`{"v":1,"time":"`...), time.RFC3339Nano)
	dst = append(append(dst, `","digest":"`...), digest...)
	dst = append(hex.AppendEncode(append(dst, `","salt":"`...), salt), '"')
	if d != nil {
		// AppendQuote's error only says that it replaced invalid UTF-8.
		dst, _ = jsontext.AppendQuote(append(dst, `,"decision":`...), d.Decision)
		dst, _ = jsontext.AppendQuote(append(dst, `,"tool":`...), d.Tool)
		dst = strconv.AppendInt(append(dst, `,"size":`...), int64(len(d.Input)), 10)
		if len(d.Input) <= maxKeptInput {
			dst, _ = jsontext.AppendQuote(append(dst, `,"input":`...), d.Input)
		}
		if len(d.Local) <= maxKeptInput {
			dst, _ = jsontext.AppendQuote(append(dst, `,"local":`...), d.Local)
		}
	}
	return append(dst, '}')
}

// openDetails opens the file to append to, and returns its size. It starts a new one when that is due.
func (s store) openDetails(now time.Time) (*os.File, int64, error) {
	const day = 24 * time.Hour
	path, size := s.path("details", "latest.jsonl"), int64(0)
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
		if last := info.ModTime(); size >= maxDetailsFile || !last.Truncate(day).Equal(now.Truncate(day)) {
			// Windows refuses while a relay has the file open; then a later call does it.
			if os.Rename(path, s.path("details", last.UTC().Format("20060102T150405.000000000")+".jsonl")) == nil {
				size = 0
			}
			s.expireDetails(now)
		}
	}
	f, err := openFile(path, os.O_APPEND, safefile.Private)
	return f, size, err
}

func (s store) expireDetails(now time.Time) {
	entries, _ := os.ReadDir(s.path("details"))
	total := int64(maxDetailsFile)
	for _, e := range slices.Backward(entries) {
		if info, err := e.Info(); err == nil {
			if total += info.Size(); total > maxDetails || now.Sub(info.ModTime()) > maxDetailsAge {
				_ = os.Remove(s.path("details", e.Name()))
			}
		}
	}
}

// Details yields what this machine keeps of the project's calls, oldest first.
func Details(root string) iter.Seq2[Detail, error] {
	return func(yield func(Detail, error) bool) {
		s, err := homeStore(root)
		if err != nil {
			yield(Detail{}, err)
			return
		}
		entries, _ := os.ReadDir(s.path("details"))
		for _, e := range entries {
			data, err := safefile.Read(s.path("details", e.Name()))
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				yield(Detail{}, err)
				return
			}
			for line := range bytes.Lines(data) {
				var d Detail
				if json.Unmarshal(line, &d) == nil && d.Version == 1 && time.Since(d.Time) <= maxDetailsAge && !yield(d, nil) {
					return
				}
			}
		}
	}
}
