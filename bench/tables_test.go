//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

var (
	targetRows []string
	pathRows   []*pathRow
)

// holdRatio adds a row to the table of targets.
func holdRatio(path string, t timing, baseline string, most float64) {
	hold(path, fmt.Sprintf("%s: %s", baseline, duration(t.baseline)), duration(t.subject)+", "+figure(t.ratio())+"x", "≤ "+figure(most)+"x", t.ratio() <= most)
}

// holdAmount is [holdRatio] for a target that has no baseline.
func holdAmount(path string, amount, most float64, unit string) {
	hold(path, "", figure(amount)+unit, "≤ "+figure(most)+unit, amount <= most)
}

func hold(path, baseline, measured, target string, met bool) {
	if !met {
		target += ": **missed**"
	}
	targetRows = append(targetRows, fmt.Sprintf("| %s | %s | %s | %s |", path, baseline, measured, target))
}

// A pathRow is one path at both sizes.
type pathRow struct {
	path string
	// most is its limit at the usual size, in empty programs, if it has one.
	most           float64
	usual, tenfold timing
	peakMB         float64
}

func notePath(path string, scale int, t timing, most, peakMB float64) {
	i := slices.IndexFunc(pathRows, func(r *pathRow) bool { return r.path == path })
	if i < 0 {
		i, pathRows = len(pathRows), append(pathRows, &pathRow{path: path, most: most})
	}
	if r := pathRows[i]; scale == 1 {
		r.usual = t
	} else {
		r.tenfold, r.peakMB = t, peakMB
	}
}

func printTables() {
	if targetRows != nil {
		fmt.Println("\n| path | baseline | measured | target |\n|---|---|---|---|")
	}
	for _, row := range targetRows {
		fmt.Println(row)
	}
	if pathRows != nil {
		fmt.Println("\n| path | usual | in empty programs | tenfold | growth | peak MB |\n|---|--:|--:|--:|--:|--:|")
	}
	for _, r := range pathRows {
		ratio := figure(r.usual.ratio())
		if r.most > 0 && r.usual.ratio() > r.most {
			ratio += ": **missed**"
		} else if r.most > 0 {
			ratio += " ≤ " + figure(r.most)
		}
		growth := timing{r.tenfold.subject, r.usual.subject}.ratio()
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.path, duration(r.usual.subject), ratio, duration(r.tenfold.subject), figure(growth), figure(r.peakMB))
	}
}

// figure gives two digits, or all those before the point. It is empty for what was not measured.
func figure(x float64) string {
	switch {
	case cmp.Compare(x, 0) <= 0 || x > 1e12:
		return ""
	case x >= 10:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 2, 64)
}

func duration(d time.Duration) string {
	switch {
	case d <= 0:
		return ""
	case d < time.Millisecond:
		return figure(d.Seconds()*1e6) + " µs"
	case d < time.Second:
		return figure(d.Seconds()*1e3) + " ms"
	}
	return figure(d.Seconds()) + " s"
}
