package trust

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

// Listed returns what a listing alone says of a server, with no question to any registry.
func Listed(l *registry.Listing) *Subject {
	s := &Subject{Name: l.Name, Server: &lock.Server{}, Entry: &lock.Entry{}, Prose: ProseOf(l), Published: l.Published, Status: l.Status}
	if artifacts, _ := l.Artifacts(); len(artifacts) > 0 {
		s.Entry.Artifact = artifacts[0]
	}
	return s
}

// A Prose is one text of a listing, and the field that holds it.
type Prose struct{ Location, Text string }

// ProseOf returns the texts by which a listing presents its server.
func ProseOf(l *registry.Listing) []Prose {
	return []Prose{{"name", l.Name}, {"title", l.Title}, {"description", l.Description}}
}

// Findings judges the text as a tool's description, since a model that chooses a server reads it as
// one. The messages quote none of it, and so can go to that model.
func (p Prose) Findings() (found []Finding) {
	quoted, _ := jsontext.AppendQuote(nil, p.Text) // invalid UTF-8 is replaced
	for _, f := range detect.Surface([]byte(`{"tools":[{"name":"listing","description":` + string(quoted) + `}]}`)) {
		severity := lock.Severity("high")
		if f.Action == detect.Block {
			severity = "critical"
		}
		found = append(found, static(severity, "prompt-injection", p.Location, "its text matches %s", f.Signature))
	}
	if secrets := detect.Secrets("", p.Text); secrets != nil {
		found = append(found, static("critical", "secrets", p.Location, "its text shows a %s", secrets[0].Kind))
	}
	return found
}
