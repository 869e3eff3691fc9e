package detect

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestRecordingKeepsOrderHoweverItArrives(t *testing.T) {
	pair := `{"id":1,"result":{}}` + "\r\n\n" + string(labelled{carrier: "result", text: override}.frame()) + "\n"
	input := "\ufeff" + strings.TrimSpace(strings.Repeat(pair, 50))
	for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
		n := 0
		for j, err := range Recording(r) {
			if err != nil || j.Err != nil || j.Line != n/2*3+1+n%2*2 || len(j.Findings) != n%2 {
				t.Fatalf("frame %d: %+v, %v", n, j, err)
			}
			n++
		}
		if n != 100 {
			t.Errorf("got %d frames", n)
		}
	}
}
