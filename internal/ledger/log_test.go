package ledger

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/receipts"
)

func TestLastIsTheEndOfTheWholeLog(t *testing.T) {
	key := receipts.NewKey([32]byte{1})
	signers := map[string]receipts.Signer{key.Public().Name(): key.Public().Signer()}
	testkit.Property(t, func(t *rapid.T) {
		var files []receipts.File
		// Segments overlap in time, as those of several branches do.
		for s := range rapid.IntRange(0, 20).Draw(t, "segments") {
			at := time.Unix(1e9, 0).Add(time.Duration(rapid.IntRange(0, 100).Draw(t, "start")) * 300 * time.Millisecond)
			var chain []byte
			var link receipts.Hash
			for i := range rapid.IntRange(1, 2).Draw(t, "calls") {
				at = at.Add(time.Duration(rapid.IntRange(0, 30).Draw(t, "pause")) * 300 * time.Millisecond)
				chain, link = key.Append(chain, &receipts.Payload{
					Type: receipts.TypeDecision, Time: at, Previous: link, RequestID: fmt.Sprint(s, "-", i), Tool: "Read", Decision: receipts.Allow,
				})
			}
			segment, data := key.Seal(chain, at, nil)
			files = append(files, receipts.InMemory(segment.Path(), segment, data))
		}
		f := Filter{Last: rapid.IntRange(1, 12).Draw(t, "last")}
		all, _ := f.read(files, signers)
		got, err := f.readLast(files, signers)
		if want := all[max(len(all)-f.Last, 0):]; err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	})
}
