package gate

import (
	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "builders", In: Verify, Run: checkBuilders, Rules: []*finding.Rule{finding.BuilderChanged}})
}

// checkBuilders compares two locks. That the head's tells the truth is for [checkRegistries].
func checkBuilders(p *Pass) error {
	if p.Base == nil {
		return nil
	}
	for name, e := range p.Head.entries {
		for oldName, old := range p.Base.entries {
			// Another name for the server must not hide the change.
			renamed := p.Head.Lock.Servers[oldName] == nil && old.RegistryType == e.RegistryType && old.Identifier == e.Identifier
			if oldName != name && !renamed {
				continue
			}
			if change := lock.BuilderChange(old.Provenance, e.Provenance); change != "" {
				p.Report(finding.BuilderChanged.At(p.Head.Lock.Doc.Key("servers", name, "provenance"), "%q has another builder than in the base: %s", name, change).About(name, ""))
				break
			}
		}
	}
	return nil
}
