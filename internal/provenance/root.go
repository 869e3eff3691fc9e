package provenance

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	_ "embed" // for the trusted root
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	ct "github.com/google/certificate-transparency-go"
	"github.com/google/certificate-transparency-go/x509util"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
)

//go:generate sh -c "cat \"$(go list -m -f {{.Dir}} github.com/sigstore/sigstore-go)/examples/trusted-root-public-good.json\" > trusted_root.json"
//go:embed trusted_root.json
var embedded []byte

// roots gives Sigstore's authorities and logs: as they were at build time, and as they are now.
type roots struct {
	embedded, current func() (*root.TrustedRoot, error)
}

func embeddedRoot() (*root.TrustedRoot, error) { return root.NewTrustedRootFromJSON(embedded) }

// rootFor returns the trusted root to judge a bundle by. To the verifier, a log that is newer than
// the root looks like a forgery, so only the current root may condemn a bundle that names one.
func (r roots) rootFor(b *bundle.Bundle) (*root.TrustedRoot, error) {
	trusted, err := r.embedded()
	if err != nil {
		return nil, err
	}
	unknown := unknownTo(trusted, b)
	if unknown == "" {
		return trusted, nil
	}
	if trusted, err = r.current(); err != nil {
		return nil, fmt.Errorf("%w: it lacks the attestation's %s, and could not be refreshed\n%s\n"+
			"hint: let this machine reach Sigstore's TUF repository, or set MCPGATE_TUF_MIRROR to a copy of it", ErrStaleRoot, unknown, text.FirstLine(err.Error()))
	}
	return trusted, nil
}

// unknownTo names a party to the bundle that the root does not list, or returns "".
func unknownTo(trusted *root.TrustedRoot, b *bundle.Bundle) string {
	// What cannot be read here is the verifier's to refuse.
	entries, _ := b.TlogEntries()
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e *tlog.Entry) bool { return trusted.RekorLogs()[hex.EncodeToString([]byte(e.LogKeyID()))] != nil }) {
		return "transparency log"
	}
	stamps, _ := b.Timestamps()
	if known, _, _ := verify.VerifySignedTimestamp(b, trusted); len(stamps) > 0 && len(known) == 0 {
		return "timestamp authority"
	}
	content, err := b.VerificationContent()
	if err != nil || content.Certificate() == nil {
		return ""
	}
	leaf := content.Certificate()
	if !slices.ContainsFunc(trusted.FulcioCertificateAuthorities(), func(a root.CertificateAuthority) bool {
		fulcio, ok := a.(*root.FulcioCertificateAuthority)
		return ok && slices.ContainsFunc(append([]*x509.Certificate{fulcio.Root}, fulcio.Intermediates...), func(c *x509.Certificate) bool {
			return bytes.Equal(c.SubjectKeyId, leaf.AuthorityKeyId)
		})
	}) {
		return "certificate authority"
	}
	receipts, _ := x509util.ParseSCTsFromCertificate(leaf.Raw)
	if len(receipts) > 0 && !slices.ContainsFunc(receipts, func(r *ct.SignedCertificateTimestamp) bool {
		return trusted.CTLogs()[hex.EncodeToString(r.LogID.KeyID[:])] != nil
	}) {
		return "certificate log"
	}
	return ""
}

// fetchRoot walks TUF from the anchor in sigstore-go. It keeps no cache, since a cached root that had
// gone stale in its turn would condemn a sound bundle.
func fetchRoot(ctx context.Context) (_ *root.TrustedRoot, err error) {
	opts := &tuf.Options{
		RepositoryBaseURL: cmp.Or(os.Getenv("MCPGATE_TUF_MIRROR"), tuf.DefaultMirror),
		Root:              tuf.DefaultRoot(),
		DisableLocalCache: true,
		Fetcher:           fetcher{ctx},
	}
	if anchor := os.Getenv("MCPGATE_TUF_ROOT"); anchor != "" {
		if opts.Root, err = safefile.Read(anchor); err != nil {
			return nil, err
		}
	}
	return root.FetchTrustedRootWithOptions(opts)
}

// A fetcher sends the TUF client's requests through the one HTTP client.
type fetcher struct{ ctx context.Context }

func (f fetcher) DownloadFile(address string, limit int64, _ time.Duration) ([]byte, error) {
	response, err := web.Do(f.ctx, web.Request{URL: address, Limit: limit})
	if errors.Is(err, web.ErrNotFound) {
		// That is how the client learns that it has the newest anchor.
		return nil, &metadata.ErrDownloadHTTP{StatusCode: http.StatusNotFound, URL: web.Host(address)}
	} else if err != nil {
		return nil, err
	}
	return response.Body, nil
}
