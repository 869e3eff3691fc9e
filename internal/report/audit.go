package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/osv"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// AuditJSON is the whole of an audit as one object, where [JSON] gives mcpm's list of servers.
const AuditJSON Format = "report-json"

// Audited is one server of an audit.
type Audited struct {
	*trust.Subject
	// Score is nil for a server that is unmanaged.
	Score *trust.Score
	// Reach is from [Reach].
	Reach string
}

// Reach says in our own words what a server can get at on a developer's machine.
func Reach(stack lock.Stack, name string) string {
	s := cmp.Or(stack.Manifest.Servers[name], &lock.Server{})
	confined := stack.Manifest.Confinement(s).On() && s.Unmanaged == "" && s.Guarded()
	var parts []string
	switch kind := stack.Kind(name); {
	case kind == lock.URL:
		return "remote"
	case kind == lock.OCI && s.Unmanaged == "":
		if parts = []string{"container"}; len(s.EngineArgs) > 0 {
			parts = append(parts, "engineArgs")
		}
	case !confined:
		return "all: not confined"
	default:
		reads := slices.DeleteFunc(slices.Clone(s.Permissions.Reads()), func(path string) bool { return path == "${"+lock.WorkspaceFolder+"}" })
		if len(reads) < len(s.Permissions.Reads()) {
			parts = append(parts, "reads project")
		}
		if len(reads) > 0 {
			parts = append(parts, "reads "+text.Count(len(reads), "path"))
		}
		if n := len(s.Permissions.Writes()); n > 0 {
			parts = append(parts, "writes "+text.Count(n, "path"))
		}
	}
	if !confined || s.Permissions.Online() {
		parts = append(parts, "network")
	}
	return cmp.Or(strings.Join(parts, ", "), "its own folders")
}

// A Fix is what 'audit --fix' did, in mcpm's terms. It does all or nothing, so Failed stays empty.
type Fix struct {
	Threshold int      `json:"threshold"`
	Removed   []string `json:"removed"`
	Failed    []string `json:"failed"`
	Updated   []string `json:"updated"`
}

// scanned says how far the server's tree was checked for vulnerabilities.
func (p *Project) scanned(s Audited) string {
	switch why := s.Unscanned(); {
	case why != "" && !s.Partial:
		return "not checked: " + why
	case slices.ContainsFunc(p.NotRun, func(n gate.NotRun) bool { return n.Check == "vulnerabilities" && n.Err == nil }):
		return "not checked: offline"
	case s.Err != nil:
		return "not checked in full"
	case s.Partial:
		return fmt.Sprintf("%d in its own package; %s", len(s.Advisories), why)
	}
	return fmt.Sprintf("%d in %s", len(s.Advisories), text.Count(len(s.Tree.Packages), "package"))
}

// origin says who built the server, if that is verified, and otherwise how little is known.
func (s Audited) origin() string {
	switch p := s.Entry.Provenance; {
	case s.Tree == nil:
		return "-"
	case p.State() != lock.Verified:
		return string(p.State())
	default:
		return safe(p.Describe())
	}
}

// level is that of a server which has a score.
func (s Audited) level() string {
	if slices.ContainsFunc(s.Advisories, func(a osv.Advisory) bool { return a.Malware }) {
		return "malware"
	} else if !s.Score.HealthCheckRun {
		return s.Score.Level + ", not started"
	}
	return s.Score.Level
}

// scores returns a heading and a row for each audited server, or nothing.
func (r *Report) scores() (rows [][]string) {
	for _, p := range r.Projects {
		for _, s := range p.Audited {
			row := []string{"-", "unmanaged", p.scanned(s), s.Reach, s.origin(), safe(r.textPrefix(p) + s.Name)}
			if s.Score != nil {
				row[0], row[1] = fmt.Sprintf("%d/%d", s.Score.Points, s.Score.MaxPossible), s.level()
			}
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return nil
	}
	return append([][]string{{"Trust", "Level", "Advisories", "Reach", "Provenance", "Server"}}, rows...)
}

func (r *Report) writeScores(b *strings.Builder) {
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, row := range r.scores() {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
}

func (r *Report) writeScoresMarkdown(b *bounded) {
	for i, row := range r.scores() {
		if i == 0 {
			fmt.Fprintf(b, "\n| %s |\n|---|---|---|---|---|---|\n", strings.Join(row, " | "))
		} else {
			b.add(fmt.Sprintf("| %s | %s | %s |\n", strings.Join(row[:4], " | "), code(row[4]), code(row[5])))
		}
	}
}

// unscanned is the line that names the servers which no database of vulnerabilities covers.
func (r *Report) unscanned() []string {
	n := 0
	for _, p := range r.Projects {
		for _, s := range p.Audited {
			if s.Unscanned() != "" {
				n++
			}
		}
	}
	if n == 0 {
		return nil
	}
	return []string{"not checked for vulnerabilities: " + text.Count(n, "server") + " with no dependency lock, such as an image, a URL or a command"}
}

// A jsonServer is a row of mcpm's 'audit --json', and then what is ours.
type jsonServer struct {
	Name string `json:"name"`
	*trust.Score
	Error *string `json:"error"`

	Advisories string `json:"advisories"`
	Reach      string `json:"reach"`
	Provenance string `json:"provenance"`
	// Gate holds the gate's findings on the server, vulnerabilities among them.
	Gate []jsonFinding `json:"gateFindings"`
}

func (p *Project) jsonServers() (rows []jsonServer) {
	all := shown(p.Findings, "")
	for _, s := range p.Audited {
		row := jsonServer{Name: s.Name, Score: s.Score, Advisories: p.scanned(s), Reach: s.Reach, Provenance: s.origin()}
		row.Gate = jsonFindings(slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool { return f.Server != safe(s.Name) }))
		if s.Err != nil {
			row.Error = new(safe(text.FirstLine(s.Err.Error())))
		} else if s.Score == nil {
			row.Error = new("it is unmanaged, so it has no score")
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *Report) writeAuditJSON(w io.Writer, format Format) error {
	p := r.Projects[0]
	servers := p.jsonServers()
	switch {
	case format == JSON && r.Fix == nil:
		return writeIndented(w, servers)
	case format == JSON:
		return writeIndented(w, struct {
			Servers []jsonServer `json:"servers"`
			Fix     *Fix         `json:"fix"`
		}{servers, r.Fix})
	}
	outcome := "no_findings"
	switch {
	case p.Err() != nil:
		outcome = "incomplete_assessment"
	case len(p.Findings) > 0 || slices.ContainsFunc(servers, func(s jsonServer) bool { return s.Score != nil && len(s.Findings) > 0 }):
		outcome = "findings"
	case len(servers) == 0:
		outcome = "empty_inventory"
	}
	var inventory []string
	for _, s := range servers {
		inventory = append(inventory, s.Name)
	}
	return writeIndented(w, struct {
		jsonGate
		Source    string       `json:"source"`
		Selector  string       `json:"metadataSelector"`
		Scope     string       `json:"scope"`
		Inventory []string     `json:"inventory"`
		Complete  bool         `json:"assessmentComplete"`
		Outcome   string       `json:"outcome"`
		Summary   string       `json:"summary"`
		Servers   []jsonServer `json:"servers"`
	}{p.jsonGate(), p.Manifest, "locked", "project", inventory, len(p.NotRun) == 0, outcome, r.summary(), servers})
}

// WriteUnlisted prints the findings of an audit for which its [JSON] has no row.
func (r *Report) WriteUnlisted(w io.Writer) {
	for _, p := range r.Projects {
		for _, f := range shown(p.Findings, "") {
			if !slices.ContainsFunc(p.Audited, func(s Audited) bool { return safe(s.Name) == f.Server }) {
				fmt.Fprintf(w, "%s[%s]: %s: %s\n", f.Level, f.Rule.ID, inert(f.Span.String()), f.Message)
			}
		}
	}
}
