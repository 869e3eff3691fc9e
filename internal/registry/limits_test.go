package registry

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func wantLimit(t *testing.T, err error, limit string) {
	t.Helper()
	if !errors.Is(err, finding.ErrNotChecked) || !strings.Contains(err.Error(), "limit of "+limit) {
		t.Errorf("got %v, want the limit of %s", err, limit)
	}
}

func TestLimitsOfAnIndexAndAnAttestation(t *testing.T) {
	isolate(t)
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/large", "/large/":
			_, _ = w.Write(make([]byte, 96<<20+1))
		case "/p":
			fmt.Fprint(w, `{"name":"p","versions":{"1.0":{"dist":{"attestations":{}}}}}`)
		case "/-/npm/v1/attestations/p@1.0":
			_, _ = w.Write(make([]byte, 2<<20+1))
		default:
			http.NotFound(w, r)
		}
	})
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY", "UV_INDEX", "UV_DEFAULT_INDEX"} {
		t.Setenv(name, address)
	}
	for _, kind := range []lock.Kind{lock.NPM, lock.PyPI} {
		_, err := New(nil).Package(t.Context(), kind, "large")
		wantLimit(t, err, "98304 KiB")
	}
	_, err := New(nil).Proofs(t.Context(), lock.NPM, "p", "1.0", []string{"sha256:00"})
	wantLimit(t, err, "2048 KiB")
}

func TestLimitOfTheCataloguesPages(t *testing.T) {
	var pages atomic.Int32
	t.Setenv("HOME", t.TempDir())
	t.Setenv("USERPROFILE", t.TempDir())
	t.Setenv("MCPGATE_REGISTRY", serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"servers": [], "metadata": {"nextCursor": "%d"}}`, pages.Add(1))
	}))
	wantLimit(t, new(Catalogue).Refresh(t.Context()), "2000 pages")
	if got := pages.Load(); got != 2000 {
		t.Errorf("read %d pages", got)
	}
}
