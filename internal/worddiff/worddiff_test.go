package worddiff

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestTerminal(t *testing.T) {
	for _, c := range [][3]string{
		{"Reads a note.", "Reads a secret.", "Reads a [-note-]{+secret+}."},
		{"Do one two now", "Do three four now", "Do [-one two-]{+three four+} now"},
		{"ab", "ab\u200b\x1b\n", `ab{+\u200b\x1b\n+}`},
		{"", "+} kept {+}", `{++\} kept {\+\}+}`},
		{"读取笔记", "读取密码", "读取[-笔记-]{+密码+}"},
	} {
		if got := Compare(c[0], c[1]).Terminal(false); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}

func sides(d Diff) [2]string {
	var before, after strings.Builder
	for _, s := range d {
		if s.Op != Added {
			before.WriteString(s.Text)
		}
		if s.Op != Removed {
			after.WriteString(s.Text)
		}
	}
	return [2]string{before.String(), after.String()}
}

func TestADiffHoldsBothTexts(t *testing.T) {
	texts := rapid.StringOfN(rapid.RuneFrom([]rune("ab  .é\n")), 0, 600, -1)
	testkit.Property(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		if got := sides(Compare(a, b)); got != [2]string{a, b} {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAMegabyte(t *testing.T) {
	var a, b strings.Builder
	for i := 0; a.Len() < 1<<20; i++ {
		fmt.Fprint(&a, "w", i, " ")
		fmt.Fprint(&b, "w", i*7, " ")
	}
	if sides(Compare(a.String(), b.String())) != [2]string{a.String(), b.String()} {
		t.Error("unlike texts were not kept")
	}
	shown := Compare(a.String()+"x "+a.String(), a.String()+"y "+a.String()).Brief().Terminal(false)
	if len(shown) > 300 || !strings.Contains(shown, "[-x-]{+y+}") {
		t.Errorf("one changed word shows as %.400s", shown)
	}
}
