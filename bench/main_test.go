//go:build linux

// Package bench times mcpgate's paths, each beside its baseline in the same run, and ends by printing
// the tables of docs/performance.md.
package bench

import (
	"log"
	"os"
	"path/filepath"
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
	printTables()
}

// program builds a main package of this module once, in a folder of its own, and returns its path.
func program(b *testing.B, pkg string) string {
	b.Helper()
	if programs[pkg] == "" {
		path, err := testkit.Build(filepath.Join(programDir, filepath.Base(pkg)), pkg)
		must(b, err)
		programs[pkg] = path
	}
	return programs[pkg]
}

func mcpgate(b *testing.B) string { return program(b, "cmd/mcpgate") }

// emptyProgram returns the path of a Go program that does nothing.
func emptyProgram(b *testing.B) string { return program(b, "bench/testdata/empty") }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// A timing is the medians of a path and of its baseline.
type timing struct{ subject, baseline time.Duration }

func (t timing) ratio() float64 { return float64(t.subject) / float64(t.baseline) }

func (t timing) report(b *testing.B) timing {
	b.ReportMetric(float64(t.subject), "ns/op")
	b.ReportMetric(float64(t.baseline), "baseline-ns")
	b.ReportMetric(t.ratio(), "x-baseline")
	return t
}

// compare runs the two in turn, so that noise falls on both.
func compare(b *testing.B, baseline, subject func()) timing {
	b.Helper()
	return compareAfter(b, func() {}, baseline, subject)
}

// compareAfter is [compare] with a step before each round that is not timed.
func compareAfter(b *testing.B, prepare, baseline, subject func()) timing {
	b.Helper()
	var baselines, subjects []time.Duration
	for b.Loop() {
		prepare()
		baselines, subjects = append(baselines, timed(baseline)), append(subjects, timed(subject))
	}
	return timing{median(subjects), median(baselines)}.report(b)
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)-1)/2]
}
