package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// An Excerpt is the first line of a span, safe to show, in three parts: the span is the middle one.
type Excerpt struct{ Before, Marked, After string }

// How many code points of each part are shown, and how many excerpts are made at all.
const (
	maxContext  = 60
	maxMarked   = 100
	maxExcerpts = 200
)

// Excerpts reads the lines that the findings point to. A file that cannot be read has none.
func Excerpts(files lock.Files, r *gate.Result) map[finding.Span]Excerpt {
	// A line alone does not always show that it holds a secret: the flag may be on the line above.
	secrets := map[finding.Span][]finding.Span{}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		if f.Rule == finding.PlaintextSecret {
			line := finding.Span{File: f.Span.File, Line: f.Span.Line}
			secrets[line] = append(secrets[line], f.Span)
		}
	}
	sources := map[string]*finding.Source{}
	excerpts := map[finding.Span]Excerpt{}
	for _, f := range r.Findings[:min(len(r.Findings), maxExcerpts)] {
		span := f.Span
		if span.Line == 0 {
			continue
		}
		if sources[span.File] == nil {
			data, _ := files.ReadFile(span.File)
			sources[span.File] = finding.NewSource(span.File, text.Decode(data))
		}
		if line := sources[span.File].Line(span.Line); strings.TrimSpace(line) != "" && len(line) <= maxLine {
			excerpts[span] = excerpt(line, span, secrets[finding.Span{File: span.File, Line: span.Line}])
		}
	}
	return excerpts
}

// maxLine bounds the work on a minified file, each of whose findings is on its one line.
const maxLine = 64 << 10

func excerpt(line string, span finding.Span, secrets []finding.Span) Excerpt {
	runes := []rune(line)
	masked := make([]bool, len(runes))
	mask := func(from, to int) {
		for i := from; i < to; i++ {
			masked[i] = true
		}
	}
	for _, s := range detect.Secrets("", line) {
		from := utf8.RuneCountInString(line[:s.Start])
		mask(from, from+utf8.RuneCountInString(line[s.Start:s.End]))
	}
	for _, s := range secrets {
		from, to := columns(s, runes)
		// Escapes make a YAML string longer than its span says.
		if strings.ContainsRune(line, '\\') || strings.Contains(line, "''") {
			to = len(runes)
		}
		mask(from, to)
	}
	part := func(from, to int) string {
		var b strings.Builder
		for i := from; i < to; i++ {
			switch {
			case masked[i] && (i == from || !masked[i-1]):
				b.WriteString("[redacted]")
			case masked[i]:
			case runes[i] == '\t':
				b.WriteString("  ")
			default:
				b.WriteRune(runes[i])
			}
		}
		return b.String()
	}
	from, to := columns(span, runes)
	before := part(max(from-maxContext, 0), from)
	if from > maxContext {
		before = "…" + before
	}
	return Excerpt{inert(before), inert(text.Clip(part(from, to), maxMarked)), inert(text.Clip(part(to, len(runes)), maxContext))}
}

// columns returns the indexes in line of the part that span covers. Without columns, that is all but the indent.
func columns(span finding.Span, line []rune) (from, to int) {
	from, to = min(span.Column-1, len(line)), len(line)
	if span.Column == 0 {
		from = max(slices.IndexFunc(line, func(r rune) bool { return !unicode.IsSpace(r) }), 0)
	}
	if span.EndLine == span.Line && span.EndColumn > 0 {
		to = min(max(span.EndColumn-1, from), to)
	}
	return from, to
}
