package fakeregistry

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// handlePublishing adds the MCP Registry's sign-ins and its /publish, and GitHub Actions' OIDC endpoint
// at /oidc. The personal token "pat-OWNER" and the workflow's bearer "run-OWNER" grant io.github.OWNER.
//
// Three more moods apply to /publish: "lossy" stores the listing and hangs up, "failing" answers 500,
// and "lagging" misses the package once. Everything under /moved redirects to the same path without it.
func (s *Server) handlePublishing(mux *http.ServeMux) {
	mux.HandleFunc("/moved/", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.TrimPrefix(r.URL.Path, "/moved"), http.StatusTemporaryRedirect)
	})
	mux.HandleFunc("GET /oidc", func(w http.ResponseWriter, r *http.Request) {
		if owner, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer run-"); ok {
			send(w, "application/json", object{"value": "oidc-" + r.URL.Query().Get("audience") + "-" + owner})
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	mux.HandleFunc("POST /v0.1/auth/github-at", func(w http.ResponseWriter, r *http.Request) { exchange(w, r, "github_token", "pat-") })
	mux.HandleFunc("POST /v0.1/auth/github-oidc", func(w http.ResponseWriter, r *http.Request) { exchange(w, r, "oidc_token", "oidc-"+s.URL+"-") })
	mux.HandleFunc("POST /v0.1/publish", s.takeListing)
}

func refuse(w http.ResponseWriter, status int, code, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, object{"status": status, "code": code, "detail": detail, "retryAfterSeconds": 0})
}

// exchange quotes a token that it refuses, as a careless service would.
func exchange(w http.ResponseWriter, r *http.Request, member, prefix string) {
	var body map[string]string
	_ = json.UnmarshalRead(r.Body, &body)
	if owner, ok := strings.CutPrefix(body[member], prefix); ok {
		send(w, "application/json", object{"registry_token": "jwt-" + owner, "expires_at": 0})
		return
	}
	refuse(w, http.StatusUnauthorized, "token_invalid", "\x1b[2Jbad token "+body[member])
}

func (s *Server) takeListing(w http.ResponseWriter, r *http.Request) {
	content, _ := io.ReadAll(r.Body)
	var server struct {
		Name     string `json:"name"`
		Version  string `json:"version"`
		Packages [1]struct {
			Kind    string `json:"registryType"`
			Name    string `json:"identifier"`
			Version string `json:"version"`
		} `json:"packages"`
	}
	err := json.Unmarshal(content, &server)
	owner, signedIn := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer jwt-")
	s.mu.Lock()
	defer s.mu.Unlock()
	has := func(kind, name, version string) bool {
		return slices.ContainsFunc(s.releases, func(r Release) bool { return r.Kind == kind && r.Name == name && r.Version == version })
	}
	switch p := server.Packages[0]; {
	case !signedIn:
		refuse(w, http.StatusUnauthorized, "token_invalid", "no token")
	case err != nil || r.Header.Get("Content-Type") != "application/json":
		refuse(w, http.StatusUnprocessableEntity, "invalid_schema", "not a server.json")
	case !strings.HasPrefix(server.Name, "io.github."+owner+"/"):
		refuse(w, http.StatusForbidden, "permission_denied", r.Header.Get("Authorization")+" may publish io.github."+owner+"/*")
	case s.mood == "failing":
		s.mood = "up" // so a second post would be seen to succeed
		w.WriteHeader(http.StatusInternalServerError)
	case s.mood == "lagging" || p.Kind != "oci" && !has(p.Kind, p.Name, p.Version):
		s.mood = "up"
		refuse(w, http.StatusBadRequest, "package_version_not_found", "no such version")
	default:
		taken := has("listing", server.Name, server.Version)
		release := Release{Kind: "listing", Name: server.Name, Version: server.Version, Content: content}
		if !taken {
			s.releases = append(s.releases, release)
		}
		if s.mood == "lossy" {
			panic(http.ErrAbortHandler)
		} else if taken {
			refuse(w, http.StatusBadRequest, "version_already_exists", "cannot publish duplicate version")
			return
		}
		r.SetPathValue("version", server.Version)
		listings(w, r, []Release{release})
	}
}
