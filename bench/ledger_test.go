//go:build linux

package bench

import (
	"crypto/ed25519"
	"testing"
)

// holdLedger measures the targets that need a long ledger.
func (p *project) holdLedger(b *testing.B, scale int) {
	b.Run("receipts verify", func(b *testing.B) {
		verify := run{args: []string{mcpgate(b), "receipts", "verify", "receipts"}}
		if scale > 1 {
			t, peak := p.timeRun(b, verify, func() {})
			notePath("`receipts verify`", scale, t, 0, peak)
			holdAmount("`receipts verify`, memory for a million receipts", peak, 100, " MB")
			return
		}
		public, private, _ := ed25519.GenerateKey(nil)
		message := make([]byte, 400)
		signature := ed25519.Sign(private, message)
		t := compare(b, func() {
			for range usualReceipts + 2*usualCalls {
				if !ed25519.Verify(public, message, signature) {
					b.Fatal("the signature is refused")
				}
			}
		}, func() { p.run(b, verify) })
		notePath("`receipts verify`", scale, timing{subject: t.subject}, 0, 0)
		holdRatio("`receipts verify`, 100,000 receipts", t, "one core looping `ed25519.Verify`", 0.5)
	})
	b.Run("verify --base", func(b *testing.B) {
		t := compare(b, func() { p.sh(b, "sha256sum receipts/*/*") }, func() { p.sh(b, "exec mcpgate verify --offline --base HEAD") })
		if scale > 1 {
			holdRatio("`verify --base`, a million old receipts, 200 servers", t, "`sha256sum` of the ledger", 1)
		}
	})
	b.Run("pre-commit", func(b *testing.B) {
		p.sh(b, "mcpgate receipts seal")
		t, peak := p.timeRun(b, run{args: []string{mcpgate(b), "hooks", "pre-commit"}, says: "sealed 1000 receipts"}, func() {
			p.commit(b)
			p.record(b, 500)
		})
		notePath("`hooks pre-commit`, 1,000 new receipts", scale, t, 0, peak)
		if scale == 1 {
			holdRatio("pre-commit hook, 20 servers, 1,000 new receipts, 100,000 old", t, "an empty program", 100)
		}
		p.commit(b)
	})
}

// BenchmarkLedgerSize is the size of a git pack for each call, with 100 calls in a commit.
func BenchmarkLedgerSize(b *testing.B) {
	const commits, calls = 20, 100
	p := newProject(b)
	pack := func() int { return len(p.sh(b, "git pack-objects --quiet --all --stdout </dev/null")) }
	before := pack()
	for range commits {
		p.record(b, calls)
		p.sh(b, "mcpgate receipts seal")
		p.commit(b)
	}
	var size float64
	for b.Loop() {
		size = float64(pack()-before) / (commits * calls)
	}
	b.ReportMetric(size, "bytes/call")
	holdAmount("ledger, a call in a git pack", size, 450, " bytes")
}
