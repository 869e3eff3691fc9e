package gate

import (
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// SharedToolNames returns the findings of [finding.DuplicateToolName] that are not waived.
func SharedToolNames(files lock.Files, stack lock.Stack, now time.Time) []finding.Finding {
	p := &Pass{}
	offeredBy := map[string]string{}
	for _, name := range stack.Lock.Names() {
		file := lock.SurfacePath(name, "")
		data, _ := lock.ReadLocked(files, file, stack.Entry(name).Surface)
		data = text.Decode(data)
		if _, err := new(frame.Scanner).Scan(data); err == nil {
			reportSharedNames(p, name, data, func() *finding.Source { return finding.NewSource(file, data) }, offeredBy)
		}
	}
	return slices.DeleteFunc(p.findings, func(f finding.Finding) bool { return stack.Manifest.Waives(f, now) })
}
