package gate

import (
	"errors"
	"fmt"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/evidence"
	"github.com/mcpgate/mcpgate/internal/provenance"
	"github.com/mcpgate/mcpgate/lock"
)

// provenance is the part of [checkRegistries] that judges attestations and npm's signatures.
func (c registryCheck) provenance(now *evidence.Published) error {
	release := c.entry.Identifier + " " + c.entry.PackageVersion
	if now.Provenance != nil && now.Provenance.SignatureFault != nil {
		fault := now.Provenance.SignatureFault
		f := finding.RegistrySignature.At(c.at("npmIntegrity"), "%s: %v", release, fault).About(c.name, "")
		if errors.Is(fault, provenance.ErrNoSignature) {
			f.Level = finding.Warning
		}
		c.Report(f)
	}
	rule, message, err := recheck(c.entry, now, c.Policy)
	if err != nil {
		return finding.NotChecked(fmt.Errorf("%s: %w", c.name, err))
	}
	if rule != nil {
		f := rule.At(c.at("provenance"), "%s: %s", release, message).About(c.name, "")
		if rule == finding.ProvenanceLost || rule == finding.SignerChanged {
			f = f.Fixf("find out why; to accept it, %s", update(c.name))
		}
		c.Report(f)
	}
	return nil
}

// recheck holds an entry's provenance to what its registry now serves. The rule is nil if all is well.
func recheck(e *lock.Entry, now *evidence.Published, policy lock.Policy) (rule *finding.Rule, message string, err error) {
	locked := e.Provenance.State()
	if now.ProvenanceErr != nil {
		return nil, "", now.ProvenanceErr
	}
	if now.Provenance == nil {
		if locked == lock.Verified {
			return finding.ProvenanceUnchecked, "its provenance was not checked again, since its release could not be", nil
		}
		return nil, "", nil
	}
	actual, fault := now.Provenance.Provenance, now.Provenance.Fault
	switch state := actual.State(); {
	case errors.Is(fault, provenance.ErrInvalid):
		return finding.ProvenanceInvalid, actual.Verification.Reason, nil
	case errors.Is(fault, provenance.ErrStaleRoot) && locked == lock.Verified:
		return nil, "", fault
	case state == lock.CannotTell && locked == lock.Verified && policy.RequireProvenance:
		return nil, "", errors.New("policy.requireProvenance is set, and this registry serves no attestations\nhint: verify against one that does")
	case state == lock.CannotTell && locked == lock.Verified:
		return finding.ProvenanceUnchecked, "its provenance was not checked again, since this registry serves no attestations", nil
	case state != lock.Verified && locked == lock.Verified, state == lock.Unsigned && locked == lock.Attested:
		return finding.ProvenanceLost, changed(e.Provenance, actual), nil
	case state == lock.Attested:
		return finding.ProvenanceUnchecked, "it is " + actual.Describe(), nil
	case locked == lock.Verified && !e.Provenance.SameSigner(actual):
		return finding.SignerChanged, changed(e.Provenance, actual), nil
	}
	return nil, "", nil
}

func changed(locked, actual *lock.Provenance) string {
	if locked.Describe() == actual.Describe() {
		return "the lock records other ids, or another commit or ref, than its certificate has"
	}
	return fmt.Sprintf("the lock says %q, and the registry's record comes to %q", locked.Describe(), actual.Describe())
}

// summariseProvenance fills in mcpm's account of an entry. It counts only those locked as verified.
func (m *MCPM) summariseProvenance(in Input, name string, e *lock.Entry) {
	if in.Offline || e.Provenance.State() != lock.Verified {
		return
	}
	m.CheckedProvenance++
	now := in.Evidence[name]
	blocked := Blocked{Name: name, Reason: "regression", Identifier: e.Identifier, NPMVersion: e.PackageVersion}
	rule, message, err := recheck(e, now, in.InEffect())
	switch blocked.Detail = message; {
	case err != nil || now.ReleaseErr != nil:
		blocked.Reason, blocked.Detail = "unverifiable", "its provenance could not be checked"
	case rule == nil || rule == finding.ProvenanceUnchecked:
		return
	case rule == finding.SignerChanged:
		blocked.Reason = "signer-changed"
	}
	m.ProvenanceBlocked = append(m.ProvenanceBlocked, blocked)
}
