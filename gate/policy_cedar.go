package gate

import (
	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/policy"
)

func init() {
	register(Check{
		Name: "Cedar policy", In: Verify | Setup, Run: checkCedar,
		Rules: []*finding.Rule{
			finding.PolicyInvalid, finding.PolicyNeverMatches, finding.PolicyWouldError, finding.PolicyPermitsAll,
			finding.PolicyPermitsNothing, finding.PolicyRepeatedID, finding.PolicyTestFailed,
		},
	})
}

// checkCedar compiles, lints and tests the policy that the head's agents will be held to.
func checkCedar(p *Pass) error {
	compiled, err := policy.Load(p.Head.Files, p.Head.Manifest.Policy)
	if f, ok := policy.Invalid(err); ok {
		if f.Span.Line == 0 && p.Head.Manifest.Policy.Cedar != "" {
			f.Span, f.Message = p.Head.Manifest.Doc.Value("policy", "cedar"), f.Span.File+": "+f.Message
		}
		p.Report(f)
		return nil
	}
	if err != nil {
		return err
	}
	p.Report(compiled.Lint()...)
	name := compiled.Sources().TestsPath()
	data, err := p.Head.Files.ReadFile(name)
	if err != nil {
		return unlessAbsent(err)
	}
	_, failures, err := compiled.Test(name, data)
	p.Report(failures...)
	return err
}
