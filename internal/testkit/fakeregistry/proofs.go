package fakeregistry

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var npmKey = sync.OnceValue(func() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return key
})

// ServeProofs says whether to serve keys, signatures and attestations. At first the server strips
// them, as mirrors do.
func (s *Server) ServeProofs(serve bool) { s.proofs.Store(serve) }

// Change edits a published release, and reports whether there is one.
func (s *Server) Change(kind, name, version string, edit func(*Release)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.releases, func(r Release) bool { return r.Kind == kind && r.Name == name && r.Version == version })
	if i >= 0 {
		edit(&s.releases[i])
	}
	return i >= 0
}

// Subject returns the name and the digest by which an attestation knows the release.
func (r Release) Subject() (string, map[string]string) {
	if r.Kind == "npm" {
		return "pkg:npm/" + strings.Replace(r.Name, "@", "%40", 1) + "@" + r.Version, map[string]string{"sha512": fmt.Sprintf("%x", sha512.Sum512(r.bytes()))}
	}
	return r.wheel(), map[string]string{"sha256": fmt.Sprintf("%x", sha256.Sum256(r.bytes()))}
}

func (r Release) wheel() string {
	return strings.ReplaceAll(r.Name, "-", "_") + "-" + r.Version + "-py3-none-any.whl"
}

func (r Release) signatures() []object {
	message := r.Name + "@" + r.Version + ":" + integrity(r.bytes())
	if r.BadSignature {
		message = "something else"
	}
	digest := sha256.Sum256([]byte(message))
	signature, _ := ecdsa.SignASN1(rand.Reader, npmKey(), digest[:])
	return []object{{"keyid": "test", "sig": signature}}
}

func (s *Server) handleProofs(mux *http.ServeMux) {
	handle := func(pattern string, reply http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			if s.proofs.Load() {
				reply(w, request)
			} else {
				http.NotFound(w, request)
			}
		})
	}
	handle("/npm/-/npm/v1/keys", func(w http.ResponseWriter, _ *http.Request) {
		key, _ := x509.MarshalPKIXPublicKey(npmKey().Public())
		send(w, "application/json", object{"keys": []object{{"keyid": "test", "key": key, "expires": nil}}})
	})
	handle("/npm/-/npm/v1/attestations/{release}", func(w http.ResponseWriter, request *http.Request) {
		release := request.PathValue("release")
		at := max(strings.LastIndex(release, "@"), 0)
		request.SetPathValue("name", release[:at])
		request.SetPathValue("version", release[at+1:])
		s.serve("npm", attestations)(w, request)
	})
	handle("/integrity/{name}/{version}/{file}/provenance", s.serve("pypi", attestations))
}

func attestations(w http.ResponseWriter, request *http.Request, found []Release) {
	r := found[0]
	if r.Bundle == nil {
		http.NotFound(w, request)
		return
	}
	if r.Kind == "npm" {
		send(w, "application/json", object{"attestations": []object{
			{"predicateType": "https://github.com/npm/attestation/tree/main/specs/publish/v0.1", "bundle": object{}},
			{"predicateType": "https://slsa.dev/provenance/v1", "bundle": jsontext.Value(r.Bundle)},
		}})
		return
	}
	var b struct {
		VerificationMaterial struct {
			Certificate struct{ RawBytes string }
			TlogEntries jsontext.Value
		}
		DSSEEnvelope struct {
			Payload    string
			Signatures [1]struct{ Sig string }
		}
	}
	_ = json.Unmarshal(r.Bundle, &b, json.MatchCaseInsensitiveNames(true)) // a story may publish a malformed one
	send(w, "application/json", object{"version": 1, "attestation_bundles": []object{{"attestations": []object{{
		"verification_material": object{"certificate": b.VerificationMaterial.Certificate.RawBytes, "transparency_entries": b.VerificationMaterial.TlogEntries},
		"envelope":              object{"statement": b.DSSEEnvelope.Payload, "signature": b.DSSEEnvelope.Signatures[0].Sig},
	}}}}})
}
