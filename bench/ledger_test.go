//go:build linux

package bench

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/policy"
	"github.com/mcpgate/mcpgate/receipts"
)

// A ledgerProject is a committed project with the starter policy, and a recorder for it.
type ledgerProject struct {
	*testkit.User
	b        *testing.B
	recorder *ledger.Recorder
	policy   string
}

func newLedgerProject(b *testing.B, u *testkit.User) *ledgerProject {
	b.Setenv("HOME", u.Home)
	u.Run(mcpgate(b), "policy", "init")
	sources, err := policy.ReadPath(filepath.Join(u.Dir, "protect.cedar"))
	if err != nil {
		b.Fatal(err)
	}
	recorder, err := ledger.Open(u.Dir, "")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(recorder.Close)
	p := &ledgerProject{u, b, recorder, sources.Digest()}
	u.Run("git", "config", "gc.auto", "0")
	p.commit()
	return p
}

func (p *ledgerProject) commit() {
	p.Run("git", "add", "--all")
	p.Run("git", "commit", "--quiet", "--no-verify", "--allow-empty", "--message=work")
}

// record writes two receipts for each call, as the hook does.
func (p *ledgerProject) record(calls int) {
	tools := []string{"Bash", "Read", "Read", "Edit", "Grep", "mcp__notes__search"}
	for i := range calls {
		id, tool := rand.Text(), tools[i%len(tools)]
		_, err := p.recorder.Decide(ledger.Decision{
			CallID: id, Tool: tool, Decision: receipts.Allow, Reason: "cedar_allow", Rules: []string{"allow-the-rest"}, Policy: p.policy, Input: []byte("{}"),
		})
		if err == nil {
			err = p.recorder.Finish(ledger.Outcome{CallID: id, Tool: tool, Outcome: receipts.Succeeded})
		}
		if err != nil {
			p.b.Fatal(err)
		}
	}
}

// fill commits a ledger of so many receipts, in segments of 500, quicker than sealing each would.
func (p *ledgerProject) fill(count int) {
	key, at := receipts.NewKey([32]byte{1}), time.Now().AddDate(0, 0, -30)
	p.Write(receipts.SignerPath(key.Public().Name()), string(key.Public().Signer().File()))
	var parents []receipts.Segment
	for ; count > 0; count -= 500 {
		var chain []byte
		var link receipts.Hash
		for range 500 {
			at = at.Add(time.Second)
			chain, link = key.Append(chain, &receipts.Payload{
				Type: receipts.TypeDecision, Time: at, Previous: link, RequestID: fmt.Sprintf("%x", link[:8]), Tool: "Bash",
				Decision: receipts.Allow, Policy: p.policy, Input: receipts.Salted(link[:], nil),
			})
		}
		segment, data := key.Seal(chain, at, parents)
		p.Write(segment.Path(), string(data))
		parents = []receipts.Segment{segment}
	}
	p.Run("git", "config", "core.compression", "1")
	p.commit()
}

// BenchmarkPreCommit is the git hook with 20 servers, 1,000 new receipts and 100,000 old.
func BenchmarkPreCommit(b *testing.B) {
	p := newLedgerProject(b, lockedProject(b, 20, integrityOf))
	p.fill(100_000)
	p.Run(mcpgate(b), "hooks", "pre-commit")
	empty := emptyProgram(b)
	compareAfter(b, func() {
		p.commit()
		p.record(500)
	}, func() { p.Run(empty) }, func() {
		if out := p.Run(mcpgate(b), "hooks", "pre-commit"); !strings.Contains(out, "sealed 1000 receipts") {
			b.Fatal(out)
		}
	})
}

// BenchmarkReceiptsVerify is 'receipts verify' of 100,000 receipts, against one core looping ed25519.Verify.
func BenchmarkReceiptsVerify(b *testing.B) {
	const count = 100_000
	p := newLedgerProject(b, testkit.NewUser(b, mcpgate(b)))
	p.fill(count)
	public, private, _ := ed25519.GenerateKey(nil)
	message := make([]byte, 400)
	signature := ed25519.Sign(private, message)
	compare(b, func() {
		for range count {
			if !ed25519.Verify(public, message, signature) {
				b.Fatal("the signature is refused")
			}
		}
	}, func() { p.Run(mcpgate(b), "receipts", "verify", "receipts") })
}

// BenchmarkVerifyBase is 'verify --base' over a million old receipts, against sha256sum of them.
// It also reports the peak memory of 'receipts verify' on that ledger.
func BenchmarkVerifyBase(b *testing.B) {
	p := newLedgerProject(b, testkit.NewUser(b, mcpgate(b)))
	p.fill(1_000_000)
	compare(b,
		func() { p.Run("sh", "-c", "sha256sum receipts/*/*") },
		func() { p.Run(mcpgate(b), "verify", "--offline", "--base", "HEAD") })
	cmd := p.Command(mcpgate(b), "receipts", "verify", "receipts")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "receipts-verify-MB")
}

// BenchmarkLedgerSize is the size of a git pack for each call, with 100 calls in a commit.
func BenchmarkLedgerSize(b *testing.B) {
	const commits, calls = 20, 100
	for b.Loop() {
		p := newLedgerProject(b, testkit.NewUser(b, mcpgate(b)))
		pack := func() int { return len(p.Run("sh", "-c", "git pack-objects --quiet --all --stdout </dev/null")) }
		before := pack()
		for range commits {
			p.record(calls)
			p.Run(mcpgate(b), "receipts", "seal")
			p.commit()
		}
		b.ReportMetric(float64(pack()-before)/(commits*calls), "bytes/call")
	}
}

// BenchmarkPage is 'verify --base --format html' over a million receipts, against 'receipts verify' of them.
func BenchmarkPage(b *testing.B) {
	p := newLedgerProject(b, testkit.NewUser(b, mcpgate(b)))
	p.fill(1_000_000)
	var size, peak int64
	compare(b, func() { p.Run(mcpgate(b), "receipts", "verify", "receipts") }, func() {
		cmd := p.Command(mcpgate(b), "verify", "--offline", "--base", "HEAD", "--format", "html")
		page, err := cmd.Output()
		if err != nil || !strings.Contains(string(page), "1000000 calls") {
			b.Fatalf("%v\n%s", err, page)
		}
		size, peak = int64(len(page)), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	})
	b.ReportMetric(float64(size)/1024, "page-KB")
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}
