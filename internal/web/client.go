package web

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	// connections is enough for every server of a large project to ask one host at once.
	connections  = 64
	maxRedirects = 10
)

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{CheckRedirect: checkRedirect, Transport: Transport(http.ProxyFromEnvironment, nil)}
})

// Transport returns one that goes through that proxy, and trusts the authorities, in PEM, beside the system's.
func Transport(proxy func(*http.Request) (*url.URL, error), authorities []byte) http.RoundTripper {
	t := &http.Transport{
		Proxy:               proxy,
		DialContext:         (&net.Dialer{Timeout: Patience()}).DialContext,
		TLSHandshakeTimeout: Patience(),
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: connections,
		IdleConnTimeout:     time.Minute,
	}
	if len(authorities) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM(authorities)
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return t
}

// Client returns the client under [Do], for streams and for libraries that send their own requests.
// It bounds only the time to connect, so give each request a deadline.
func Client() *http.Client { return client() }

// checkRedirect is stricter than the standard library, which hands Authorization to other ports and
// to subdomains, and a key in any other header to everyone.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= maxRedirects:
		return refusal("it redirects too many times")
	case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return refusal("it redirects from https to plain http")
	}
	next.Header.Del("Referer")
	if slices.ContainsFunc(via, func(r *http.Request) bool { return r.URL.Host != next.URL.Host }) {
		for name := range next.Header {
			if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
				delete(next.Header, name)
			}
		}
	}
	return nil
}
