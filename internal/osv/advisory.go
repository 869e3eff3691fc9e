package osv

import (
	"cmp"
	"slices"
	"strings"

	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// An Advisory is one flaw in one package, however many databases record it.
type Advisory struct {
	ID      string
	Aliases []string
	Summary string
	// Severity is "" if no record rates the flaw.
	Severity lock.Severity
	Malware  bool
	Package  deps.Package
	// Fixed is the lowest later version without the flaw, or "" if none is known.
	Fixed string
}

type record struct {
	ID        string   `json:"id"`
	Aliases   []string `json:"aliases"`
	Summary   string   `json:"summary"`
	Details   string   `json:"details"`
	Withdrawn string   `json:"withdrawn"`
	Severity  []vector `json:"severity"`
	Affected  []struct {
		Package  packageName `json:"package"`
		Severity []vector    `json:"severity"`
		Ranges   []struct {
			Type   string `json:"type"`
			Events []struct {
				Fixed string `json:"fixed"`
			} `json:"events"`
		} `json:"ranges"`
	} `json:"affected"`
	Database struct {
		Severity string   `json:"severity"`
		CWEs     []string `json:"cwe_ids"`
	} `json:"database_specific"`

	// unread says that the record could not be fetched.
	unread bool
}

type vector struct {
	Score string `json:"score"`
}

func (r *record) names() []string { return append([]string{r.ID}, r.Aliases...) }

// malware also knows GitHub's own records of it, whose weakness is "embedded malicious code".
func (r *record) malware() bool {
	return slices.Contains(r.Database.CWEs, "CWE-506") ||
		slices.ContainsFunc(r.names(), func(name string) bool { return strings.HasPrefix(name, "MAL-") })
}

// advisories joins the records that share a name, directly or through others.
func advisories(p deps.Package, ecosystem string, records []*record) []Advisory {
	records = slices.DeleteFunc(records, func(r *record) bool { return r.Withdrawn != "" || r.unread && !r.malware() })
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.ID, b.ID) })
	sharing := map[string][]*record{}
	for _, r := range records {
		for _, name := range r.names() {
			sharing[name] = append(sharing[name], r)
		}
	}
	var all []Advisory
	for _, first := range records {
		if sharing[first.ID] == nil {
			continue
		}
		a := Advisory{ID: first.ID, Package: p}
		for names := []string{first.ID}; len(names) > 0; names = names[1:] {
			for _, r := range sharing[names[0]] {
				a.add(r, ecosystem)
				names = append(names, r.names()...)
			}
			delete(sharing, names[0])
		}
		a.Aliases = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(a.Aliases))), func(name string) bool { return name == a.ID })
		all = append(all, a)
	}
	return all
}

// add takes in a record. Where two disagree, the graver word stands.
func (a *Advisory) add(r *record, ecosystem string) {
	a.Aliases, a.Malware = append(a.Aliases, r.names()...), a.Malware || r.malware()
	a.Summary = cmp.Or(a.Summary, text.Clip(strings.Join(strings.Fields(cmp.Or(r.Summary, r.Details)), " "), 120))
	python := ecosystem == "PyPI"
	vectors, fixed := slices.Clone(r.Severity), ""
	for _, affected := range r.Affected {
		name := affected.Package.Name
		if python {
			name = deps.NormalName(name)
		}
		if affected.Package.Ecosystem != ecosystem || name != a.Package.Name {
			continue
		}
		vectors = append(vectors, affected.Severity...)
		for _, span := range affected.Ranges {
			for _, event := range span.Events {
				if span.Type != "GIT" && version.Later(event.Fixed, a.Package.Version, python) && (fixed == "" || version.Later(fixed, event.Fixed, python)) {
					fixed = event.Fixed
				}
			}
		}
	}
	if a.Fixed == "" || version.Later(fixed, a.Fixed, python) {
		a.Fixed = fixed
	}
	if severity := rate(r.Database.Severity, vectors); severity.Exceeds(a.Severity) {
		a.Severity = severity
	}
}

// rate takes a database's own label, which is what its page shows, and else the worst CVSS vector.
func rate(label string, vectors []vector) (worst lock.Severity) {
	if severity := lock.Severity(strings.Replace(strings.ToLower(label), "moderate", "medium", 1)); severity.Exceeds("none") {
		return severity
	}
	for _, v := range vectors {
		score := -1.0
		if c, err := cvss40.ParseVector(v.Score); err == nil {
			score = c.Score()
		} else if c, err := cvss31.ParseVector(v.Score); err == nil {
			score = c.BaseScore()
		} else if c, err := cvss30.ParseVector(v.Score); err == nil {
			score = c.BaseScore()
		}
		// The bands are the same in all three versions.
		band, _ := cvss31.Rating(score)
		if severity := lock.Severity(strings.ToLower(band)); severity.Exceeds(worst) {
			worst = severity
		}
	}
	return worst
}
