package provenance

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	slsaPrefix  = "https://slsa.dev/provenance/"
	pypiPublish = "https://docs.pypi.org/attestations/publish/v1"

	gitHubIssuer = "https://token.actions.githubusercontent.com"
	gitLabIssuer = "https://gitlab.com"
)

// verify checks one bundle, and that it speaks of the file.
func (r roots) verify(data []byte, file registry.File) (*lock.Provenance, error) {
	var b bundle.Bundle
	if b.UnmarshalJSON(data) != nil {
		return nil, errMalformed
	}
	root, err := r.rootFor(&b)
	if err != nil {
		return nil, err
	}
	verifier, err := verify.NewVerifier(root, verify.WithSignedCertificateTimestamps(1), verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1))
	if err != nil {
		return nil, err
	}
	// The subject and the signer are checked below, where each fault can be named.
	signed, err := verifier.Verify(&b, verify.NewPolicy(verify.WithoutArtifactUnsafe(), verify.WithoutIdentitiesUnsafe()))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	subjects, predicate, signer := signed.Statement.GetSubject(), signed.Statement.GetPredicateType(), signed.Signature.Certificate
	switch {
	case len(subjects) != 1 || !sameName(subjects[0].GetName(), file.Name):
		return nil, fmt.Errorf("%w: it is not about %s alone", ErrInvalid, file.Name)
	case !slices.Contains([]string{slsaPrefix + "v1", slsaPrefix + "v0.2", pypiPublish}, predicate):
		return nil, fmt.Errorf("its predicate is %q, which is not provenance", predicate)
	case signer.Issuer != gitHubIssuer && signer.Issuer != gitLabIssuer:
		return nil, fmt.Errorf("its signer is from %q, and only GitHub Actions and gitlab.com are supported", signer.Issuer)
	}
	if err := sameDigest(subjects[0].GetDigest(), file.Hashes); err != nil {
		return nil, err
	}
	return &lock.Provenance{
		Status:       lock.Attested,
		Identity:     identity(signer, predicate),
		Verification: &lock.Verification{Outcome: string(lock.Verified), SignerSAN: signer.SubjectAlternativeName, SignerIssuer: signer.Issuer},
	}, nil
}

// sameName allows for the ways to escape a package URL, and for the spellings of a Python project's name.
func sameName(subject, file string) bool {
	if strings.HasPrefix(file, "pkg:") {
		x, errX := url.PathUnescape(subject)
		y, errY := url.PathUnescape(file)
		return errX == nil && errY == nil && x == y
	}
	plain := strings.NewReplacer("-", "_", ".", "_")
	return strings.EqualFold(plain.Replace(subject), plain.Replace(file))
}

// sameDigest demands the subject's digest of every strong hash, since an installer accepts any of them.
func sameDigest(subject map[string]string, hashes []string) error {
	matched := false
	for _, hash := range hashes {
		algorithm, digest, isHex := strings.Cut(hash, ":")
		if !isHex {
			algorithm, digest, _ = strings.Cut(hash, "-")
			sum, _ := base64.StdEncoding.DecodeString(digest)
			digest = hex.EncodeToString(sum)
		}
		if algorithm != "sha512" && (algorithm != "sha256" || !isHex) {
			continue // npm attests and installs by sha512
		}
		if matched = digest != "" && strings.EqualFold(subject[algorithm], digest); !matched {
			return fmt.Errorf("%w: it is about other bytes than those that are locked", ErrInvalid)
		}
	}
	if !matched {
		return errors.New("no hash is locked that it can be compared with")
	}
	return nil
}

// identity falls back on what the oldest certificates, all of them GitHub's, have.
func identity(c *certificate.Summary, predicate string) *lock.Identity {
	repository := c.SourceRepositoryURI
	if repository == "" && c.GithubWorkflowRepository != "" {
		repository = "https://github.com/" + c.GithubWorkflowRepository
	}
	workflow, _, _ := strings.Cut(cmp.Or(c.BuildConfigURI, c.SubjectAlternativeName), "@")
	return &lock.Identity{
		SourceRepo:        repository,
		RepositoryID:      c.SourceRepositoryIdentifier,
		RepositoryOwnerID: c.SourceRepositoryOwnerIdentifier,
		WorkflowPath:      strings.TrimLeft(strings.TrimPrefix(workflow, repository+"/"), "/"),
		WorkflowRef:       cmp.Or(c.SourceRepositoryRef, c.GithubWorkflowRef),
		CommitSHA:         cmp.Or(c.SourceRepositoryDigest, c.GithubWorkflowSHA),
		PredicateType:     predicate,
	}
}
