package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	// proofLimit bounds one file's attestations, which come to about 15 KB.
	proofLimit = 2 << 20
	// parallelProofs bounds the requests for one release, which on PyPI can have dozens of files.
	parallelProofs = 8
)

// Proofs is what a registry offers to show where a release came from. None of it has been checked.
type Proofs struct {
	// Served says that the registry deals in attestations, so that a file without one has none.
	Served bool
	// Files are sorted by name. An npm release has one.
	Files []File

	// Only npm has these. A signature is over Signed, which was published at that time.
	Keys       []Key
	Signatures []Signature
	Signed     string
	Published  time.Time
}

// A File is a tarball or a wheel, with its attestations.
type File struct {
	// Name is what an attestation must call it: a package URL for npm, a file name for PyPI.
	Name string
	// Hashes are those that were asked about.
	Hashes []string
	// Announced says that the release's record promises attestations.
	Announced bool
	// Attestations is the registry's document, or nil if it has none.
	Attestations jsontext.Value
}

// A Key is one with which an npm registry signs what it serves.
type Key struct {
	ID   string `json:"keyid"`
	PKIX []byte `json:"key"`
	// Expires is zero for a key that is still in use.
	Expires time.Time `json:"expires"`
}

// A Signature is ECDSA over SHA-256, in ASN.1 and then base64.
type Signature struct {
	KeyID string `json:"keyid"`
	Value string `json:"sig"`
}

// Proofs returns the attestations and signatures of those files of a release that have the given hashes.
func (c *Client) Proofs(ctx context.Context, kind lock.Kind, name, exact string, hashes []string) (*Proofs, error) {
	release, err := c.Release(ctx, kind, name, exact)
	if err != nil {
		return nil, err
	}
	p, _ := c.Package(ctx, kind, name) // remembered, so it has just succeeded
	proofs, err := p.proofs(ctx, release.Version, hashes)
	if err != nil {
		return nil, about(err, "the provenance of %s package %q", kind, name)
	}
	proofs.Published = release.Published
	return proofs, nil
}

func (c *Client) npmProofs(ctx context.Context, base, name, version string, hashes []string, dist npmDist) (*Proofs, error) {
	p := &Proofs{Signed: fmt.Sprintf("%s@%s:%s", name, version, dist.Integrity)}
	_ = json.Unmarshal(dist.Signatures, &p.Signatures) // what is not a list of signatures is none
	file := File{Name: "pkg:npm/" + strings.Replace(name, "@", "%40", 1) + "@" + version, Hashes: hashes, Announced: dist.Attestations.Kind() == '{'}
	var refused bool
	var requests errgroup.Group
	requests.Go(func() (err error) {
		p.Keys, err = c.npmKeys(ctx, base)
		return err
	})
	requests.Go(func() (err error) {
		file.Attestations, refused, err = optional(ctx, c.npmRequest(base, "-/npm/v1/attestations/"+npmPath(name)+"@"+url.PathEscape(version)))
		return err
	})
	err := requests.Wait()
	// A mirror that strips attestations has no keys either.
	p.Served, p.Files = len(p.Keys) > 0 && !refused, []File{file}
	return p, err
}

func (c *Client) npmKeys(ctx context.Context, base string) ([]Key, error) {
	once, _ := c.keys.LoadOrStore(base, sync.OnceValues(func() ([]Key, error) {
		var reply struct {
			Keys []Key `json:"keys"`
		}
		document, _, err := optional(ctx, c.npmRequest(base, "-/npm/v1/keys"))
		if document != nil && json.Unmarshal(document, &reply) != nil {
			return nil, web.Nonsense(base)
		}
		return reply.Keys, err
	}))
	return once.(func() ([]Key, error))()
}

// proofs asks the index that index was sent to, whatever host its page names: the credentials are
// that index's, and a mirror's users may be able to reach no other.
func (page simplePage) proofs(ctx context.Context, index web.Request, hashes []string) (*Proofs, error) {
	base, err := url.Parse(index.URL)
	if err != nil {
		return nil, err
	}
	// Version 1.3 of the simple API added provenance.
	var major, minor int
	_, _ = fmt.Sscanf(string(page.Meta.Version), "%d.%d", &major, &minor)
	p := &Proofs{Served: major > 1 || major == 1 && minor >= 3, Files: make([]File, len(hashes))}
	byHash := map[string]simpleFile{}
	for _, file := range page.Files {
		byHash["sha256:"+strings.ToLower(file.Hashes.SHA256)] = file
	}
	refused := make([]bool, len(hashes))
	var requests errgroup.Group
	requests.SetLimit(parallelProofs)
	for i, hash := range hashes {
		listed := byHash[hash]
		p.Files[i] = File{Name: listed.Name, Hashes: []string{hash}, Announced: listed.Provenance.set()}
		address, err := base.Parse(string(listed.Provenance))
		if !listed.Provenance.set() || err != nil {
			continue
		}
		// A mirror that copies the page keeps the addresses of an index that it does not stand in for.
		p.Served = p.Served && address.Host == base.Host
		address.Scheme, address.User, address.Host = base.Scheme, base.User, base.Host
		request := web.Request{URL: address.String(), Header: index.Header.Clone()}
		request.Header.Set("Accept", "application/vnd.pypi.integrity.v1+json")
		requests.Go(func() (err error) {
			p.Files[i].Attestations, refused[i], err = optional(ctx, request)
			return err
		})
	}
	err = requests.Wait()
	p.Served = p.Served && !slices.Contains(refused, true)
	slices.SortStableFunc(p.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return p, err
}

// optional gets a JSON object from a path that a registry need not have. It returns nil if there is
// none, or if the registry refuses to say, as mirrors do in several ways for a path that they do not know.
func optional(ctx context.Context, request web.Request) (document jsontext.Value, refused bool, err error) {
	request.Limit = proofLimit
	err = web.JSON(ctx, request, &document)
	status, _ := errors.AsType[*web.StatusError](err)
	switch {
	case errors.Is(err, web.ErrNotFound):
		return nil, false, nil
	case status != nil && slices.Contains([]int{
		http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented,
	}, status.Status):
		return nil, true, nil
	case err != nil:
		return nil, false, err
	case document.Kind() != '{':
		return nil, false, web.Nonsense(request.URL)
	}
	return document, false, nil
}
