//go:build linux

package bench

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/receipts"
)

const (
	signers     = 8
	meanSegment = 200 // receipts
	policyEdits = 20
	historyAge  = 300 * 24 * time.Hour
)

type sealed struct {
	segment receipts.Segment
	data    []byte
}

// addHistory makes so many commits, each of which edits a source file. Some also edit the policy, and some
// add a segment of 2 to 400 receipts, made under the policy of the time. The last has the present policy.
func (p *project) addHistory(b *testing.B, commits, count int) {
	segments, start := count/meanSegment, time.Now().Add(-historyAge-24*time.Hour)
	rulesAt := func(edit int) []byte {
		if edit == policyEdits-1 {
			return p.rules
		}
		return fmt.Appendf(slices.Clip(p.rules), "\nforbid (principal, action, resource == Tool::\"retired%d\");\n", edit)
	}
	var work [signers]chan sealed
	for n := range work {
		key := receipts.NewKey([32]byte{byte(n)})
		p.Write(receipts.SignerPath(key.Public().Name()), string(key.Public().Signer().File()))
		work[n] = make(chan sealed, 2)
		go func() {
			var parents []receipts.Segment
			for i := n; i < segments; i += signers {
				// Each two segments are of the mean size together.
				calls := 1 + rand.New(rand.NewPCG(uint64(i/2), 0)).IntN(meanSegment-1)
				if i%2 == 1 {
					calls = meanSegment - calls
				}
				at := start.Add(historyAge / time.Duration(segments) * time.Duration(i))
				s := signSegment(key, calls, at, digestOf(rulesAt(i*policyEdits/segments)), parents)
				parents = []receipts.Segment{s.segment}
				work[n] <- s
			}
		}()
	}
	p.commit(b)

	cmd := p.Command("git", "-c", "core.compression=1", "fast-import", "--quiet")
	in, err := cmd.StdinPipe()
	must(b, err)
	must(b, cmd.Start())
	w := bufio.NewWriter(in)
	put := func(name string, data []byte) {
		fmt.Fprintf(w, "M 644 inline %s\ndata %d\n%s\n", name, len(data), data)
	}
	for i := range commits {
		at := start.Add(historyAge / time.Duration(commits) * time.Duration(i))
		fmt.Fprintf(w, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata 4\nwork\n", at.Unix())
		if i == 0 {
			fmt.Fprintln(w, "from refs/heads/main^0")
		}
		put(fmt.Sprintf("src/part%d/file%d.go", i%40, i%(commits/20)), fmt.Appendf(nil, "package part // %d\n", i))
		if i%(commits/policyEdits) == 0 {
			put(lock.PolicyName, rulesAt(i*policyEdits/commits))
		}
		if i%(commits/segments) == 0 {
			s := <-work[i*segments/commits%signers]
			put(s.segment.Path(), s.data)
		}
	}
	must(b, w.Flush())
	must(b, in.Close())
	must(b, cmd.Wait())
	p.sh(b, "git reset --quiet --hard")
}

func signSegment(key receipts.Key, calls int, at time.Time, policyDigest string, parents []receipts.Segment) sealed {
	var chain []byte
	var link receipts.Hash
	for i := range calls {
		at = at.Add(time.Second)
		salt := sha256.Sum256(at.AppendFormat(nil, time.RFC3339Nano))
		id, tool := fmt.Sprintf("%x", salt[:8]), callOf(i).Tool
		chain, link = key.Append(chain, &receipts.Payload{
			Type: receipts.TypeDecision, Time: at, Previous: link, RequestID: id, Tool: tool, Decision: receipts.Allow,
			Reason: "cedar_allow", Rules: []string{"allow-the-rest"}, Policy: policyDigest, Input: receipts.Salted(salt[:], nil),
		})
		chain, link = key.Append(chain, &receipts.Payload{
			Type: receipts.TypeOutcome, Time: at, Previous: link, RequestID: id, Tool: tool, Outcome: receipts.Succeeded, Output: receipts.Salted(link[:], nil),
		})
	}
	segment, data := key.Seal(chain, at, parents)
	return sealed{segment, data}
}
