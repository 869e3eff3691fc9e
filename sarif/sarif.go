// Package sarif writes findings as one run of SARIF 2.1.0, in the form that GitHub code scanning takes.
//
// Regions count code points. A finding about a whole file is put on its first line. Each result's
// primaryLocationLineHash is its [finding.Finding.Fingerprint], so an alert outlives moved lines.
// Waived findings are left out, since code scanning ignores suppressions.
package sarif

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpgate/mcpgate/finding"
)

// A Run is the outcome of one command.
type Run struct {
	// Command and Version are mcpgate's. Code scanning keeps each command's alerts apart.
	Command, Version string
	// Findings have paths from the top of the repository, and fingerprints that differ.
	Findings []finding.Finding
	// NotRun says, a sentence each, which checks were left out or could not run.
	NotRun []string
	// Incomplete says that one could not run.
	Incomplete bool
}

// Write writes the run as a SARIF log.
func Write(w io.Writer, r Run) error {
	log, err := gosarif.New(gosarif.Version210)
	if err != nil {
		return err
	}
	driver := &gosarif.ToolComponent{Name: "mcpgate", Version: &r.Version, Rules: []*gosarif.ReportingDescriptor{}}
	invocation := &gosarif.Invocation{ExecutionSuccessful: new(!r.Incomplete)}
	for _, sentence := range r.NotRun {
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications,
			&gosarif.Notification{Level: string(finding.Warning), Message: gosarif.NewTextMessage(plain(sentence))})
	}
	run := &gosarif.Run{
		Tool: gosarif.Tool{Driver: driver}, Invocations: []*gosarif.Invocation{invocation}, Results: []*gosarif.Result{},
		AutomationDetails: &gosarif.RunAutomationDetails{ID: new("mcpgate/" + strings.ReplaceAll(r.Command, " ", "-") + "/")},
		ColumnKind:        "unicodeCodePoints",
	}
	for _, f := range r.Findings {
		rule := descriptor(f.Rule, f.Severity)
		index := slices.IndexFunc(driver.Rules, func(d *gosarif.ReportingDescriptor) bool { return d.ID == rule.ID })
		if index < 0 {
			index, driver.Rules = len(driver.Rules), append(driver.Rules, rule)
		}
		run.Results = append(run.Results, &gosarif.Result{
			RuleID: &rule.ID, RuleIndex: new(uint(index)), Level: new(string(f.Level)),
			Message:             *gosarif.NewTextMessage(plain(f.Message + ". Fix: " + f.Fix)),
			Locations:           []*gosarif.Location{location(f.Span)},
			PartialFingerprints: map[string]any{"primaryLocationLineHash": f.Fingerprint()},
		})
	}
	log.AddRun(run)
	if err := log.PrettyWrite(w); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

// descriptor makes a rule of each band of vulnerabilities, since only a rule can have a severity.
func descriptor(rule *finding.Rule, band string) *gosarif.ReportingDescriptor {
	tags := []string{"security"}
	if rule.OWASP != "" {
		tags = append(tags, "owasp-"+strings.ToLower(rule.OWASP))
	}
	// These are the middles of code scanning's high, medium and low.
	severity := map[finding.Level]string{finding.Error: "8.0", finding.Warning: "5.5", finding.Note: "2.0"}[rule.Level]
	id := rule.ID
	if band != "" {
		severity = cmp.Or(map[string]string{"critical": "9.5", "high": "8.0", "medium": "5.5"}[band], "2.0")
	}
	if rule == finding.KnownVulnerability {
		id += "/" + band
	}
	return &gosarif.ReportingDescriptor{
		ID:                   id,
		ShortDescription:     gosarif.NewMultiformatMessageString(rule.Summary),
		FullDescription:      gosarif.NewMultiformatMessageString(rule.Risk),
		Help:                 gosarif.NewMultiformatMessageString(rule.Risk + " Fix: " + rule.Fix),
		DefaultConfiguration: &gosarif.ReportingConfiguration{Level: string(rule.Level)},
		Properties:           gosarif.Properties{"tags": tags, "security-severity": severity},
	}
}

func location(span finding.Span) *gosarif.Location {
	region := &gosarif.Region{StartLine: new(max(span.Line, 1))}
	if span.Column > 0 {
		region.StartColumn = &span.Column
	}
	if span.EndLine > 0 && span.EndColumn > 0 {
		region.EndLine, region.EndColumn = &span.EndLine, &span.EndColumn
	}
	return gosarif.NewLocationWithPhysicalLocation(&gosarif.PhysicalLocation{
		ArtifactLocation: gosarif.NewSimpleArtifactLocation((&url.URL{Path: span.File}).String()),
		Region:           region,
	})
}

// plain escapes what SARIF reads in a message's text: [links](…) and {0} placeholders.
func plain(s string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(s)
}
