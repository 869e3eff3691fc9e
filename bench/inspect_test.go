//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"go/build"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// sourceResults returns the source of package go/types as tool results of the given size, one a line.
func sourceResults(b *testing.B, size int) []byte {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "go", "types", "*.go"))
	var source, frames []byte
	for _, file := range files {
		source = append(source, testkit.Read(b, file)...)
	}
	if len(source) < size {
		b.Skip("too little Go source under GOROOT")
	}
	for ; len(source) >= size; source = source[size:] {
		quoted, err := json.Marshal(string(source[:size]), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			b.Fatal(err)
		}
		frames = append(append(append(frames, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":`...), quoted...), "}]}}\n"...)
	}
	return frames
}

// BenchmarkGuardInspect runs the command on about 30 MB, start-up included.
func BenchmarkGuardInspect(b *testing.B) {
	var lists []byte
	for tools := range slices.Chunk(goTools(b, 5000), toolsEach) {
		lists = fmt.Appendf(lists, `{"jsonrpc":"2.0","id":1,"result":%s}`+"\n", script(b, tools))
	}
	for _, c := range []struct {
		name   string
		frames []byte
	}{{"results of 100 B", sourceResults(b, 100)}, {"results of 10 KB", sourceResults(b, 10_000)}, {"results of 1 MB", sourceResults(b, 1_000_000)}, {"tool lists", lists}} {
		b.Run(c.name, func(b *testing.B) {
			program, file := mcpgate(b), filepath.Join(b.TempDir(), "frames")
			frames := bytes.Repeat(c.frames, 30e6/len(c.frames))
			testkit.Write(b, file, string(frames))
			var times []time.Duration
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), program, "guard", "inspect", "--json", file)
				times = append(times, timed(func() { _ = cmd.Run() }))
				if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 { // 1 is a warning
					b.Fatal("exit code", code)
				}
			}
			speed := float64(len(frames)) / 1e6 / median(times).Seconds()
			b.ReportMetric(speed, "MB/s")
			hold("`guard inspect`, "+c.name, "", figure(speed)+" MB/s", "≥ 100 MB/s", speed >= 100)
		})
	}
}
