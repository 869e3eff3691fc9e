// Package bench times mcpgate's paths, each beside its baseline in the same run.
// docs/performance.md has the figures.
package bench

import (
	"log"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

var (
	programDir string
	programs   = map[string]string{}
)

func TestMain(m *testing.M) {
	var err error
	if programDir, err = os.MkdirTemp("", "mcpgate-bench-"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(programDir)
}

// program builds a main package of this module once, and returns its path.
func program(b *testing.B, pkg string) string {
	b.Helper()
	if programs[pkg] == "" {
		path, err := testkit.Build(programDir, pkg)
		if err != nil {
			b.Fatal(err)
		}
		programs[pkg] = path
	}
	return programs[pkg]
}

func mcpgate(b *testing.B) string { return program(b, "cmd/mcpgate") }

// emptyProgram returns the path of a Go program that does nothing.
func emptyProgram(b *testing.B) string { return program(b, "bench/testdata/empty") }

// compare runs the two in turn, so that noise falls on both, and reports the ratio of their medians.
func compare(b *testing.B, baseline, subject func()) {
	b.Helper()
	compareAfter(b, func() {}, baseline, subject)
}

// compareAfter is [compare] with a step before each round that is not timed.
func compareAfter(b *testing.B, prepare, baseline, subject func()) {
	b.Helper()
	var baselines, subjects []time.Duration
	for b.Loop() {
		prepare()
		baselines, subjects = append(baselines, timed(baseline)), append(subjects, timed(subject))
	}
	b.ReportMetric(float64(median(subjects)), "ns/op")
	b.ReportMetric(float64(median(baselines)), "baseline-ns")
	b.ReportMetric(float64(median(subjects))/float64(median(baselines)), "x-baseline")
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
