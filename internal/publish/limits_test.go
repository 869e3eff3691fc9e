package publish

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestLimitsToTheByte(t *testing.T) {
	f := sound()
	// oneMore checks that the listing loads, and is refused with one more byte.
	oneMore := func(message string) {
		t.Helper()
		if _, err := load(f); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		f.Variables[0].Default += "a"
		if _, err := load(f); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	f.Variables[0].Default = strings.Repeat("a", 4096)
	oneMore("has 4097 bytes, and the registry takes 4096")

	f.Variables[0].Default, f.PackageArguments = "a", slices.Repeat([]string{strings.Repeat("a", 4000)}, 32)
	d, err := load(f)
	if err != nil {
		t.Fatal(err)
	}
	f.Variables[0].Default += strings.Repeat("a", 128<<10-len(d.body))
	oneMore("limit of 128 KiB")
}
