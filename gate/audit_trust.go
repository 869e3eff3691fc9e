package gate

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
)

func init() {
	register(Check{Name: "trust", In: Audit, Run: checkTrust, Rules: []*finding.Rule{
		finding.KnownVulnerability, finding.Malware, finding.Typosquat, finding.ServerNotAllowed, finding.InstallScript, finding.ReleaseAge,
		finding.TrustScoreLow, finding.TrustScoreDropped, finding.ServerRisky, finding.TrustFinding,
	}})
	// Offline, the first judges by what the files say, and this one shows that its answer is partial.
	register(Check{Name: "vulnerabilities", In: Audit, Online: true, Run: checkGathered, Rules: []*finding.Rule{
		finding.KnownVulnerability, finding.Malware, finding.ReleaseAge, finding.TrustScoreLow, finding.TrustScoreDropped, finding.TrustFinding,
	}})
}

func checkTrust(p *Pass) error {
	for _, s := range p.Head.Subjects {
		score, found := s.Judge(p.Policy, p.Now)
		p.Report(found...)
		if score != nil && score.Level == trust.Risky {
			p.Report(finding.ServerRisky.At(s.Span, "%q is risky, with %d of %d points (%s)", s.Name, score.Points, score.MaxPossible, score.Losses()).
				About(s.Name, strconv.Itoa(score.Points)).Fixf("run 'mcpgate why %s' to see each point", text.ShellWord(s.Name)))
		}
	}
	return nil
}

func checkGathered(p *Pass) error {
	var errs []error
	for _, s := range p.Head.Subjects {
		if s.Err != nil {
			errs = append(errs, finding.NotChecked(fmt.Errorf("%s: %w", s.Name, s.Err)))
		}
	}
	return errors.Join(errs...)
}
