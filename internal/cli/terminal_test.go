package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/text"
)

func TestTableWrapsProseBeforeNames(t *testing.T) {
	rows := [][]string{{"NAME", "ABOUT", "N"}, {"io.github.example/notes", "Keeps notes for you", "1"}, {"メモ", "\x1b[2J", ""}}
	for limit, want := range map[int]string{
		0: "NAME                     ABOUT                N\n" +
			"io.github.example/notes  Keeps notes for you  1\n" +
			"メモ                     \\x1b[2J\n",
		40: "NAME                     ABOUT         N\n" +
			"io.github.example/notes  Keeps notes   1\n" +
			"                         for you\n" +
			"メモ                     \\x1b[2J\n",
	} {
		if got := table(rows, limit, false); got != want {
			t.Errorf("within %d:\n%s\nwant:\n%s", limit, got, want)
		}
	}
}

func TestTableBreaksALongWordOfProseBeforeAName(t *testing.T) {
	if got := table([][]string{{"io.github.example/notes", "See https://example.com/notes/about"}}, 40, false); !strings.HasPrefix(got, "io.github.example/notes  ") {
		t.Errorf("the name is broken:\n%s", got)
	}
}

func TestTableFitsAndLosesNothing(t *testing.T) {
	ink := func(s string) []rune {
		return slices.Sorted(slices.Values([]rune(strings.Join(strings.Fields(s), ""))))
	}
	testkit.Property(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.RuneFrom([]rune("ab/ メe\u0301\x1b")), 0, 60, -1)
		rows, limit := rapid.SliceOfN(rapid.SliceOfN(cell, 0, 5), 0, 4).Draw(t, "rows"), rapid.IntRange(40, 120).Draw(t, "limit")
		fitted := table(rows, limit, false)
		for line := range strings.SplitSeq(fitted, "\n") {
			if text.Width(line) > limit {
				t.Fatalf("%q is wider than %d", line, limit)
			}
		}
		if !slices.Equal(ink(fitted), ink(text.Inert(strings.Join(slices.Concat(rows...), "")))) {
			t.Fatalf("the table lost or gained text:\n%s", fitted)
		}
	})
}

func TestSpinnerLeavesOutputAndQuestionsAlone(t *testing.T) {
	var screen strings.Builder
	s := &spinner{terminal: &screen, started: time.Now(), written: time.Now()}
	say := func(words string) { _, _ = s.around(&screen).Write([]byte(words)) }
	later := s.started.Add(time.Hour)

	s.tick(s.started)
	s.tick(later)
	say("Go on? ")
	s.tick(later)
	say("done\n")
	s.tick(later)
	s.stop()
	s.tick(later)

	const erased = " working (1h0m0s)\x1b[K\r\x1b[K"
	if want := "\r/" + erased + "Go on? done\n\r-" + erased; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
