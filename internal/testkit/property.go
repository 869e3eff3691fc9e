package testkit

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceValue(func() error {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		return f.Value.Set("1")
	}
	return nil
})

// Property checks a property on the same random cases in every run, so that a failure is the change's.
// -rapid.seed and -rapid.checks try others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
