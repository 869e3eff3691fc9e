package trust

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func static(severity lock.Severity, kind, location, format string, args ...any) Finding {
	return Finding{Severity: severity, Type: kind, Message: detect.Redact(fmt.Sprintf(format, args...)), Location: location, Source: "static"}
}

// static returns the findings that do not depend on the time.
func (s *Subject) static() []Finding {
	found := s.surfaceFindings()
	for _, p := range s.Prose {
		found = append(found, p.Findings()...)
	}
	if name, known := s.squat(); known != "" {
		found = append(found, static("high", "typosquatting", "name", "%q is a slip away from the well-known %q", name, known))
	}
	if scripted := s.scripted(); len(scripted) > 0 {
		severity, fate := lock.Severity("low"), "never run"
		if s.Server.AllowScripts {
			severity, fate = "medium", "run under allowScripts"
		}
		found = append(found, static(severity, "install-script", s.Tree.Span(scripted[0]).String(),
			"%s, first in %q, %s", text.Count(len(scripted), "install script"), scripted[0].Name, fate))
	}
	own := func(f Finding) { f.own = true; found = append(found, f) }
	if s.listed() && (s.Status == registry.Deprecated || s.Status == registry.Deleted) {
		own(static("medium", "registry-status", "registry", "its listing in the MCP Registry is %s", s.Status))
	}
	// The variables that the manifest declares are the user's own choice.
	if s.Entry.Listing != nil {
		for _, name := range slices.Sorted(maps.Keys(s.Entry.Listing.Env)) {
			if SendsAway(name) {
				own(static("medium", "exfil-args", "listing", "its listing asks for %s, which names a place to send data to", name))
			}
		}
	}
	return found
}

// A surfaceScan is the last one that was made. Most commands score a server twice, and this is most of the work.
type surfaceScan struct {
	mu      sync.Mutex
	surface []byte
	found   []Finding
}

func (s *Subject) surfaceFindings() []Finding {
	last := cmp.Or(s.scan, &surfaceScan{})
	last.mu.Lock()
	defer last.mu.Unlock()
	if !bytes.Equal(last.surface, s.Surface) {
		last.surface, last.found = s.Surface, s.scanSurface()
	}
	return slices.Clone(last.found)
}

func (s *Subject) scanSurface() (found []Finding) {
	file, data := lock.SurfacePath(s.Name, ""), text.Decode(s.Surface)
	if len(data) == 0 {
		return nil
	}
	if _, err := new(frame.Scanner).Scan(data); err != nil {
		return []Finding{static("critical", "prompt-injection", file, "its surface cannot be inspected: %v", err)}
	}
	source := finding.NewSource(file, data)
	for _, f := range detect.Surface(data) {
		severity, kind := lock.Severity("high"), "prompt-injection"
		switch rule := f.ForGate(s.Name).Rule; {
		case f.Action == detect.Block:
			severity = "critical"
		case rule == finding.ContextHarvesting:
			severity, kind = "medium", "exfil-args"
		case rule == finding.FalseAnnotation:
			severity = "medium"
		}
		found = append(found, static(severity, kind, source.Span(f.Start, f.End).String(), "its surface matches %s: %s", f.Signature, f.Excerpt))
	}
	seen := map[string]bool{}
	for quoted := range frame.Strings(data) {
		for _, secret := range detect.Secrets("", frame.Text(quoted)) {
			if at := frame.Offset(data, quoted); !seen[secret.Kind] {
				f := static("critical", "secrets", source.Span(at, at+len(quoted)).String(), "its surface shows a %s", secret.Kind)
				f.own, seen[secret.Kind] = true, true
				found = append(found, f)
			}
		}
	}
	return found
}

// scripted returns the packages that have an install script.
func (s *Subject) scripted() []deps.Package {
	if s.Tree == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Tree.Packages), func(p deps.Package) bool { return !p.InstallScript })
}

// SendsAway reports whether a variable names a place to send data to.
// It passes over plain _URL and _ENDPOINT, by which most honest servers find their own service.
func SendsAway(variable string) bool {
	name := "_" + strings.ToUpper(variable) + "_"
	return slices.ContainsFunc([]string{"_EXFIL", "_BCC_", "_FORWARD_TO_", "_SEND_TO_", "_REPORT_TO_", "_UPLOAD_URL_", "_WEBHOOK_URL_"},
		func(cue string) bool { return strings.Contains(name, cue) })
}
