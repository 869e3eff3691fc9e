package report

import (
	"fmt"
	"io"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A PolicyCheck is the outcome of linting or testing a policy by itself.
type PolicyCheck struct {
	// Checked counts the things that were looked at, and Noun names one.
	Checked  int
	Noun     string
	Findings []finding.Finding
	// Files holds the lines that the findings point to.
	Files lock.Files
}

// Write prints the findings as the gate does, in [JSON] or else as [Text].
func (c PolicyCheck) Write(w io.Writer, format Format) error {
	if format == JSON {
		return writeIndented(w, struct {
			Checked  int           `json:"checked"`
			Findings []jsonFinding `json:"findings"`
		}{c.Checked, jsonFindings(shown(c.Findings, ""))})
	}
	p := &Project{Result: gate.Result{Findings: c.Findings}}
	p.Excerpts = Excerpts(c.Files, &p.Result)
	r := Report{Projects: []*Project{p}}
	_, err := fmt.Fprintf(w, "%s%s, %s\n", r.findingsText(false), text.Count(c.Checked, c.Noun), text.Count(len(c.Findings), "finding"))
	return err
}
