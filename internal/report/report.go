// Package report prints the gate's results, in each format.
//
// Findings hold text from servers and strangers. Every format gets it with secrets masked, hidden
// characters escaped and its length bounded, and then escapes it for its own syntax.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/sarif"
)

// A Format is a way to print a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	GitLab   Format = "gitlab"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// Formats lists the formats.
func Formats() []Format { return []Format{Text, JSON, SARIF, GitHub, GitLab, Markdown, HTML} }

// A Report is the outcome of one command on one or more projects.
type Report struct {
	// Command and Version are mcpgate's.
	Command, Version string
	Projects         []*Project
	// Fix is what was done before an audit, if anything was asked for.
	Fix *Fix
	// Colour lets [Text] colour its levels and word diffs.
	Colour bool
}

// A Project is the outcome for one project.
type Project struct {
	gate.Result
	// Prefix makes a project's paths start at the top of the repository, as CI services want them.
	Prefix string
	// Manifest is the file on which a failure with no place of its own is shown.
	Manifest string
	Servers  int
	// Excerpts are from [Excerpts].
	Excerpts map[finding.Span]Excerpt
	MCPM     gate.MCPM
	// Audited is nil outside an audit.
	Audited []Audited
	// Change is nil without a base, and Inventory unless it was asked for.
	Change    *change.Report
	Inventory *Inventory
}

// ExitCode is 2 if input could not be read, else 1 for an error found, else 3 if a check could not
// run, and else 0. It is the same in every format.
func (r *Report) ExitCode() int {
	var faults, findings []finding.Finding
	for _, p := range r.Projects {
		faults, findings = append(faults, p.faults()...), append(findings, p.Findings...)
	}
	switch {
	case slices.ContainsFunc(faults, func(f finding.Finding) bool { return f.Rule == finding.UnreadableInput }):
		return 2
	case finding.Fails(findings):
		return 1
	case len(faults) > 0:
		return 3
	}
	return 0
}

// Write prints the report. [Text] leaves out why checks could not run: see [Report.WriteFaults].
func (r *Report) Write(w io.Writer, format Format) error {
	var out string
	switch format {
	case JSON, AuditJSON:
		if r.Command == Diff {
			return writeIndented(w, r.Projects[0].Change)
		}
		if r.Command == "audit" {
			return r.writeAuditJSON(w, format)
		}
		return r.writeJSON(w)
	case GitLab:
		return r.writeGitLab(w)
	case SARIF:
		incomplete := slices.ContainsFunc(r.Projects, func(p *Project) bool { return p.Err() != nil })
		return sarif.Write(w, sarif.Run{Command: r.Command, Version: r.Version, Findings: r.all(), NotRun: r.notRun(), Incomplete: incomplete})
	case GitHub:
		out = r.github()
	case Markdown:
		out = r.Markdown(maxMarkdown)
	case HTML:
		out = r.html()
	default:
		out = r.text()
	}
	_, err := io.WriteString(w, out)
	return err
}

// Count returns the number of findings of a level, in every project.
func (r *Report) Count(level finding.Level) int {
	n := 0
	for _, p := range r.Projects {
		for _, f := range p.Findings {
			if f.Level == level {
				n++
			}
		}
	}
	return n
}

// faults returns why checks could not run. Those that read the same broken file count once.
func (p *Project) faults() []finding.Finding { return p.faultsOn(p.Manifest) }

// faultsOn puts the faults that name no place on the given file.
func (p *Project) faultsOn(file string) []finding.Finding {
	faults := finding.Faults(p.Err(), file)
	finding.Sort(faults)
	return slices.Compact(faults)
}

// all returns every project's findings and faults, safe to show, with paths from the top of the repository.
func (r *Report) all() []finding.Finding {
	var all []finding.Finding
	for _, p := range r.Projects {
		all = append(all, shown(slices.Concat(p.faults(), p.Findings), p.Prefix)...)
	}
	finding.Sort(all)
	return all
}

// shown returns the findings with their text made safe, and with fingerprints that differ.
func shown(findings []finding.Finding, prefix string) []finding.Finding {
	findings = slices.Clone(findings)
	seen := map[string]int{}
	for i := range findings {
		f := &findings[i]
		f.Span.File = prefix + f.Span.File
		f.Server, f.ID, f.Message, f.Fix = safe(f.Server), safe(f.ID), safe(f.Message), safe(f.Fix)
		fingerprint := f.Fingerprint()
		if seen[fingerprint]++; seen[fingerprint] > 1 {
			f.ID += " #" + strconv.Itoa(seen[fingerprint])
		}
	}
	return findings
}

const maxText = 600

// safe masks before it clips, since half a secret would not be recognised.
func safe(s string) string { return inert(text.Clip(detect.Redact(s), maxText)) }

func inert(s string) string { return defuse(text.Inert(s)) }

// defuse breaks up the commands that GitHub's and Azure's runners obey anywhere in a line of a log.
func defuse(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "##[", `##\[`), "##vso[", `##vso\[`)
}

// notRun names the checks that gave no answer, a line for each reason.
func (r *Report) notRun() []string {
	var offline, failed []string
	for _, p := range r.Projects {
		for _, n := range p.NotRun {
			if n.Err == nil {
				offline = append(offline, n.Check)
			} else {
				failed = append(failed, n.Check)
			}
		}
	}
	var lines []string
	add := func(reason string, checks []string) {
		if slices.Sort(checks); len(checks) > 0 {
			lines = append(lines, reason+": "+strings.Join(slices.Compact(checks), ", "))
		}
	}
	add("not run (offline)", offline)
	add("could not check", failed)
	return append(lines, r.unscanned()...)
}

// Outcome is "passed", "failed" or, where a check could not run and no other found an error, "incomplete".
func (r *Report) Outcome() string {
	return [...]string{"passed", "failed", "failed", "incomplete"}[r.ExitCode()]
}

// summary gives "verify failed: 1 error, 2 warnings (3 servers)".
func (r *Report) summary() string {
	var counts []string
	for _, level := range []finding.Level{finding.Error, finding.Warning, finding.Note} {
		if n := r.Count(level); n > 0 {
			counts = append(counts, text.Count(n, string(level)))
		}
	}
	servers, waived, unread := 0, 0, ""
	for _, p := range r.Projects {
		servers, waived = servers+p.Servers, waived+len(p.Waived)
	}
	if waived > 0 {
		counts = append(counts, fmt.Sprintf("%d waived", waived))
	}
	if r.ExitCode() > 1 {
		unread = "not all could be checked"
	}
	if unread != "" && servers == 0 && counts == nil {
		return fmt.Sprintf("%s %s: %s", r.Command, r.Outcome(), unread) // a manifest that was not read may have servers
	}
	scope := text.Count(servers, "server")
	if len(r.Projects) > 1 {
		scope += " in " + text.Count(len(r.Projects), "project")
	}
	return fmt.Sprintf("%s %s: %s (%s)", r.Command, r.Outcome(), cmp.Or(strings.Join(counts, ", "), unread, "no findings"), scope)
}
