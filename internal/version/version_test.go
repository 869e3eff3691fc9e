package version

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func check(t *testing.T, parse func(string) (Range, bool), published string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got := "invalid"
		if r, ok := parse(text); ok {
			got = strings.Join(r.Best(strings.Fields(published)), " ")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestNPM(t *testing.T) {
	check(t, NPM, "0.0.3 0.0.4 0.2.6 0.10.0 1.2.0 1.2.9 1.3.0-rc.1 1.4.0+b 2.0.0-0 2.0.0 1.2 nightly", map[string]string{
		"*": "2.0.0 1.4.0+b 1.2.9 1.2.0 0.10.0 0.2.6 0.0.4 0.0.3", "^1.2.1": "1.4.0+b 1.2.9", "^0.2.0": "0.2.6", "^0.0.3": "0.0.3",
		"^0.0": "0.0.4 0.0.3", "~1.2": "1.2.9 1.2.0", "1.x": "1.4.0+b 1.2.9 1.2.0", ">= 1 < 1.4": "1.2.9 1.2.0", ">1.2": "2.0.0 1.4.0+b",
		"0.2 - 1.2": "1.2.9 1.2.0 0.10.0 0.2.6", "0.0.3 || =v2.0.0": "2.0.0 0.0.3", "1.4.0": "1.4.0+b", "3": "",
		"^1.3.0-rc.0": "1.4.0+b 1.3.0-rc.1", ">=1.2.9-a <1.4": "1.2.9",
		"latest": "invalid", "1.2.3.4": "invalid", ">": "invalid", "=>1": "invalid", "1-beta": "invalid", "github:a/b": "invalid",
	})
}

func TestPEP440(t *testing.T) {
	check(t, PEP440, "1.0.dev1 1.0a1 1.0rc1 1.0 1.0.post1 1.4.5 1.10 2.0b1 1!0.1 junk", map[string]string{
		"": "1!0.1 1.10 1.4.5 1.0.post1 1.0 2.0b1 1.0rc1 1.0a1 1.0.dev1", "1.0.0": "1.0", "==1.0-RC.1": "1.0rc1", ">1.0, <2": "1.10 1.4.5",
		"~=1.4": "1.10 1.4.5", "~=1.4.0": "1.4.5", "==1.4.*": "1.4.5", ">=1.4.5rc1,<3": "2.0b1 1.10 1.4.5", ">=1.1,!=1.4.*,<3": "1.10 2.0b1",
		"^1.0": "invalid", "~=1": "invalid", ">=1.*": "invalid", "latest": "invalid",
	})
}

func TestAnExactVersionHasItself(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		v := rapid.StringMatching(`[1-9][0-9]{0,3}\.[0-9]\.[0-9](-rc\.[1-9])?`).Draw(t, "version")
		noise := rapid.StringMatching(`[-0-2x*.<>=~^|!, a+]{0,12}`).Draw(t, "noise")
		for _, parse := range []func(string) (Range, bool){NPM, PEP440} {
			if r, ok := parse(v); !ok || !r.Exact || !r.Has(v) || r.Has("1"+v) {
				t.Fatalf("%s is not exactly itself", v)
			}
			if r, ok := parse(noise); ok && r.Has("nightly") {
				t.Fatalf("%q has what is no version", noise)
			}
		}
	})
}
