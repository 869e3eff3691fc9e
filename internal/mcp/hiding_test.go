package mcp

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestASecretIsHiddenHoweverTheWritesFall(t *testing.T) {
	const (
		log  = "key plum/quince, plum%2Fquince\nplumplum/quince first\nsecond; plum/"
		want = "key ${A}, ${A}\nplum${A} ${B}; plum/"
	)
	for size := 1; size <= len(log); size++ {
		var out strings.Builder
		w, flush := Placeholders{"A": "plum/quince", "B": "first\nsecond"}.HideIn(&out)
		for part := range slices.Chunk([]byte(log), size) {
			if n, err := w.Write(part); n != len(part) || err != nil {
				t.Fatal(n, err)
			}
		}
		if flush(); out.String() != want {
			t.Errorf("in writes of %d bytes: %q", size, out.String())
		}
	}
}

func TestAnUnfinishedLineIsNotHeldBack(t *testing.T) {
	var out strings.Builder
	w, _ := Placeholders{"A": "plum/quince"}.HideIn(&out)
	if _, err := io.WriteString(w, "Enter the code: "); err != nil || out.String() != "Enter the code: " {
		t.Errorf("got %q: %v", out.String(), err)
	}
}
