package gate

import "github.com/mcpgate/mcpgate/finding"

func init() {
	register(Check{Name: "required provenance", In: Verify | Audit, Run: checkRequiredProvenance, Rules: []*finding.Rule{finding.ProvenanceRequired}})
}

func checkRequiredProvenance(p *Pass) error {
	for name, e := range p.Head.entries {
		if p.Policy.RequireProvenance && e.LacksProvenance() {
			p.Report(finding.ProvenanceRequired.At(p.Head.Lock.Doc.Key("servers", name, "provenance"),
				"policy.requireProvenance is set, and the provenance of %q is: %s", name, e.Provenance.Describe()).About(name, ""))
		}
	}
	return nil
}
