package registry

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/web"
)

type npmDist struct {
	Integrity loose `json:"integrity"`
	Shasum    loose `json:"shasum"`
	// These are read for one version only, so that an odd one cannot spoil the others.
	Signatures   jsontext.Value `json:"signatures"`
	Attestations jsontext.Value `json:"attestations"`
}

func npmPath(name string) string { return strings.Replace(name, "/", "%2f", 1) }

func (c *Client) npmRequest(base, path string) web.Request {
	request := web.Request{URL: strings.TrimRight(base, "/") + "/" + path, Header: http.Header{"Accept": {"application/json"}}}
	request.Transport = c.npmTransport()
	if credentials := c.npmConfig().authorization(request.URL); credentials != "" {
		request.Header.Set("Authorization", credentials)
	}
	return request
}

func (c *Client) npm(ctx context.Context, name string) (*Package, error) {
	base := c.npmConfig().registry(name)
	if base == "" {
		var err error
		if base, err = c.defaultRegistry(); err != nil {
			return nil, err
		}
	}
	// The abbreviated form is smaller, but has no dates.
	request := c.npmRequest(base, npmPath(name))
	request.Limit = indexLimit
	var packument struct {
		Name     loose             `json:"name"`
		Tags     map[string]string `json:"dist-tags"`
		Time     map[string]loose  `json:"time"`
		Versions map[string]struct {
			Deprecated loose   `json:"deprecated"`
			Dist       npmDist `json:"dist"`
		} `json:"versions"`
	}
	if err := web.JSON(ctx, request, &packument); err != nil {
		return nil, err
	}
	// A package that was unpublished keeps its name and loses its versions.
	if packument.Versions == nil && string(packument.Name) != name {
		return nil, web.Nonsense(base)
	}
	p := &Package{Releases: map[string]*Release{}, Tags: packument.Tags}
	p.proofs = func(ctx context.Context, version string, hashes []string) (*Proofs, error) {
		return c.npmProofs(ctx, base, name, version, hashes, packument.Versions[version].Dist)
	}
	for version, v := range packument.Versions {
		r := &Release{Version: version, Hashes: strings.Fields(string(v.Dist.Integrity)), Published: packument.Time[version].time()}
		if sum, _ := hex.DecodeString(string(v.Dist.Shasum)); len(r.Hashes) == 0 && len(sum) > 0 {
			r.Hashes = []string{"sha1-" + base64.StdEncoding.EncodeToString(sum)}
		}
		if v.Deprecated.set() {
			r.Deprecated = string(v.Deprecated)
		}
		p.Releases[version] = r
	}
	return p, nil
}
