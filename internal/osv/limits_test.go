package osv

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func TestLimits(t *testing.T) {
	freshHome(t)
	var pages atomic.Int32
	for limit, handler := range map[string]http.HandlerFunc{
		"32768 KiB": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 32<<20+1)) },
		"50 pages": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"results": [{"next_page_token": "%d"}]}`, pages.Add(1))
		},
	} {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		t.Setenv("MCPGATE_OSV", server.URL)
		_, err := New(false).Check(t.Context(), tree(lock.PyPI, "a", "1.0.0"))
		if !errors.Is(err, finding.ErrNotChecked) || !strings.Contains(err.Error(), "limit of "+limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
	if got := pages.Load(); got != 50 {
		t.Errorf("read %d pages", got)
	}
}
