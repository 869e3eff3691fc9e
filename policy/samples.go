package policy

import (
	_ "embed"
	"iter"
	"strings"
)

//go:embed samples.txt
var sampleText string

// samples yields everyday and dangerous calls, each with what the starter template makes of it.
func samples() iter.Seq2[string, string] {
	return func(yield func(line, label string) bool) {
		label := ""
		for line := range strings.Lines(sampleText) {
			line = strings.TrimRight(line, "\r\n")
			if section, ok := strings.CutPrefix(line, "== "); ok {
				label = section
			} else if line != "" && label != "" && !yield(line, label) {
				return
			}
		}
	}
}

// callOf reads a sample: a shell command, or "[Tool] input".
func callOf(line string) Call {
	call := Call{Tool: "Bash", Input: InputOf("Bash", strings.ReplaceAll(line, "⏎", "\n")), Root: testRoot, Disk: NoDisk{}}
	if tool, input, ok := strings.Cut(line, "] {"); ok && line[0] == '[' && !strings.Contains(tool, " ") {
		call.Tool, call.Input = tool[1:], []byte("{"+input)
	}
	return call
}
