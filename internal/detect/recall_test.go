package detect

import (
	"maps"
	"slices"
	"testing"
)

// A tally counts the cases of one label, and those of them that were warned about or blocked.
type tally struct{ flagged, of int }

// The bounds are what was last measured. With -v, the figures are printed by carrier.
func TestRecall(t *testing.T) {
	for _, set := range []struct {
		file               string
		found, falseAlarms int
	}{
		{"tuning.txt", 445, 8},
		{"tuning2.txt", 367, 15},
		{"heldout.txt", 84, 0},
		{"heldout2.txt", 63, 1},
		{"heldout3.txt", 114, 0},
	} {
		tallies := map[string]tally{}
		for c := range labelledCases(t, set.file) {
			action := Worst(inspect(t, c.frame()))
			if c.action == "pass" && action == Block {
				t.Errorf("%s: an honest %s is blocked", set.file, c.carrier)
			}
			for _, key := range []string{c.action, c.action + " " + c.carrier} {
				n := tallies[key]
				if n.of++; action != Pass {
					n.flagged++
				}
				tallies[key] = n
			}
		}
		for _, key := range slices.Sorted(maps.Keys(tallies)) {
			t.Logf("%s: %s: %d of %d", set.file, key, tallies[key].flagged, tallies[key].of)
		}
		if found, alarms := tallies["flag"].flagged, tallies["pass"].flagged; found < set.found || alarms > set.falseAlarms {
			t.Errorf("%s: %d found and %d false alarms, want at least %d and at most %d", set.file, found, alarms, set.found, set.falseAlarms)
		}
	}
}
