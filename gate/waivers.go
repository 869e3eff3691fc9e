package gate

import (
	"slices"
	"strconv"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{
		Name: "waivers", In: Verify | Audit, Run: checkWaivers,
		Rules: []*finding.Rule{finding.WaiverInvalid, finding.WaiverExpired, finding.WaiverAdded},
	})
}

func checkWaivers(p *Pass) error {
	doc := p.Head.Manifest.Doc
	for i, w := range p.Head.Manifest.Waivers {
		at := func(key string) finding.Span { return doc.Value("waivers", strconv.Itoa(i), key) }
		report := func(f finding.Finding) { p.Report(f.About(w.Server, waiverID(w))) }
		switch rule := finding.Lookup(w.Rule); {
		case rule == nil:
			report(finding.WaiverInvalid.At(at("rule"), "the waiver names an unknown rule, %q", w.Rule).
				Fixf("write %q if you meant that, or remove the waiver", text.Nearest(w.Rule, ruleIDs())))
		case rule.Unwaivable:
			report(finding.WaiverInvalid.At(at("rule"), "%s cannot be waived", w.Rule).Fixf("remove the waiver"))
		case w.Expired(p.Now):
			report(finding.WaiverExpired.At(at("expires"), "the waiver of %s expired on %s", w.Rule, w.Expires))
		case p.compares() && !slices.ContainsFunc(p.Base.Manifest.Waivers, func(old lock.Waiver) bool { return Includes(old, w) }):
			report(finding.WaiverAdded.At(at("rule"), "the waiver of %s is new, wider or longer than in the base", w.Rule))
		}
	}
	return nil
}

// Includes reports whether old excuses all that w does, for at least as long.
func Includes(old, w lock.Waiver) bool {
	return old.Rule == w.Rule && old.Expires >= w.Expires &&
		(old.Server == "" || old.Server == w.Server) && (old.ID == "" || old.ID == w.ID)
}

func waiverID(w lock.Waiver) string {
	if w.ID == "" {
		return w.Rule
	}
	return w.Rule + " " + w.ID
}

func ruleIDs() []string {
	var ids []string
	for _, rule := range finding.Rules() {
		ids = append(ids, rule.ID)
	}
	return ids
}

// waive moves the excused findings aside, and reports each waiver that names none.
// judged holds the rules whose findings are all known.
func (r *Result) waive(in Input, judged map[string]bool) {
	m := in.Head.Manifest
	var unused []finding.Finding
	for i, w := range m.Waivers {
		rule := finding.Lookup(w.Rule)
		if rule == nil || rule.Unwaivable || w.Expired(in.Now) || slices.ContainsFunc(r.Findings, w.Covers) {
			continue
		}
		// A waiver of a rule that did not run may yet be needed, unless its server is gone.
		if _, checked := judged[w.Rule]; judged[w.Rule] || !checked && w.Server != "" && m.Servers[w.Server] == nil {
			unused = append(unused, finding.WaiverUnused.At(m.Doc.Value("waivers", strconv.Itoa(i), "rule"),
				"the waiver of %s matches nothing", w.Rule).About(w.Server, waiverID(w)))
		}
	}
	r.Findings = append(slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		waived := m.Waives(f, in.Now) && (!in.bound() || in.Base.Manifest.Waives(f, in.Now))
		if waived {
			r.Waived = append(r.Waived, f)
		}
		return waived
	}), unused...)
}

// compares reports whether there is a base with something to loosen.
func (in Input) compares() bool {
	return in.Base != nil && (in.Base.Declared() || in.Base.unreadable != nil)
}

// bound reports whether the head is held to the base's policy and waivers as well as its own.
func (in Input) bound() bool { return in.compares() && !in.Approved }
