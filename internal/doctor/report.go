package doctor

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
)

// Report is the diagnosis as text to paste into a public bug report. It is made of counts and of
// mcpgate's own words alone, so there is no name, path or message to be missed by a filter.
func (d *Diagnosis) Report(version string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "mcpgate %s, %s/%s, %s\n", version, runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, c := range d.Clients {
		if c.Exists {
			fmt.Fprintf(&b, "client %s: servers %d, guarded %d, malformed %t\n", c.ID, c.ServerCount, c.GuardedCount, c.Malformed)
		}
	}
	for _, r := range d.Runtimes {
		fmt.Fprintf(&b, "runtime %s: available %t\n", r.Name, r.Available)
	}
	if d.CrossClient != nil {
		fmt.Fprintf(&b, "drift between clients: %d\n", len(d.CrossClient.Drift))
	}
	fmt.Fprintf(&b, "servers: %s\n", tally(d.Servers, func(s Server) string { return string(s.State) }))
	for _, h := range d.Hooks {
		fmt.Fprintf(&b, "hook %s (%s): %s, trust %s, denial %s, has run %t\n", h.Client, h.Scope, h.State, h.Trust, h.Denial, !h.LastRan.IsZero())
	}
	if d.Receipts != nil {
		fmt.Fprintf(&b, "receipts: waiting %t, git hook %t\n", d.Receipts.Waiting, d.Receipts.GitHook)
	}
	kind := func(p Problem) string { return p.Kind }
	fmt.Fprintf(&b, "issues: %s\nwarnings: %s\n", tally(d.Issues, kind), tally(d.Warnings, kind))
	return b.String()
}

func tally[T any](items []T, kind func(T) string) string {
	if len(items) == 0 {
		return "none"
	}
	counts := map[string]int{}
	for _, item := range items {
		counts[kind(item)]++
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}
