package git

import (
	"strings"
	"testing"
)

// A file's name, whatever it holds, is read whole and adds no entry.
func FuzzIndex(f *testing.F) {
	f.Add("a b\tc\nH 100644 0 0\td")
	f.Fuzz(func(t *testing.T, name string) {
		entries, err := parseIndex("H 100644 abc 0\t" + name + "\x00")
		if !strings.Contains(name, "\x00") && (err != nil || len(entries) != 1 || entries[0].Path != name || entries[0].ID != "abc") {
			t.Fatalf("%v, %v", entries, err)
		}
	})
}
