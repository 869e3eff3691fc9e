// Package provenance finds out who built an npm or PyPI release, from its Sigstore attestations.
//
// A release is verified if each locked file has an attestation such that:
//
//   - its certificate comes from Sigstore, is in a certificate transparency log, and was given to a
//     job of GitHub Actions or of gitlab.com;
//   - its signature is in Sigstore's log, and was made while the certificate was valid;
//   - its statement has one subject, with the locked digest and the file's own name;
//   - its predicate is SLSA provenance, or PyPI's publish attestation;
//
// and all have one builder. The builder is read from the certificate, since the build writes the
// rest. That says who built the bytes, and nothing of whether they are harmless.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sigstore/sigstore-go/pkg/root"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

var (
	// ErrInvalid matches the fault of an attestation that is forged, altered, or about other bytes.
	ErrInvalid = errors.New("the attestation is not valid")
	// ErrStaleRoot matches the fault of one that may be sound, if Sigstore has added a log or an authority.
	ErrStaleRoot = errors.New("the Sigstore trusted root may be out of date")

	errWithheld = errors.New("the registry announces an attestation, but does not serve it")
)

// A Result is what a registry's proofs come to.
type Result struct {
	// Provenance is fit for the lock: it holds nothing of this machine or this moment.
	Provenance *lock.Provenance
	// Fault is why an attested release is not verified. Its first line is the lock's reason.
	Fault error
	// SignatureFault is set if npm's own signature is wrong, or matches [ErrNoSignature].
	SignatureFault error
}

// A Checker is safe for concurrent use.
type Checker struct {
	registry *registry.Client
	roots    roots
}

// New returns a checker that asks r. The context bounds the one refresh of the trusted root that it may need.
func New(ctx context.Context, r *registry.Client) *Checker {
	return &Checker{registry: r, roots: roots{
		embedded: sync.OnceValues(embeddedRoot),
		current:  sync.OnceValues(func() (*root.TrustedRoot, error) { return fetchRoot(ctx) }),
	}}
}

// Check judges the files of a release that have the given hashes. An error is the registry's.
func (c *Checker) Check(ctx context.Context, a lock.Artifact, hashes []string) (*Result, error) {
	proofs, err := c.registry.Proofs(ctx, a.RegistryType, a.Identifier, a.PackageVersion, hashes)
	if err != nil {
		return nil, err
	}
	return c.roots.judge(a.RegistryType, proofs), nil
}

func (r roots) judge(kind lock.Kind, proofs *registry.Proofs) *Result {
	result := &Result{SignatureFault: checkSignatures(proofs)}
	result.Provenance, result.Fault = r.judgeFiles(kind, proofs)
	if result.Fault != nil {
		reason := text.Inert(text.Clip(text.FirstLine(result.Fault.Error()), 300))
		result.Provenance = &lock.Provenance{Status: lock.Attested, Verification: &lock.Verification{Outcome: "could-not-verify", Reason: reason}}
	}
	return result
}

func (r roots) judgeFiles(kind lock.Kind, proofs *registry.Proofs) (first *lock.Provenance, fault error) {
	bare := 0
	for _, file := range proofs.Files {
		p, err := r.judgeFile(kind, file)
		switch {
		case errors.Is(err, ErrInvalid):
			return nil, err
		case err != nil:
			fault = err // a later file may yet be forged, which matters more
		case p == nil && file.Announced && proofs.Served:
			fault = errWithheld
		case p == nil:
			bare++
		case first == nil:
			first = p
		case lock.BuilderChange(first, p) != "":
			fault = errors.New("its files have different builders")
		}
	}
	switch {
	case fault != nil:
		return nil, fault
	case first != nil && bare > 0:
		return nil, fmt.Errorf("there is no attestation for %d of its %d files", bare, len(proofs.Files))
	case first != nil:
		return first, nil
	case proofs.Served:
		return &lock.Provenance{Status: lock.Unsigned}, nil
	}
	return &lock.Provenance{Status: lock.CannotTell}, nil
}

// judgeFile returns the first of a file's attestations that verifies, or nil if it has none.
func (r roots) judgeFile(kind lock.Kind, file registry.File) (*lock.Provenance, error) {
	if file.Attestations == nil {
		return nil, nil
	}
	parse := npmBundles
	if kind == lock.PyPI {
		parse = pypiBundles
	}
	bundles, fault := parse(file.Attestations)
	for _, data := range bundles {
		p, err := r.verify(data, file)
		if err == nil {
			return p, nil
		}
		if !errors.Is(fault, ErrInvalid) {
			fault = err
		}
	}
	return nil, fault
}
