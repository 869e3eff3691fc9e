package detect

import "github.com/mcpgate/mcpgate/finding"

// ForGate returns f as the gate reports it and as a waiver names it, with no place yet.
// Its id is the signature, after the item's name and a slash if it is in an item.
func (f Finding) ForGate(server string) finding.Finding {
	rule, subject, id := finding.ToolPoisoning, "the server", f.Signature
	switch {
	case !f.Target.metadata():
		rule = finding.GuardSignature
	case f.OWASP.ID == finding.InstructionInjection.OWASP:
		rule = finding.InstructionInjection
	case f.OWASP.ID == finding.ContextHarvesting.OWASP:
		rule = finding.ContextHarvesting
	case f.OWASP.ID == finding.FalseAnnotation.OWASP:
		rule = finding.FalseAnnotation
	}
	if f.Item != "" {
		subject, id = f.Item, f.Item+"/"+id
	}
	out := rule.At(finding.Span{}, "%s: %s matches %s: %s", server, subject, f.Signature, f.Excerpt).About(server, id)
	if out.Level = finding.Warning; f.Action == Block {
		out.Level = finding.Error
	}
	return out
}
