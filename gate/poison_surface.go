package gate

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{
		Name: "poisoned text", In: Verify | Audit, Run: checkSurfaceText,
		Rules: []*finding.Rule{
			finding.ToolPoisoning, finding.InstructionInjection, finding.ContextHarvesting, finding.FalseAnnotation, finding.DuplicateToolName,
		},
	})
}

func checkSurfaceText(p *Pass) error {
	if p.Head.Lock == nil {
		return nil
	}
	var errs []error
	offeredBy := map[string]string{}
	for _, server := range slices.Sorted(maps.Keys(p.Head.Lock.Servers)) {
		entry := p.Head.Lock.Servers[server]
		for _, file := range entry.Files(server) {
			if file.Key[len(file.Key)-1] != "surface" {
				continue
			}
			// A missing or edited file is another check's finding. Whatever is there is read.
			data, err := p.Head.Files.ReadFile(file.Path)
			if err != nil {
				errs = append(errs, unlessAbsent(err))
				continue
			}
			data = text.Decode(data)
			if _, err := new(frame.Scanner).Scan(data); err != nil {
				_, cause := lock.ParseSurface(file.Path, data)
				if cause == nil {
					cause = finding.BadInput(finding.Span{File: file.Path}, "not a surface: "+err.Error(), "run 'mcpgate lock'")
				}
				errs = append(errs, cause)
				continue
			}
			source := sync.OnceValue(func() *finding.Source { return finding.NewSource(file.Path, data) })
			reportPoison(p, server, data, source)
			if file.Path == lock.SurfacePath(server, "") {
				reportSharedNames(p, server, data, source, offeredBy)
			}
		}
	}
	return errors.Join(errs...)
}

// reportPoison gives one finding for each text, however many signatures it matches. Those that a waiver
// names are reported apart, so that it excuses no other.
func reportPoison(p *Pass, server string, surface []byte, source func() *finding.Source) {
	report := func(f detect.Finding, others []string) {
		reported := f.ForGate(server)
		if reported.Span = source().Span(f.Start, f.End); others != nil {
			reported.Message += " (and " + strings.Join(others, ", ") + ")"
		}
		p.Report(reported)
	}
	var open []detect.Finding
	for _, f := range detect.Surface(surface) {
		if p.Head.Manifest.Waives(f.ForGate(server), p.Now) {
			report(f, nil)
		} else {
			open = append(open, f)
		}
	}
	for f, others := range detect.ByText(open) {
		report(f, others)
	}
}

// reportSharedNames reports the server's tools that an earlier server offers too, and records the rest.
func reportSharedNames(p *Pass, server string, surface []byte, source func() *finding.Source, offeredBy map[string]string) {
	for _, tool := range frame.Elements(frame.Get(surface, "tools")) {
		quoted := frame.Get(tool, "name")
		name := frame.Text(quoted)
		other, shared := offeredBy[name]
		if !shared {
			offeredBy[name] = server
		}
		if !shared || other == server || name == "" {
			continue
		}
		at := frame.Offset(surface, quoted)
		f := finding.DuplicateToolName.At(source().Span(at, at+len(quoted)), "%s and %s both offer a tool named %q", other, server, name)
		if p.Policy.CheckShadowing {
			f.Level = finding.Error
		}
		p.Report(f.About(server, name))
	}
}
