package policy

import (
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
)

// An Explanation is a decision with its working.
type Explanation struct {
	Decision
	Parts []Step `json:"parts"`
}

// A Step is the decision on one part of a call: a command of a line, or a file.
type Step struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	Effect  Effect `json:"decision"`
	Rules   []Rule `json:"rules"`
	Reason  string `json:"reason"`
	// Attributes holds those that the part has, as "name = value" in Cedar's notation.
	Attributes []string `json:"attributes"`
}

// Explain is [Policy.Decide] that also says how each part fared.
func (p *Policy) Explain(call Call) Explanation {
	var e Explanation
	e.Decision = p.decide(&call, false, func(at *part, d Decision) {
		// Other readings of a line are worth showing only where they decide.
		if d.Effect == Allow && at.role != needsPermit && at.role != operand {
			return
		}
		d.explainAllow()
		e.Parts = append(e.Parts, Step{at.tool.name, at.describe(), d.Effect, d.Rules, d.Reason, at.attributes()})
	})
	return e
}

func (at *part) attributes() (list []string) {
	names := []string{"program", "flags", "assigns", "target_branch", "url_host", "method", "mcp_server", "mcp_tool"}
	if at.file != nil {
		names = append([]string{"path", "access", "in_project"}, names[6:]...)
	}
	for _, name := range names {
		a, _ := attributeOf(name)
		v := a.get(at)
		if v == nil {
			continue
		}
		shown := string(toCedar(v).MarshalCedar())
		if elements, isSet := strings.CutPrefix(shown, "["); isSet { // in no order of its own
			shown = "[" + strings.Join(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(elements, "]"), ", ")), ", ") + "]"
		}
		if shown != "[]" {
			list = append(list, name+" = "+text.Clip(shown, 200))
		}
	}
	return list
}
