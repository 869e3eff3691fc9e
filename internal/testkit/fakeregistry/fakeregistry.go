// Package fakeregistry serves an MCP Registry, an npm registry, a Python index and an image registry
// on one loopback port, and has a stand-in for npm ([NPM]) that locks and installs from it.
package fakeregistry

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// A Release is one version of an npm package ("npm"), a wheel ("pypi") or a listing ("listing").
type Release struct {
	Kind, Name, Version string
	// Content is a package's fakemcp script, a wheel, or a listing's server.json.
	Content []byte
	// Age is how long ago it was published. Zero means a year.
	Age time.Duration
	// Status is npm's deprecation message, a reason for a yank, or a listing's status.
	Status string
	// Tag is the npm tag that points to it. Empty means latest, which goes to the last one published.
	Tag string
	// Needs names npm dependencies, as NAME or NAME@RANGE.
	Needs []string
	// Bins names an npm package's programs. Nil means one, named like the package.
	Bins          []string
	InstallScript bool
	NoIntegrity   bool
	// Bundle is its Sigstore attestation, and BadSignature spoils npm's own. See [Server.ServeProofs].
	Bundle       []byte
	BadSignature bool
}

// A Server holds the registries. Close it when done.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	releases []Release
	mood     string
	delay    time.Duration
	proofs   atomic.Bool
}

// New starts a server that has nothing.
func New() *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	mux.HandleFunc("/npm/{name}", s.serve("npm", s.packument))
	mux.HandleFunc("/simple/{name}/{$}", s.serve("pypi", s.simplePage))
	s.handleProofs(mux)
	// All is served again under /private/NAME, to those who send the bearer token "key-NAME".
	mux.HandleFunc("/private/{name}/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key-"+r.PathValue("name") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/private/"+r.PathValue("name"), mux).ServeHTTP(w, r)
	})
	s.handlePublishing(mux)
	mux.HandleFunc("GET /v0.1/servers", s.list)
	mux.HandleFunc("/v0.1/servers/{name}/versions", s.serve("listing", listings))
	mux.HandleFunc("/v0.1/servers/{name}/versions/{version}", s.serve("listing", listings))
	for _, kind := range []string{"npm", "pypi"} {
		mux.HandleFunc("/files/"+kind+"/{name}/{version}/{file}", s.serve(kind, func(w http.ResponseWriter, _ *http.Request, found []Release) {
			_, _ = w.Write(found[0].bytes())
		}))
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		mood, delay := s.mood, s.delay
		s.mu.Unlock()
		time.Sleep(delay)
		switch mood {
		case "down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "slow":
			<-r.Context().Done()
		case "nonsense":
			fmt.Fprint(w, "<html>Sign in to the hotel's network</html>")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	return s
}

// Env returns the variables that point mcpgate, npm and uv here.
func (s *Server) Env() []string {
	return []string{"MCPGATE_REGISTRY=" + s.URL, "npm_config_registry=" + s.URL + "/npm/", "UV_DEFAULT_INDEX=" + s.URL + "/simple"}
}

// Host is the first part of the names of images.
func (s *Server) Host() string { return s.Listener.Addr().String() }

// Behave makes the server "up", "down", "slow" or talk "nonsense", and delays each reply.
func (s *Server) Behave(mood string, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mood, s.delay = mood, delay
}

// Publish adds a release, in place of any at that version.
func (s *Server) Publish(r Release) {
	s.Unpublish(r.Kind, r.Name, r.Version)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releases = append(s.releases, r)
}

// Unpublish removes a release.
func (s *Server) Unpublish(kind, name, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releases = slices.DeleteFunc(s.releases, func(r Release) bool { return r.Kind == kind && r.Name == name && r.Version == version })
}

// PublishImage points REPOSITORY:TAG to a new index of two images, and returns the index's digest.
func (s *Server) PublishImage(tagged string) (string, error) {
	tag, err := name.NewTag(s.Host() + "/" + tagged)
	if err != nil {
		return "", err
	}
	index, err := random.Index(16, 1, 2)
	if err == nil {
		err = remote.WriteIndex(tag, index)
	}
	if err != nil {
		return "", err
	}
	digest, err := index.Digest()
	return digest.String(), err
}

// serve finds the releases that the path names, oldest first, and answers 404 if there are none.
func (s *Server) serve(kind string, reply func(http.ResponseWriter, *http.Request, []Release)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		version := request.PathValue("version")
		s.mu.Lock()
		found := slices.DeleteFunc(slices.Clone(s.releases), func(r Release) bool {
			return r.Kind != kind || r.Name != request.PathValue("name") || version != "" && version != "latest" && version != r.Version ||
				kind == "listing" && r.Status == "deleted" && !request.URL.Query().Has("include_deleted")
		})
		s.mu.Unlock()
		if len(found) == 0 {
			http.NotFound(w, request)
			return
		}
		reply(w, request, found)
	}
}

// bytes is what is downloaded. An npm "tarball" is a line that makes it unique, and then its script.
func (r Release) bytes() []byte {
	if r.Kind == "npm" {
		return append([]byte(r.Name+"@"+r.Version+"\n"), r.Content...)
	}
	return r.Content
}

// Integrity is an npm release's hash.
func (r Release) Integrity() string { return integrity(r.bytes()) }

func (r Release) published() time.Time {
	if r.Age == 0 {
		return time.Now().AddDate(-1, 0, 0).UTC().Truncate(time.Second)
	}
	return time.Now().Add(-r.Age).UTC().Truncate(time.Second)
}

func integrity(data []byte) string {
	sum := sha512.Sum512(data)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

type object = map[string]any

func send[T any](w http.ResponseWriter, contentType string, value T) {
	w.Header().Set("Content-Type", contentType)
	_ = json.MarshalWrite(w, value)
}

func (s *Server) packument(w http.ResponseWriter, _ *http.Request, releases []Release) {
	p := npmPackument{Name: releases[0].Name, Tags: map[string]string{}, Time: map[string]time.Time{}, Versions: map[string]npmVersion{}}
	for _, r := range releases {
		v := npmVersion{Deprecated: r.Status, npmEntry: npmEntry{Version: r.Version, InstallScript: r.InstallScript, Bin: map[string]string{}, Dependencies: map[string]string{}}}
		if !r.NoIntegrity {
			v.Dist.Integrity = integrity(r.bytes())
		}
		if s.proofs.Load() {
			v.Dist.Signatures = r.signatures()
		}
		if r.Bins == nil {
			r.Bins = []string{path.Base(r.Name)}
		}
		for _, bin := range r.Bins {
			v.Bin[bin] = bin + ".js"
		}
		for _, need := range r.Needs {
			name, asked, _ := strings.Cut(need[1:], "@")
			v.Dependencies[need[:1]+name] = cmp.Or(asked, "*")
		}
		if r.Tag == "" {
			r.Tag = "latest"
		}
		p.Versions[r.Version], p.Time[r.Version], p.Tags[r.Tag] = v, r.published(), r.Version
	}
	send(w, "application/json", p)
}

func (s *Server) simplePage(w http.ResponseWriter, _ *http.Request, releases []Release) {
	var files []object
	for _, r := range releases {
		file := r.wheel()
		files = append(files, object{
			"filename": file, "url": path.Join("/files/pypi", r.Name, r.Version, file), "yanked": r.Status != "",
			"hashes": object{"sha256": fmt.Sprintf("%x", sha256.Sum256(r.Content))}, "upload-time": r.published(),
		})
		if s.proofs.Load() && r.Bundle != nil {
			files[len(files)-1]["provenance"] = path.Join("/integrity", r.Name, r.Version, file, "provenance")
		}
	}
	api := "1.1"
	if s.proofs.Load() {
		api = "1.3"
	}
	send(w, "application/vnd.pypi.simple.v1+json", object{"meta": object{"api-version": api}, "name": releases[0].Name, "files": files})
}

// list serves the list of servers, three to a page, so that few are needed to fill several.
func (s *Server) list(w http.ResponseWriter, request *http.Request) {
	query, byName := request.URL.Query(), map[string][]Release{}
	s.mu.Lock()
	for _, r := range s.releases {
		if r.Kind == "listing" && r.Name > query.Get("cursor") && strings.Contains(strings.ToLower(r.Name), strings.ToLower(query.Get("search"))) {
			byName[r.Name] = append(byName[r.Name], r)
		}
	}
	s.mu.Unlock()
	entries, metadata := []object{}, object{}
	for i, name := range slices.Sorted(maps.Keys(byName))[:min(len(byName), 3)] {
		if query.Has("updated_since") {
			entries = append(entries, entriesOf(byName[name])...)
		} else if live := slices.DeleteFunc(byName[name], func(r Release) bool { return r.Status == "deleted" }); len(live) > 0 {
			entries = append(entries, entriesOf(live)[0])
		}
		if i == 2 {
			metadata["nextCursor"] = name
		}
	}
	send(w, "application/json", object{"servers": entries, "metadata": metadata})
}

// entriesOf returns one server's listings, the newest first.
func entriesOf(releases []Release) (entries []object) {
	latestSeen := false
	for _, r := range slices.Backward(releases) {
		if r.Status == "" {
			r.Status = "active"
		}
		official := object{"status": r.Status, "publishedAt": r.published(), "isLatest": !latestSeen && r.Status != "deleted"}
		latestSeen = latestSeen || r.Status != "deleted"
		server := object{}
		_ = json.Unmarshal(r.Content, &server, jsontext.AllowInvalidUTF8(true)) // without content, the listing offers nothing
		server["name"], server["version"] = r.Name, r.Version
		entries = append(entries, object{"server": server, "_meta": object{"io.modelcontextprotocol.registry/official": official}})
	}
	return entries
}

func listings(w http.ResponseWriter, request *http.Request, releases []Release) {
	entries := entriesOf(releases)
	if request.PathValue("version") != "" {
		send(w, "application/json", entries[0])
		return
	}
	send(w, "application/json", object{"servers": entries, "metadata": object{"count": len(entries)}})
}
