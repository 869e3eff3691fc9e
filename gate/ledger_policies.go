package gate

import (
	"errors"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// A policyUse counts the decisions made under one policy, and has the first.
type policyUse struct {
	first finding.Span
	calls int
}

func (l *ledgerPass) notePolicy(digest string, at finding.Span) {
	if digest == "" {
		return
	}
	if l.policies[digest] == nil {
		l.policies[digest] = &policyUse{first: at}
	}
	l.policies[digest].calls++
}

// checkPolicies looks for each digest in the head, the base and then history, only as far as it must.
func (l *ledgerPass) checkPolicies() {
	if len(l.policies) == 0 {
		return
	}
	// The manifest can name another policy at each commit. Those found are searched in their turn.
	paths := map[string]bool{l.Head.ManifestName: true, lock.PolicyName: true}
	strike := func(side *Side) {
		if sources, err := policy.Read(side.Files, side.Manifest.Policy.Cedar); err == nil && len(sources.Files) > 0 {
			delete(l.policies, sources.Digest())
			paths[sources.Path] = true
		} else if err == nil && side.Declared() {
			delete(l.policies, policy.NoDigest)
		}
	}
	if strike(l.Head); l.Base != nil && len(l.policies) > 0 {
		strike(l.Base)
	}
	var unread error
	if l.History == nil {
		unread = errors.New("there is no repository")
	}
	for searched := 0; l.History != nil && len(l.policies) > 0 && searched < len(paths); {
		searched = len(paths)
		for files, err := range l.History(slices.Sorted(maps.Keys(paths))...) {
			var side *Side
			if err == nil {
				side, err = LoadBase(files, l.Head.ManifestName)
			}
			if err != nil {
				unread = err
				break
			}
			if strike(side); len(l.policies) == 0 {
				break
			}
		}
	}
	for digest, use := range l.policies {
		calls, short := text.Count(use.calls, "call"), text.Clip(digest, len("sha256:")+12)
		f := finding.PolicyUncommitted.At(use.first, "the policy that judged %s (%s) was never committed", calls, short)
		if unread != nil {
			f = finding.PolicyUncommitted.At(use.first, "the policy that judged %s (%s) is not this one, and history was not searched in full: %v", calls, short, unread).
				Fixf("check again in a clone that has all of history")
		}
		l.Report(f.About("", digest))
	}
}
