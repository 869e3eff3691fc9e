package registry

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func TestProofs(t *testing.T) {
	const (
		packument = `{"name":"p","versions":{"1.0":{"dist":{"signatures":"odd","attestations":{}}}}}`
		keys      = `{"keys":[{"keyid":"k","key":"AA==","expires":null}]}`
		page      = `<meta name="pypi:repository-version" content="1.4"><a href="p-1.0.tar.gz#sha256=00" data-provenance="%s/proof">`
	)
	for name, c := range map[string]struct {
		kind                lock.Kind
		index, keys, answer string
		status              int
		want                string
	}{
		"npm":                   {kind: lock.NPM, index: packument, keys: keys, answer: "{}", want: "served {}"},
		"withheld":              {kind: lock.NPM, index: packument, keys: keys, status: 404, want: "served "},
		"a mirror":              {kind: lock.NPM, index: packument, status: 404, want: ""},
		"a refusal":             {kind: lock.NPM, index: packument, keys: keys, status: 403, want: ""},
		"too many requests":     {kind: lock.NPM, index: packument, keys: keys, status: 429, want: "not checked"},
		"cut short":             {kind: lock.NPM, index: packument, keys: keys, answer: `{"attest`, want: "not checked"},
		"nonsense for keys":     {kind: lock.NPM, index: packument, keys: "<html>", answer: "{}", want: "not checked"},
		"PyPI":                  {kind: lock.PyPI, index: fmt.Sprintf(page, ""), answer: "{}", want: "served {}"},
		"switched off":          {kind: lock.PyPI, index: fmt.Sprintf(page, ""), status: 403, want: ""},
		"another host is named": {kind: lock.PyPI, index: fmt.Sprintf(page, "http://127.0.0.1:1"), status: 404, want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/p", "/p/":
					fmt.Fprint(w, c.index)
				case "/-/npm/v1/keys":
					if c.keys == "" {
						w.WriteHeader(http.StatusNotFound)
					}
					fmt.Fprint(w, c.keys)
				case "/-/npm/v1/attestations/p@1.0", "/proof":
					w.Header().Set("Retry-After", "3600")
					w.WriteHeader(cmp.Or(c.status, http.StatusOK))
					fmt.Fprint(w, c.answer)
				default:
					t.Errorf("asked for %s", r.URL)
				}
			}))
			defer server.Close()
			t.Setenv("HOME", t.TempDir())
			t.Setenv("npm_config_registry", server.URL)
			t.Setenv("NPM_CONFIG_REGISTRY", server.URL)
			t.Setenv("UV_INDEX", server.URL)
			got := "not checked"
			if p, err := New(nil).Proofs(t.Context(), c.kind, "p", "1.0", []string{"sha256:00"}); err == nil && p.Files[0].Announced {
				got = map[bool]string{true: "served "}[p.Served] + string(p.Files[0].Attestations)
			} else if !errors.Is(err, finding.ErrNotChecked) {
				t.Fatal(p, err)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
