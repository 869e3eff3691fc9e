package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/finding"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestOutcomes(t *testing.T) {
	status := func(code int, retryAfter string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(code)
		}
	}
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		want     error
		requests int32
	}{
		"absent":          {status(404, ""), ErrNotFound, 1},
		"forbidden":       {status(403, ""), finding.ErrNotChecked, 1},
		"down":            {status(503, ""), finding.ErrNotChecked, 3},
		"busy for a day":  {status(429, "86400"), finding.ErrNotChecked, 1},
		"silent":          {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, finding.ErrNotChecked, 2},
		"nonsense":        {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, finding.ErrNotChecked, 1},
		"too large":       {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}", strings.Repeat(" ", 2000)) }, finding.ErrNotChecked, 1},
		"redirects round": {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) }, finding.ErrNotChecked, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); c.handler(w, r) })
			address = strings.Replace(address, "//", "//hush:hush@", 1) + "/hush?hush"
			err := JSON(t.Context(), Request{URL: address, Limit: 1024, Patience: time.Second}, &struct{}{})
			if !errors.Is(err, c.want) || errors.Is(err, ErrNotFound) == errors.Is(err, finding.ErrNotChecked) || strings.Contains(err.Error(), "hush") {
				t.Errorf("error %v, want only %v and no part of the address but its host", err, c.want)
			}
			if got := requests.Load(); got != c.requests {
				t.Errorf("%d requests, want %d", got, c.requests)
			}
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	var refusedAt atomic.Int64
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		refusedAt.CompareAndSwap(0, time.Now().UnixMilli())
		if time.Now().UnixMilli()-refusedAt.Load() < 1000 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if _, err := Do(t.Context(), Request{URL: address}); err != nil {
		t.Fatal(err)
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.Referer())
	}
	first, second := serve(t, echo), serve(t, echo)
	for to, want := range map[string]string{first: "ab", second: "", second + "/?to=" + first: ""} {
		response, err := Do(t.Context(), Request{URL: first + "/?to=" + to, Header: http.Header{"Authorization": {"a"}, "X-Key": {"b"}}})
		if err != nil || string(response.Body) != want {
			t.Errorf("redirect to %s: %v, %v; want %q", to, response, err, want)
		}
	}
}

func TestAPostThatMustNotRepeat(t *testing.T) {
	var requests atomic.Int32
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the body went to another address") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, "hush")
		if r.URL.Path == "/stalled" {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	for path, want := range map[string]StatusError{
		"/moved":   {Status: http.StatusTemporaryRedirect},
		"/down":    {Status: http.StatusServiceUnavailable, Body: []byte("hush")},
		"/stalled": {Status: http.StatusServiceUnavailable, Body: []byte("hush")},
	} {
		_, err := Do(t.Context(), Request{URL: address + path, Body: []byte{}, Once: true, Direct: true})
		got, _ := errors.AsType[*StatusError](err)
		if got == nil || got.Status != want.Status || string(got.Body) != string(want.Body) || strings.Contains(err.Error(), "hush") || requests.Swap(0) != 1 {
			t.Errorf("%s: %#v, want %#v after one request", path, err, want)
		}
	}
}
