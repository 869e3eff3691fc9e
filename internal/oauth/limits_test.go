package oauth

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestLimitOfAReply(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1<<20+1)) }))
	defer server.Close()
	if _, err := ask(t.Context(), server.URL, http.Header{}, "a=b"); err == nil || !strings.Contains(err.Error(), "limit of 1024 KiB") {
		t.Errorf("got %v", err)
	}
}
