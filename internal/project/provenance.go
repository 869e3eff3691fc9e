package project

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/provenance"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrProvenance matches the refusal of a server by policy.requireProvenance.
var ErrProvenance = errors.New("policy.requireProvenance is set")

// attest fills in the entry's provenance. It comes before the server is started, since it may refuse it.
func (j *lockJob) attest(ctx context.Context) error {
	e := &j.entry
	// A listing can move on while its package stays.
	same := j.old != nil && samePackage(j.old.Artifact, e.Artifact) && j.old.PackageVersion == e.PackageVersion && !j.otherBytes()
	if same {
		e.Provenance = j.old.Provenance
	}
	// An entry that needed no registry is not looked up, unless it would be refused as it is.
	if j.tree != nil && (j.announced || !j.Offline && requireProvenance(j.manifest, j.Name, e, j.now) != nil) {
		found, err := j.checkProvenance(ctx)
		if err != nil {
			return err
		}
		if !same || j.supersedes(found) {
			e.Provenance = found
		}
	}
	if j.old != nil {
		if change := lock.BuilderChange(j.old.Provenance, e.Provenance); change != "" {
			j.warnf("its builder has changed: %s\nask the publisher; a pull request with this change needs approval", change)
		}
	}
	return requireProvenance(j.manifest, j.Name, e, j.now)
}

func (j *lockJob) checkProvenance(ctx context.Context) (*lock.Provenance, error) {
	result, err := j.provenance.Check(ctx, j.entry.Artifact, j.tree.Direct(j.entry.Identifier).Hashes)
	if err != nil {
		return nil, err
	}
	for _, c := range []struct {
		rule  *finding.Rule
		fault error
		grave bool
	}{
		{finding.RegistrySignature, result.SignatureFault, !errors.Is(result.SignatureFault, provenance.ErrNoSignature)},
		{finding.ProvenanceInvalid, result.Fault, errors.Is(result.Fault, provenance.ErrInvalid)},
	} {
		switch {
		case c.fault == nil || waives(j.manifest, c.rule, j.Name, j.now):
		case c.grave:
			return nil, fmt.Errorf("%w\nhint: check the registry and any mirror, or choose another version; %s", c.fault, waiverHint(c.rule, j.Name))
		default:
			j.warnf("its origin is not verified: %v", c.fault)
		}
	}
	return result.Provenance, nil
}

// supersedes reports whether what was found replaces the old entry's record of the same release.
// What is known is given up only for a server that the user named, and never for "cannot tell".
func (j *lockJob) supersedes(found *lock.Provenance) bool {
	old := j.old.Provenance
	switch was, is := old.State(), found.State(); {
	case is == lock.CannotTell:
		return old == nil
	case was == lock.Verified && (is != lock.Verified || !old.SameSigner(found)), was == lock.Attested && is == lock.Unsigned:
		if !j.named() {
			j.warnf("the registry no longer bears out the provenance in the lock, and now gives: %s\nto accept that, %s", found.Describe(), j.updateHint())
		}
		return j.named()
	}
	return true
}

// requireProvenance enforces the policy of that name on one entry.
func requireProvenance(m *lock.Manifest, name string, e *lock.Entry, now time.Time) error {
	if !m.Policy.RequireProvenance || !e.LacksProvenance() || waives(m, finding.ProvenanceRequired, name, now) {
		return nil
	}
	return fmt.Errorf("%w, and the provenance of %q is: %s\nhint: choose a version that has provenance, and run 'mcpgate lock' where the registry serves it; %s",
		ErrProvenance, name, e.Provenance.Describe(), waiverHint(finding.ProvenanceRequired, name))
}

// requireAllProvenance does so for each locked server that is in the profile.
func requireAllProvenance(stack lock.Stack, profile string) error {
	var errs []error
	for _, name := range stack.Manifest.Names() {
		if e := stack.Entry(name); e != nil && stack.Manifest.Servers[name].InProfile(profile) {
			errs = append(errs, requireProvenance(stack.Manifest, name, e, time.Now()))
		}
	}
	return errors.Join(errs...)
}

func waives(m *lock.Manifest, rule *finding.Rule, server string, now time.Time) bool {
	return m.Waives(finding.Finding{Rule: rule, Server: server}, now)
}

func waiverHint(rule *finding.Rule, server string) string {
	return fmt.Sprintf("or add to waivers: {rule: %s, server: %q, reason: WHY, expires: YYYY-MM-DD}", rule.ID, server)
}
