package gate

import (
	"cmp"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
)

func init() {
	register(Check{Name: "secrets", In: Verify | Audit | Setup, Rules: []*finding.Rule{finding.PlaintextSecret}, Run: checkSecrets})
}

func checkSecrets(p *Pass) error {
	const revoke = "; revoke the secret if it was ever pushed"
	m := p.Head.Manifest
	for name, server := range m.Servers {
		for _, v := range values(server) {
			under := v.name
			if v.secret {
				under = "secret"
			}
			if found := detect.Secrets(under, v.text); len(found) > 0 {
				variable := "TOKEN"
				if slices.Contains(v.keys, "env") {
					variable = cmp.Or(v.name, variable)
				}
				p.Report(finding.PlaintextSecret.At(v.span(m.Doc, name), "server %q has a literal %s in %s", name, found[0].Kind, v.id()).About(name, v.id()).
					Fixf("set %s in your environment or .env, write ${%[1]s} in place of the value, and run 'mcpgate up'"+revoke, variable))
			}
		}
	}
	configs, err := p.Head.configs()
	for _, e := range configs.Entries() {
		for _, s := range e.Secrets() {
			p.Report(finding.PlaintextSecret.At(s.Span, "entry %q has a literal %s in %s", e.Name, s.Kind, s.Where).About(e.Name, s.Where).Fixf("%s"+revoke, s.Step))
		}
	}
	return err
}
