package lock

import (
	"cmp"
	"fmt"
	"strings"
)

// A ProvenanceState says how much is known of who built a package.
type ProvenanceState string

// The states.
const (
	// Verified means that a build signed exactly the locked bytes, under the package's name.
	Verified ProvenanceState = "verified"
	// Attested means that there is an attestation, which was not verified and so proves nothing.
	Attested ProvenanceState = "attested"
	// Unsigned means that a registry which serves attestations has none for the release.
	Unsigned ProvenanceState = "unsigned"
	// CannotTell means that the registry serves no attestations at all, as many mirrors do not.
	CannotTell ProvenanceState = "cannot-tell"
)

// Provenance records who built a package, in mcpm's terms. Its methods accept nil.
type Provenance struct {
	// Status is never [Verified]: see [Provenance.State]. mcpm also writes "unsupported".
	Status       ProvenanceState `yaml:"status"`
	Identity     *Identity       `yaml:"identity,omitempty"`
	Verification *Verification   `yaml:"verification,omitempty"`

	// Only mcpm writes these. PayloadIdentity is what the build says of itself.
	NPMVersion      string    `yaml:"npmVersion,omitempty"`
	Mode            string    `yaml:"mode,omitempty"`
	PayloadIdentity *Identity `yaml:"payloadIdentity,omitempty"`
}

// An Identity names the repository and the workflow of a build. The ids survive a rename, and are not
// given to whoever takes the name next. The oldest certificates have none.
type Identity struct {
	SourceRepo          string `yaml:"sourceRepo,omitempty"`
	RepositoryID        string `yaml:"repositoryId,omitempty"`
	RepositoryOwnerID   string `yaml:"repositoryOwnerId,omitempty"`
	WorkflowPath        string `yaml:"workflowPath,omitempty"`
	WorkflowRef         string `yaml:"workflowRef,omitempty"`
	BuilderID           string `yaml:"builderId,omitempty"`
	CommitSHA           string `yaml:"commitSha,omitempty"`
	PredicateType       string `yaml:"predicateType,omitempty"`
	SubjectDigestSHA512 string `yaml:"subjectDigestSha512,omitempty"`
}

// A Verification is the outcome of checking an attestation's signature.
type Verification struct {
	// Outcome is verified or could-not-verify.
	Outcome      string `yaml:"outcome"`
	Reason       string `yaml:"reason,omitempty"`
	SignerSAN    string `yaml:"signerSan,omitempty"`
	SignerIssuer string `yaml:"signerIssuer,omitempty"`
}

// State returns the state, which is [CannotTell] where nothing was recorded.
func (p *Provenance) State() ProvenanceState {
	switch {
	case p == nil:
		return CannotTell
	case p.Status == Attested && p.Verification != nil && p.Verification.Outcome == string(Verified):
		return Verified
	case p.Status == Attested || p.Status == Unsigned:
		return p.Status
	}
	return CannotTell
}

// Describe returns one short phrase that begins with the state. It holds a publisher's text.
func (p *Provenance) Describe() string {
	switch state := p.State(); {
	case state == Verified:
		return "verified, built by " + p.builder()
	case state == Attested && p.Verification != nil && p.Verification.Reason != "":
		return "attested, but not verified: " + p.Verification.Reason
	case state == Attested:
		return "attested, but not verified"
	case state == Unsigned:
		return "unsigned"
	case p != nil && p.Status == CannotTell:
		return "cannot tell, since the registry serves no attestations"
	}
	return "cannot tell, since none is recorded"
}

func (p *Provenance) identity() Identity { return *cmp.Or(p.Identity, &Identity{}) }

// builder names the repository and workflow of verified provenance.
func (p *Provenance) builder() string {
	id := p.identity()
	if id.SourceRepo == "" || id.WorkflowPath == "" {
		return p.Verification.SignerSAN
	}
	return fmt.Sprintf("%s (%s)", strings.TrimPrefix(id.SourceRepo, "https://"), id.WorkflowPath)
}

// BuilderChange says how the builder of a release differs from that of an earlier one. It returns ""
// if it is the same, or the earlier one was not verified. A renamed repository is the same builder.
func BuilderChange(before, after *Provenance) string {
	if before.State() != Verified {
		return ""
	}
	if after.State() != Verified {
		return fmt.Sprintf("it was built by %s, and its provenance is now: %s", before.builder(), after.Describe())
	}
	was, is := before.identity(), after.identity()
	byID := was.RepositoryID != "" && is.RepositoryID != ""
	var what string
	switch {
	case before.Verification.SignerIssuer != after.Verification.SignerIssuer:
		what = "on another service"
	case byID && was.RepositoryID != is.RepositoryID:
		what = fmt.Sprintf("in another repository (id %s, not %s)", is.RepositoryID, was.RepositoryID)
	case byID && was.RepositoryOwnerID != is.RepositoryOwnerID:
		what = fmt.Sprintf("under another owner (id %s, not %s)", is.RepositoryOwnerID, was.RepositoryOwnerID)
	case !byID && (was.SourceRepo == "" || !strings.EqualFold(was.SourceRepo, is.SourceRepo)):
		what = "in another repository"
	case was.WorkflowPath != is.WorkflowPath:
		what = "by another workflow"
	default:
		return ""
	}
	return fmt.Sprintf("it is now built %s: %s, where it was %s", what, after.builder(), before.builder())
}

// SameSigner reports whether all that p records of a verified build is so in actual, which is the
// verified provenance of the same release.
func (p *Provenance) SameSigner(actual *Provenance) bool {
	was, is, signer := p.identity(), actual.identity(), actual.Verification.SignerSAN
	// mcpm records no ids, and may name the workflow that signed where it is not the one that was started.
	mcpms := p.Mode != "" && was.RepositoryID == "" && was.RepositoryOwnerID == "" &&
		(was.SourceRepo == "" || was.SourceRepo == is.SourceRepo || strings.HasPrefix(signer, was.SourceRepo+"/"))
	return p.Verification.SignerSAN == signer && p.Verification.SignerIssuer == actual.Verification.SignerIssuer && (was == is || mcpms)
}

// LacksProvenance reports whether policy.requireProvenance refuses the entry. An image's provenance
// is never checked, so it is refused. An address and a local command are not packages.
func (e *Entry) LacksProvenance() bool {
	return e.RegistryType == OCI || (e.RegistryType == NPM || e.RegistryType == PyPI) && e.Provenance.State() != Verified
}
