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
	var mu sync.Mutex
	surfaces := map[string][]byte{}
	err := p.Head.eachEntry(func(server string, entry *lock.Entry) error {
		var errs []error
		for _, file := range entry.Files(server) {
			if file.Key[len(file.Key)-1] != "surface" {
				continue
			}
			// A missing or edited file is another check's finding. Whatever is there is read.
			data, err := readSurface(p.Head.Files, file.Path)
			if err != nil {
				errs = append(errs, unlessAbsent(err))
				continue
			}
			reportPoison(p, server, data, sourceOf(file.Path, data))
			if file.Path == lock.SurfacePath(server, "") {
				mu.Lock()
				surfaces[server] = data
				mu.Unlock()
			}
		}
		return errors.Join(errs...)
	})
	offeredBy := map[string]string{}
	for _, server := range slices.Sorted(maps.Keys(surfaces)) {
		reportSharedNames(p, server, surfaces[server], sourceOf(lock.SurfacePath(server, ""), surfaces[server]), offeredBy)
	}
	return err
}

// readSurface returns a surface file that the detector can take.
func readSurface(files lock.Files, name string) ([]byte, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data = text.Decode(data)
	if _, err := new(frame.Scanner).Scan(data); err != nil {
		_, cause := lock.ParseSurface(name, data)
		if cause == nil {
			cause = finding.BadInput(finding.Span{File: name}, "not a surface: "+err.Error(), "run 'mcpgate lock'")
		}
		return nil, cause
	}
	return data, nil
}

// sourceOf puts off indexing a file's lines, since most have no finding.
func sourceOf(name string, data []byte) func() *finding.Source {
	return sync.OnceValue(func() *finding.Source { return finding.NewSource(name, data) })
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
