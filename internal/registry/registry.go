// Package registry asks the MCP Registry, npm, PyPI and image registries what they publish.
//
// An error matches [web.ErrNotFound] if the registry says that there is no such thing, and
// [finding.ErrNotChecked] if it gave no answer. All text in a reply is its publisher's, and foreign.
package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// indexLimit bounds the list of a package's releases. The largest on npm are about half of it.
const indexLimit = 96 << 20

// A Client remembers each package that it has asked about. It is safe for concurrent use.
type Client struct {
	npmConfig       func() npmConfig
	npmTransport    func() http.RoundTripper
	defaultRegistry func() (string, error)

	mu       sync.Mutex
	packages map[string]func() (*Package, error)
	// keys holds, by the address of an npm registry, a func() ([]Key, error).
	keys sync.Map
}

// New returns a client. npmrc is the project's .npmrc, which can send any variable to any host:
// pass nil unless the user vouches for the project.
func New(npmrc []byte) *Client {
	config := sync.OnceValue(func() npmConfig { return loadNPMConfig(npmrc) })
	return &Client{
		npmConfig:       config,
		npmTransport:    sync.OnceValue(func() http.RoundTripper { return config().transport() }),
		defaultRegistry: sync.OnceValues(askNPM),
		packages:        map[string]func() (*Package, error){},
	}
}

// A Package is all that npm or PyPI publishes under one name.
type Package struct {
	// Releases are by version.
	Releases map[string]*Release
	// Tags are npm's, and give versions.
	Tags map[string]string

	// proofs asks the registry that gave the package: see [Client.Proofs].
	proofs func(ctx context.Context, version string, hashes []string) (*Proofs, error)
}

// Versions returns the version of each release.
func (p *Package) Versions() []string { return slices.Collect(maps.Keys(p.Releases)) }

// A Release is one version of a package.
type Release struct {
	Version string
	// Hashes are spelt as in a dependency lock: those of npm's tarball, or one for each file on PyPI.
	Hashes []string
	// Published is zero if the registry does not say.
	Published time.Time
	// Deprecated is npm's message, PyPI's status for the project, or the reason for a yank.
	Deprecated string
	// Yanked says that PyPI offers the release only to those who ask for exactly it.
	Yanked bool
}

// Package returns an npm or PyPI package.
func (c *Client) Package(ctx context.Context, kind lock.Kind, name string) (*Package, error) {
	if err := lock.CheckTarget(kind, name); err != nil {
		return nil, err
	}
	fetch := c.npm
	if kind == lock.PyPI {
		fetch = pypi
	}
	key := string(kind) + ":" + name
	c.mu.Lock()
	once := c.packages[key]
	if once == nil {
		once = sync.OnceValues(func() (*Package, error) { return fetch(ctx, name) })
		c.packages[key] = once
	}
	c.mu.Unlock()
	p, err := once()
	return p, about(err, "%s package %q", kind, name)
}

// Release returns one version of an npm or PyPI package.
func (c *Client) Release(ctx context.Context, kind lock.Kind, name, exact string) (*Release, error) {
	p, err := c.Package(ctx, kind, name)
	if err != nil {
		return nil, err
	}
	if r := p.Releases[exact]; r != nil {
		return r, nil
	}
	// Python has many spellings of one version.
	if r, ok := version.PEP440(exact); ok && r.Exact && kind == lock.PyPI {
		if same := r.Best(p.Versions()); len(same) > 0 {
			return p.Releases[same[0]], nil
		}
	}
	return nil, about(web.ErrNotFound, "version %q of %s package %q", exact, kind, name)
}

// about says what an error is about. For what is absent it names no host, so it is the same everywhere.
func about(err error, format string, args ...any) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, web.ErrNotFound):
		return fmt.Errorf("%s was %w", fmt.Sprintf(format, args...), web.ErrNotFound)
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// SameIntegrity reports whether two of npm's integrity strings have the same digests under the
// strongest algorithm that both have. With none in common, they do not.
func SameIntegrity(a, b string) bool {
	for _, algorithm := range []string{"sha512-", "sha384-", "sha256-", "sha1-"} {
		digests := func(integrity string) []string {
			all := slices.Sorted(strings.FieldsSeq(integrity))
			return slices.DeleteFunc(slices.Compact(all), func(hash string) bool { return !strings.HasPrefix(hash, algorithm) })
		}
		if x, y := digests(a), digests(b); len(x) > 0 && len(y) > 0 {
			return slices.Equal(x, y)
		}
	}
	return false
}
