// Package fakeoauth puts an MCP server for tests behind an authorisation server that is as strict
// as real ones get: PKCE and the resource are checked, and a refresh token that is used twice ends the sign-in.
package fakeoauth

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

// Prefix begins every code and token, so that a test can look for leaks.
const Prefix = "fake-credential-"

// Known is the id of a client that needs no registration.
const Known = "known-client"

// A Server is the handler. The MCP server is at /mcp and /sse. Set its fields before use, or in [Server.With].
type Server struct {
	MCP http.Handler
	// Resource and Issuer replace members of the two metadata documents, and Answer those of the redirect.
	Resource, Issuer map[string]any
	Answer           map[string]string
	// Old leaves out both documents, as a server of 2025-03-26 may.
	Old bool
	// Confidential gives registered clients a secret.
	Confidential bool
	// Lifetime is the expires_in of tokens, if it is not zero.
	Lifetime int
	// Down makes the token endpoint answer 503.
	Down bool
	// Access and Refresh are the tokens that work now.
	Access, Refresh string
	Refreshes       int

	mu      sync.Mutex
	code    string
	request url.Values
}

// With runs f while no request is served.
func (s *Server) With(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	allowed := false
	s.With(func() { allowed = s.serve(w, r) })
	if allowed {
		s.MCP.ServeHTTP(w, r)
	}
}

// serve reports whether the request is for the MCP server, and may go there.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) bool {
	origin := "http://" + r.Host
	switch path := r.URL.Path; {
	case path == "/mcp" || path == "/sse":
		if s.Access != "" && r.Header.Get("Authorization") == "Bearer "+s.Access {
			return true
		}
		w.Header().Set("WWW-Authenticate", `Bearer scope="read", resource_metadata="`+origin+`/resource`+path+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(path, "/resource/") && !s.Old:
		reply(w, map[string]any{"resource": origin + strings.TrimPrefix(path, "/resource"), "authorization_servers": []string{origin + "/tenant"}}, s.Resource)
	case path == "/tenant/.well-known/openid-configuration" && !s.Old:
		reply(w, map[string]any{
			"issuer": origin + "/tenant", "code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
			"authorization_endpoint": origin + "/authorize", "token_endpoint": origin + "/token",
			"registration_endpoint": origin + "/register", "revocation_endpoint": origin + "/revoke",
		}, s.Issuer)
	case path == "/register" && s.Confidential:
		reply(w, map[string]any{"client_id": "registered", "client_secret": Prefix + "client"}, nil)
	case path == "/register":
		reply(w, map[string]any{"client_id": "registered"}, nil)
	case path == "/authorize":
		s.code, s.request = Prefix+rand.Text(), r.URL.Query()
		answer := url.Values{"code": {s.code}, "state": {s.request.Get("state")}}
		if !s.Old {
			answer.Set("iss", origin+"/tenant")
		}
		for key, value := range s.Answer {
			answer.Set(key, value)
		}
		http.Redirect(w, r, s.request.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case path == "/token" && s.Down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case path == "/token":
		s.token(w, r)
	case path == "/revoke" && r.FormValue("token") == s.Refresh:
		s.Access, s.Refresh = "", ""
	default:
		http.NotFound(w, r)
	}
	return false
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	id = cmp.Or(id, r.FormValue("client_id"))
	good := (id == Known || id == "registered") && id == s.request.Get("client_id") && s.Confidential == (secret == Prefix+"client") &&
		strings.HasPrefix(r.FormValue("resource"), "http://"+r.Host) && r.FormValue("resource") == s.request.Get("resource")
	if r.FormValue("grant_type") == "refresh_token" {
		s.Refreshes++
		good = good && s.Refresh != "" && r.FormValue("refresh_token") == s.Refresh
	} else {
		good = good && s.code != "" && r.FormValue("code") == s.code && r.FormValue("redirect_uri") == s.request.Get("redirect_uri") &&
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.request.Get("code_challenge")
	}
	if s.code, s.Access, s.Refresh = "", "", ""; !good {
		w.WriteHeader(http.StatusBadRequest)
		reply(w, map[string]any{"error": "invalid_grant", "error_description": r.Form.Encode()}, nil)
		return
	}
	s.Access, s.Refresh = Prefix+rand.Text(), Prefix+rand.Text()
	reply(w, map[string]any{"access_token": s.Access, "refresh_token": s.Refresh, "token_type": "Bearer", "expires_in": s.Lifetime}, nil)
}

func reply(w http.ResponseWriter, document, replaced map[string]any) {
	maps.Copy(document, replaced)
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, document)
}
