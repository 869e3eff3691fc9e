package trust

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// Judge holds the server to the policy, for 'lock', 'up' and the gate alike. It applies no waiver.
// The score is nil for a server that is unstarted or unmanaged.
func (s *Subject) Judge(policy lock.Policy, now time.Time) (*Score, []finding.Finding) {
	found := slices.Concat(s.admission(policy), s.advisories(policy.Tolerated()))
	report := func(f finding.Finding, id string) { found = append(found, f.About(s.Name, id)) }
	if name, known := s.squat(); known != "" {
		report(finding.Typosquat.At(s.Span, "%q is a slip away from the well-known %q", name, known), name)
	}
	if policy.BlockInstallScripts {
		for _, p := range s.scripted() {
			report(finding.InstallScript.At(s.Tree.Span(p), "%s has an install script, and policy.blockInstallScripts is set", s.Tree.Route(p)), p.Name)
		}
		if s.Partial && s.Tree.Kind == lock.NPM {
			report(finding.InstallScript.At(s.Span, "%q has no dependency lock to show that it has no install scripts", s.Name).Fixf("run 'mcpgate lock'"), "")
		}
	}
	young := func(span finding.Span, release string, published time.Time) {
		if hours := policy.MinReleaseAgeHours; hours != nil && younger(published, *hours, now) {
			report(finding.ReleaseAge.At(span, "%s, published %s, is younger than policy.minReleaseAgeHours allows", release, stamp(published)), release)
		}
	}
	young(s.Span, s.Name+"@"+cmp.Or(s.Entry.Version, s.Entry.PackageVersion), s.Published)
	if s.Tree != nil {
		for _, p := range s.Tree.Packages {
			young(s.Tree.Span(p), p.String(), s.Dates[p.String()])
		}
	}
	if s.Unstarted || s.Server.Unmanaged != "" {
		return nil, found
	}

	score := s.Assess(policy, now)
	why := "run 'mcpgate why " + text.ShellWord(s.Name) + "' to see each point"
	// With the points as its id, a finding is not inherited from a base that had more of them.
	if score.Percent() < policy.MinTrustScore {
		report(finding.TrustScoreLow.At(s.Span, "%q has a trust score of %d%%, and policy.minTrustScore is %d (%s)",
			s.Name, score.Percent(), policy.MinTrustScore, score.Losses()).Fixf("%s", why), strconv.Itoa(score.Points))
	}
	if policy.BlockOnScoreDrop && s.Previous != nil && score.lasting < baseline(s.Previous) {
		report(finding.TrustScoreDropped.At(s.Span, "the trust score of %q fell by %s, and policy.blockOnScoreDrop is set (%s)",
			s.Name, text.Count(baseline(s.Previous)-score.lasting, "point"), score.Losses()), strconv.Itoa(score.lasting))
	}
	for _, f := range score.Findings {
		if f.own {
			report(finding.TrustFinding.At(s.Span, "%s: %s (%s, %s)", s.Name, f.Message, f.Severity, f.Type).Fixf("%s", why), f.Type)
		}
	}
	return score, found
}

// Losses says in brief where points went.
func (s *Score) Losses() string {
	var reasons []string
	if s.Breakdown.HealthCheck < HealthPoints {
		reasons = append(reasons, "health check "+s.Health)
	}
	for _, f := range s.Findings {
		if f.Cost() > 0 && !slices.Contains(reasons, f.Type) {
			reasons = append(reasons, f.Type)
		}
	}
	return cmp.Or(strings.Join(reasons, "; "), "it lacks the registry's points")
}

func (s *Subject) advisories(tolerated lock.Severity) (found []finding.Finding) {
	for _, a := range s.Advisories {
		span, route := s.Tree.Span(a.Package), s.Tree.Route(a.Package)
		var f finding.Finding
		if a.Malware {
			f = finding.Malware.At(span, "%s is malware (%s): %s. Path: %s", a.Package, a.ID, cmp.Or(a.Summary, "no summary"), route)
			f.Severity = "critical"
		} else {
			// A flaw that nobody has rated is not known to be mild.
			severity, fixed := cmp.Or(a.Severity, "high"), "No fixed version is known"
			if a.Fixed != "" {
				fixed = "Fixed in " + a.Fixed
			}
			f = finding.KnownVulnerability.At(span, "%s has %s (%s): %s. %s. Path: %s", a.Package, a.ID,
				strings.Join(append([]string{string(cmp.Or(a.Severity, "unrated"))}, a.Aliases...), ", "),
				strings.TrimSuffix(cmp.Or(a.Summary, "no summary"), "."), fixed, route)
			if f.Severity = string(severity); !severity.Exceeds(tolerated) {
				f.Level = finding.Warning
			}
			if a.Fixed == "" {
				f.Fix = "try 'mcpgate lock --update " + text.ShellWord(s.Name) + "', or waive the finding if the flaw cannot be reached"
			}
		}
		f.Aliases = strings.Join(a.Aliases, " ")
		found = append(found, f.About(s.Name, a.ID))
	}
	return found
}
