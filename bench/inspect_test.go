package bench

import (
	"bytes"
	"go/build"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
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

func eachRecording(b *testing.B, run func(b *testing.B, frames []byte)) {
	b.Run("100B", func(b *testing.B) { run(b, sourceResults(b, 100)) })
	b.Run("10KB", func(b *testing.B) { run(b, sourceResults(b, 10_000)) })
	b.Run("1MB", func(b *testing.B) { run(b, sourceResults(b, 1_000_000)) })
	b.Run("tools", func(b *testing.B) { run(b, testkit.Read(b, testkit.Shared(b, "data", "benign", "tools.ndjson"))) })
}

// BenchmarkDetect scans and inspects frames in process. Its baseline only validates their JSON.
func BenchmarkDetect(b *testing.B) {
	eachRecording(b, func(b *testing.B, frames []byte) {
		var scanner frame.Scanner
		var runs, spent float64
		compare(b, func() {
			for line := range bytes.Lines(frames) {
				jsontext.Value(line).IsValid()
			}
		}, func() {
			runs++
			spent += timed(func() {
				for line := range bytes.Lines(frames) {
					m, err := scanner.Scan(line)
					if found := detect.Inspect(m, detect.Options{}); err != nil || found != nil {
						b.Fatal(err, found)
					}
				}
			}).Seconds()
		})
		b.ReportMetric(runs*float64(len(frames))/1e6/spent, "MB/s")
	})
}

// BenchmarkGuardInspect runs the command on about 30 MB. Its baseline is the command on no input.
func BenchmarkGuardInspect(b *testing.B) {
	eachRecording(b, func(b *testing.B, frames []byte) {
		program, full, empty := mcpgate(b), filepath.Join(b.TempDir(), "full"), filepath.Join(b.TempDir(), "empty")
		frames = bytes.Repeat(frames, 30e6/len(frames))
		testkit.Write(b, full, string(frames))
		testkit.Write(b, empty, "")
		inspect := func(file string) {
			if err := exec.CommandContext(b.Context(), program, "guard", "inspect", "--json", file).Run(); err != nil {
				b.Fatal(err)
			}
		}
		var runs, spent float64
		compare(b, func() { inspect(empty) }, func() { runs, spent = runs+1, spent+timed(func() { inspect(full) }).Seconds() })
		b.ReportMetric(runs*float64(len(frames))/1e6/spent, "MB/s")
	})
}
