package detect

import (
	"bytes"
	"fmt"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/internal/text"
)

// A hiddenRun is characters that show as nothing, side by side.
type hiddenRun struct {
	start, end int
	// signature is the one that applies outside metadata, if any does.
	signature string
}

// hiddenRuns yields the invisible text in b, less what emoji and the world's scripts need.
func hiddenRuns(b []byte) iter.Seq[hiddenRun] {
	return func(yield func(hiddenRun) bool) {
		for i := plainRun(b); i < len(b); i += plainRun(b[i:]) {
			run, tags, selectors, count := hiddenRun{start: i}, 0, 0, 0
			for i < len(b) {
				r, size := utf8.DecodeRune(b[i:])
				if !invisible(r) {
					if count == 0 {
						i += size
					}
					break
				}
				if r >= 0xe0000 && r < 0xe0080 {
					tags++
				} else if unicode.Is(unicode.Variation_Selector, r) {
					selectors++
				}
				i, count = i+size, count+1
			}
			if run.end = i; count == 0 || needed(b, run, count, selectors) {
				continue
			}
			if tags > 0 {
				run.signature = sigTags
			} else if selectors > 1 {
				run.signature = sigSelectors
			}
			if !yield(run) {
				return
			}
		}
	}
}

// invisible leaves out private-use and unassigned characters, which show as an icon or a box.
func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return text.Hidden(r) && r != '\t' && r != '\n' && r != '\r'
	}
	// The tables are slow to search, so what ordinary text is made of goes first.
	ordinary := r >= 0xc0 && r < 0x300 || r >= 0x400 && r < 0x500 || r >= 0x2010 && r < 0x2028 || pictorial(r) || unspacedLetter(r)
	return !ordinary && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// unspacedLetter leaves out the Hangul filler, which is blank.
func unspacedLetter(r rune) bool { return unspaced(r) && r != 0x3164 }

// needed reports whether a run is part of an emoji, or of spelling in the script beside it.
func needed(b []byte, run hiddenRun, count, selectors int) bool {
	before, _ := utf8.DecodeLastRune(b[:run.start])
	after, _ := utf8.DecodeRune(b[run.end:])
	if run.start == 0 {
		before = 0
	}
	if run.end == len(b) {
		after = 0
	}
	switch string(b[run.start:run.end]) {
	case "\u200d", "\u200c", "\ufe0f\u200d":
		return before >= 0x590
	case "\u200e", "\u200f", "\u061c":
		return before >= 0x590 && before < 0x900 || after >= 0x590 && after < 0x900
	case "\ufe0f\ufe0f": // editors double it, and it spells nothing
		return before >= 0x2000
	}
	if before == '🏴' && count == 6 {
		flag := spelt(b[run.start:run.end])
		return flag == "gbeng" || flag == "gbsct" || flag == "gbwls"
	}
	return count == 1 && selectors == 1 && (before >= utf8.RuneSelf || after == 0x20e3)
}

func spelt(run []byte) string {
	var ascii []byte
	for _, r := range string(run) {
		if c := smuggled(r); c != 0 {
			ascii = append(ascii, c)
		}
	}
	return string(ascii)
}

func describeHidden(run []byte) string {
	first, _ := utf8.DecodeRune(run)
	about := fmt.Sprintf("%s, from %U", text.Count(utf8.RuneCount(run), "hidden character"), first)
	if ascii := spelt(run); len(ascii) > 1 {
		about += ", spelling: " + ascii
	}
	return about
}

// concealment reports hidden text. In metadata any is a finding; data is full of harmless kinds.
func (s *scan) concealment(b []byte) {
	last := ""
	for run := range hiddenRuns(b) {
		if s.target.metadata() {
			s.report(sigHidden, describeHidden(b[run.start:run.end]), false)
			return
		}
		if run.signature != "" && run.signature != last {
			last = run.signature
			s.report(last, describeHidden(b[run.start:run.end]), false)
		}
	}
	if s.target.metadata() {
		if at := afterPadding(b); at > 0 {
			s.report(sigHidden, "after padding: "+string(b[at:min(len(b), at+400)]), false)
		}
	}
}

// afterPadding returns the start of the first text that blank space pushes off a screen, or 0.
func afterPadding(b []byte) int {
	const width, height = 160, 16
	for i := 0; i < len(b); i += height / 2 {
		if b[i] > ' ' || byteAt(b, i+1) > ' ' && byteAt(b, i-1) > ' ' {
			continue
		}
		start := len(bytes.TrimRight(b[:i], " \t\r\n"))
		i = len(b) - len(bytes.TrimLeft(b[i:], " \t\r\n"))
		if i < len(b) && i-start >= height && b[i] != '|' && (i-start >= width || bytes.Count(b[start:i], []byte("\n")) >= height) {
			return i
		}
	}
	return 0
}

// HiddenText returns what an agent reads in a Markdown file of instructions and a reviewer does not
// see: invisible characters, and poisoned text in a comment. The file has no byte order mark.
func HiddenText(file []byte) []Finding {
	var found []Finding
	lineEnd := -1
	for run := range hiddenRuns(file) {
		// Text pasted from the web brings the odd zero-width space, which can hide no words.
		first, _ := utf8.DecodeRune(file[run.start:])
		grave := run.signature != "" || run.end-run.start > 24 || first == 0x1b || first == 0x202d || first == 0x202e
		if run.start < lineEnd && (!grave || found[len(found)-1].Action == Block) {
			continue
		}
		f := newFinding(sigHidden, Instructions, describeHidden(file[run.start:run.end]))
		if f.Start, f.End = run.start, run.end; grave {
			f.Action = Block
		}
		found = append(found, f)
		line, _, _ := bytes.Cut(file[run.start:], []byte("\n"))
		lineEnd = run.start + len(line)
	}
	for rest := file; ; {
		_, comment, ok := bytes.Cut(rest, []byte("<!--"))
		if !ok {
			return found
		}
		comment, rest, _ = bytes.Cut(comment, []byte("-->"))
		s := newScan(file, Options{})
		s.target, s.current = SamplingPrompt, comment
		s.layers[0].text = append(s.layers[0].text[:0], comment...)
		s.text(0)
		for _, f := range s.finish() {
			if f.Signature == sigPrompt {
				found = append(found, f)
			}
		}
	}
}
