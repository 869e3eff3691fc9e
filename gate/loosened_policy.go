package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "loosened policy", In: Verify | Audit, Rules: []*finding.Rule{finding.PolicyLoosened}, Run: checkLoosenedPolicy})
}

func checkLoosenedPolicy(p *Pass) error {
	if p.Base == nil {
		return nil
	}
	whole := finding.Span{File: p.Head.ManifestName}
	switch {
	case p.Base.unreadable != nil:
		p.Report(finding.PolicyLoosened.At(whole, "the base's manifest cannot be read, so this change may loosen it: %s",
			text.Clip(p.Base.unreadable.Error(), 200)).About("", "base"))
	case p.Base.Declared() && !p.Head.Declared():
		p.Report(finding.PolicyLoosened.At(whole, "the manifest is deleted, and with it every check on the project's servers").About("", "manifest"))
	case p.Base.Declared():
		_, keys := strictest(p.Base.Manifest.Policy, p.Head.Manifest.Policy)
		for _, key := range keys {
			doc, how := p.Head.Manifest.Doc, "is looser than in the base"
			if key == "cedar" || key == "context" {
				how = "differs from the base's, which can permit more"
			}
			if !doc.Has("policy", key) {
				how = "is removed, which loosens the base's policy"
			}
			p.Report(finding.PolicyLoosened.At(doc.Value("policy", key), "policy.%s %s", key, how).About("", key))
		}
	}
	return checkPolicyKept(p)
}

// checkPolicyKept finds the deletion of a Cedar policy that no manifest names, which would permit all.
func checkPolicyKept(p *Pass) error {
	if p.Base.Manifest.Policy.Cedar != "" || p.Head.Manifest.Policy.Cedar != "" {
		return nil
	}
	if kept, err := p.Head.has(lock.PolicyName); kept || err != nil {
		return err
	}
	had, err := p.Base.has(lock.PolicyName)
	if had {
		p.Report(finding.PolicyLoosened.At(finding.Span{File: lock.PolicyName}, "the Cedar policy is deleted, so agents may do anything"))
	}
	return err
}

// InEffect returns the policy to enforce.
func (in Input) InEffect() lock.Policy {
	if !in.bound() {
		return in.Head.Manifest.Policy
	}
	policy, _ := strictest(in.Base.Manifest.Policy, in.Head.Manifest.Policy)
	return policy
}

// LoosenedPolicy returns the keys under policy that head loosens.
func LoosenedPolicy(base, head *Side) []string {
	_, keys := strictest(base.Manifest.Policy, head.Manifest.Policy)
	return keys
}

// strictest returns head with the base's value for each key that it loosens, and those keys.
func strictest(base, head lock.Policy) (policy lock.Policy, keys []string) {
	undo := func(key string, looser bool) bool {
		if looser {
			keys = append(keys, key)
		}
		return looser
	}
	// Nothing says which of two policies or contexts permits more, so any change counts.
	cedar := func(p lock.Policy) string { return path.Clean(cmp.Or(p.Cedar, lock.PolicyName)) }
	if undo("cedar", cedar(base) != cedar(head) || base.Cedar != "" && head.Cedar == "") {
		head.Cedar = base.Cedar
	}
	if undo("context", !maps.EqualFunc(base.Context, head.Context, slices.Equal)) {
		head.Context = base.Context
	}
	for _, flag := range []struct {
		key  string
		base bool
		head *bool
	}{
		{"requireHook", base.RequireHook, &head.RequireHook},
		{"blockOnScoreDrop", base.BlockOnScoreDrop, &head.BlockOnScoreDrop},
		{"blockInstallScripts", base.BlockInstallScripts, &head.BlockInstallScripts},
		{"checkShadowing", base.CheckShadowing, &head.CheckShadowing},
		{"frozen", base.Frozen, &head.Frozen},
		{"requireProvenance", base.RequireProvenance, &head.RequireProvenance},
	} {
		if undo(flag.key, flag.base && !*flag.head) {
			*flag.head = true
		}
	}
	if undo("ledger", base.Records() && !head.Records()) {
		head.Ledger = base.Ledger
	}
	if undo("minTrustScore", head.MinTrustScore < base.MinTrustScore) {
		head.MinTrustScore = base.MinTrustScore
	}
	if undo("minReleaseAgeHours", or(head.MinReleaseAgeHours, 0) < or(base.MinReleaseAgeHours, 0)) {
		head.MinReleaseAgeHours = base.MinReleaseAgeHours
	}
	if undo("allowUrlServers", leniency(head.AllowURLServers) > leniency(base.AllowURLServers)) {
		head.AllowURLServers = base.AllowURLServers
	}
	// Only where it is written does the key bind 'lock' and 'up' too.
	if undo("maxSeverity", head.Tolerated().Exceeds(base.Tolerated()) || base.MaxSeverity == head.Tolerated() && head.MaxSeverity == "") {
		head.MaxSeverity = base.MaxSeverity
	}
	if undo("allow", base.Allow != nil && (head.Allow == nil || adds(base.Allow, head.Allow))) {
		head.Allow = base.Allow
	}
	if undo("deny", adds(head.Deny, base.Deny)) {
		head.Deny = slices.Compact(slices.Sorted(slices.Values(slices.Concat(base.Deny, head.Deny))))
	}
	if undo("confine", confinement(head.Confine) < confinement(base.Confine)) {
		head.Confine = base.Confine
	}
	return head, keys
}

// adds reports whether after has a word that before lacks.
func adds(before, after lock.Words) bool {
	return slices.ContainsFunc(after, func(word string) bool { return !slices.Contains(before, word) })
}

func confinement(c lock.Confine) int {
	return slices.Index(c.Choices(), string(cmp.Or(c, lock.ConfineOff)))
}

func or[T any](value *T, unset T) T {
	if value == nil {
		return unset
	}
	return *value
}

// leniency orders the settings of a permission: refused, left to its default, granted.
func leniency(granted *bool) int {
	switch {
	case granted == nil:
		return 0
	case *granted:
		return 1
	}
	return -1
}
