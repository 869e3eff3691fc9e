package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/text"
)

// jsonReport is mcpm's report, and then what is ours.
type jsonReport struct {
	jsonGate
	gate.MCPM
}

type jsonGate struct {
	SchemaVersion int    `json:"schemaVersion"`
	OK            bool   `json:"ok"`
	Error         string `json:"error,omitzero"`

	Findings []jsonFinding  `json:"findings"`
	Waived   []jsonFinding  `json:"waived"`
	NotRun   []jsonNotRun   `json:"notRun"`
	Change   *change.Report `json:"change,omitzero"`
}

type jsonFinding struct {
	Rule  string        `json:"rule"`
	Level finding.Level `json:"level"`
	finding.Span
	Server      string `json:"server,omitzero"`
	ID          string `json:"id,omitzero"`
	Severity    string `json:"severity,omitzero"`
	Message     string `json:"message"`
	Fix         string `json:"fix"`
	Fingerprint string `json:"fingerprint"`
	Inherited   bool   `json:"inherited,omitzero"`
}

type jsonNotRun struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// writeJSON writes one document for each project, with paths from its root.
func (r *Report) writeJSON(w io.Writer) error {
	for _, p := range r.Projects {
		if err := writeIndented(w, jsonReport{p.jsonGate(), p.MCPM}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) jsonGate() jsonGate {
	all := shown(slices.Concat(p.faults(), p.Findings), "")
	out := jsonGate{SchemaVersion: 1, Change: p.Change, OK: !finding.Fails(all), Findings: jsonFindings(all), Waived: jsonFindings(shown(p.Waived, ""))}
	for _, f := range all {
		if f.Rule == finding.UnreadableInput || f.Rule == finding.LockMissing {
			out.Error = cmp.Or(out.Error, inert(f.Span.String())+": "+f.Message)
		}
	}
	for _, n := range p.NotRun {
		reason := "offline"
		if n.Err != nil {
			reason = safe(finding.Faults(n.Err, p.Manifest)[0].Message)
		}
		out.NotRun = append(out.NotRun, jsonNotRun{n.Check, reason})
	}
	return out
}

func jsonFindings(findings []finding.Finding) []jsonFinding {
	var out []jsonFinding
	for _, f := range findings {
		out = append(out, jsonFinding{f.Rule.ID, f.Level, f.Span, f.Server, f.ID, f.Severity, f.Message, f.Fix, f.Fingerprint(), f.Inherited})
	}
	return out
}

// A gitLabIssue is one item of a Code Quality report.
type gitLabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func (r *Report) writeGitLab(w io.Writer) error {
	severities := map[finding.Level]string{finding.Error: "critical", finding.Warning: "minor", finding.Note: "info"}
	var issues []gitLabIssue
	for _, f := range r.all() {
		issue := gitLabIssue{Description: f.Message + ". Fix: " + f.Fix, CheckName: f.Rule.ID, Fingerprint: f.Fingerprint(), Severity: severities[f.Level]}
		issue.Location.Path, issue.Location.Lines.Begin = f.Span.File, max(f.Span.Line, 1)
		issues = append(issues, issue)
	}
	return writeIndented(w, issues)
}

func writeIndented[T any](w io.Writer, value T) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		// A path must stay exact, so a runner's command in one is broken up by JSON's own escape.
		_, err = fmt.Fprintf(w, "%s\n", bytes.ReplaceAll(text.EscapeJSON(data), []byte("##"), []byte(`#\u0023`)))
	}
	return err
}
