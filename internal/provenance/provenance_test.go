package provenance

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sigstore/sigstore-go/pkg/root"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakesigstore"
	"github.com/mcpgate/mcpgate/lock"
)

var noRefresh = roots{embedded: sync.OnceValues(embeddedRoot), current: func() (*root.TrustedRoot, error) { return nil, errors.New("offline") }}

func recorded(t *testing.T, name string) []byte {
	return testkit.Read(t, testkit.Shared(t, "data", "services", name))
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	return value
}

func judge(r roots, kind lock.Kind, files ...registry.File) *Result {
	return r.judge(kind, &registry.Proofs{Served: true, Files: files})
}

func TestRecordedAttestations(t *testing.T) {
	integrity := decode[map[string]string](t, recorded(t, "npm/integrity.json"))
	sdist := decode[struct {
		URLs []struct {
			Filename string
			Digests  map[string]string
		}
	}](t, recorded(t, "pypi/release-sampleproject-4.0.0.json")).URLs[1]
	cases := []struct{ document, name, hash, builder, id string }{
		{"npm/attestations-server-filesystem-2026.7.10.json", "pkg:npm/%40modelcontextprotocol/server-filesystem@2026.7.10", integrity["@modelcontextprotocol/server-filesystem@2026.7.10"],
			"github.com/modelcontextprotocol/servers (.github/workflows/release.yml)", "890668799/182288589"},
		{"npm/attestations-getmcpm-cli-0.21.0.json", "pkg:npm/%40getmcpm/cli@0.21.0", integrity["@getmcpm/cli@0.21.0"],
			"github.com/getmcpm/cli (.github/workflows/publish.yml)", "1194736883/271823931"},
		{"npm/attestations-sigstore-0.4.0.json", "pkg:npm/sigstore@0.4.0", integrity["sigstore@0.4.0"],
			"github.com/sigstore/sigstore-js (.github/workflows/publish.yml)", "/"},
		{"pypi/provenance-sampleproject-4.0.0.tar.gz.json", sdist.Filename, "sha256:" + sdist.Digests["sha256"],
			"github.com/pypa/sampleproject (.github/workflows/release.yml)", "14899596/647025"},
		{"pypi/provenance-pypi_attestations-0.0.19.tar.gz.json", "pypi_attestations-0.0.19.tar.gz", "sha256:9bb1add04b1b4e182be6b0b80931593f7a291eb49d69b4fd728a5d4cbcdc4bd3",
			"github.com/trailofbits/pypi-attestations (.github/workflows/release.yml)", "772247423/2314423"},
		{"pypi/attestation-gitlab_oidc_project-0.0.3.tar.gz.json", "gitlab_oidc_project-0.0.3.tar.gz", "sha256:c1ca9b0d85df1606451098233018534497bf584362e10e4a8c21dfaea92c02a8",
			"gitlab.com/facutuesca/gitlab-oidc-project (.gitlab-ci.yml)", "55235664/12885801"},
	}
	var earlier *lock.Provenance
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			kind, file := lock.Kind(filepath.Dir(c.document)), registry.File{Name: c.name, Hashes: []string{c.hash}, Attestations: recorded(t, c.document)}
			if strings.Contains(c.document, "/attestation-") {
				file.Attestations = fmt.Appendf(nil, `{"attestation_bundles":[{"attestations":[%s]}]}`, file.Attestations)
			}
			r := judge(noRefresh, kind, file)
			if got := r.Provenance.Describe(); got != "verified, built by "+c.builder {
				t.Fatalf("got %s (%v)", got, r.Fault)
			}
			if ids := r.Provenance.Identity.RepositoryID + "/" + r.Provenance.Identity.RepositoryOwnerID; ids != c.id {
				t.Errorf("ids %s, want %s", ids, c.id)
			}
			if earlier != nil && (lock.BuilderChange(earlier, r.Provenance) == "" || earlier.SameSigner(r.Provenance)) {
				t.Error("another package's signer passes for this one")
			}
			earlier = r.Provenance

			digest, subject, signer, statement := file, file, file, file
			digest.Hashes = []string{cases[i/3*3+(i+1)%3].hash}
			subject.Name = strings.Replace(c.name, "0", "1", 1)
			signer.Attestations = replaceIn(t, file.Attestations, "refs/", "refz/", "rawBytes", "certificate")
			statement.Attestations = replaceIn(t, file.Attestations, "in-toto.io", "in-toto.it", "payload", "statement")
			for what, changed := range map[string]registry.File{"digest": digest, "subject": subject, "signer": signer, "statement": statement} {
				if r := judge(noRefresh, kind, changed); !errors.Is(r.Fault, ErrInvalid) || r.Provenance.State() != lock.Attested {
					t.Errorf("with a changed %s: %s", what, r.Provenance.Describe())
				}
			}
		})
	}
}

// replaceIn edits the base64 strings that have one of the names.
func replaceIn(t *testing.T, document []byte, old, replacement string, names ...string) []byte {
	for d := jsontext.NewDecoder(bytes.NewReader(document)); ; {
		token, err := d.ReadToken()
		if err != nil {
			t.Fatalf("no %q in %q", old, names)
		}
		value := token.String()
		data, _ := base64.StdEncoding.DecodeString(value)
		for _, name := range names {
			if d.StackPointer().LastToken() == name && bytes.Contains(data, []byte(old)) {
				return bytes.Replace(document, []byte(value), []byte(base64.StdEncoding.EncodeToString(bytes.ReplaceAll(data, []byte(old), []byte(replacement)))), 1)
			}
		}
	}
}

func TestRecordedRegistrySignatures(t *testing.T) {
	type dist struct {
		Integrity  string
		Signatures []registry.Signature
	}
	d := decode[struct {
		Versions map[string]struct{ Dist dist }
	}](t, recorded(t, "npm/abbreviated-esbuild-trimmed.json")).Versions["0.28.2"].Dist
	sound := registry.Proofs{Signed: "esbuild@0.28.2:" + d.Integrity, Published: time.Date(2026, 8, 8, 0, 0, 0, 0, time.UTC)}
	for _, key := range decode[struct {
		Keys []struct {
			KeyID     string
			PublicKey struct{ RawBytes []byte }
		}
	}](t, recorded(t, "npm/keys-tuf.json")).Keys {
		sound.Keys = append(sound.Keys, registry.Key{ID: key.KeyID, PKIX: key.PublicKey.RawBytes})
	}
	for _, signature := range d.Signatures {
		sound.Signatures = []registry.Signature{signature}
		expiring := func(years int) func(*registry.Proofs) {
			return func(p *registry.Proofs) {
				p.Keys = []registry.Key{{ID: p.Keys[2].ID, PKIX: p.Keys[2].PKIX, Expires: p.Published.AddDate(years, 0, -1)}}
			}
		}
		for i, c := range []struct {
			edit func(*registry.Proofs)
			want string
		}{
			{func(*registry.Proofs) {}, "<nil>"},
			{expiring(1), "<nil>"},
			{expiring(0), "had expired"},
			{func(p *registry.Proofs) { p.Signed = "x" + p.Signed }, "does not match"},
			{func(p *registry.Proofs) { p.Signatures = nil }, "has not signed"},
		} {
			p := sound
			if c.edit(&p); !strings.Contains(fmt.Sprint(checkSignatures(&p)), c.want) {
				t.Errorf("case %d: got %v, want %s", i, checkSignatures(&p), c.want)
			}
		}
	}
}

// trusting returns roots that are refreshed from the Sigstore's TUF repository.
func trusting(t *testing.T, s *fakesigstore.Sigstore) roots {
	for _, variable := range s.Serve(t.TempDir(), t.Cleanup) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return New(t.Context(), nil).roots
}

func attested(s *fakesigstore.Sigstore, edit func(*fakesigstore.Build)) registry.File {
	b := fakesigstore.Build{
		Issuer: gitHubIssuer, Repository: "https://github.com/acme/notes", RepositoryID: "1", Workflow: "release.yml",
		Subject: "pkg:npm/notes@1.0.0", Digest: map[string]string{"sha512": "00"}, Predicate: slsaPrefix + "v1",
	}
	edit(&b)
	return registry.File{Name: "pkg:npm/notes@1.0.0", Hashes: []string{"sha512-AA=="},
		Attestations: fmt.Appendf(nil, `{"attestations":[{"predicateType":"%sv1","bundle":%s}]}`, slsaPrefix, s.Attest(b))}
}

func TestStaleRootIsNotForgery(t *testing.T) {
	s := fakesigstore.New()
	file := attested(s, func(*fakesigstore.Build) {})
	if r := judge(noRefresh, lock.NPM, file); !errors.Is(r.Fault, ErrStaleRoot) || errors.Is(r.Fault, ErrInvalid) {
		t.Errorf("with no refresh: %v", r.Fault)
	}
	if r := judge(trusting(t, s), lock.NPM, file); r.Provenance.State() != lock.Verified {
		t.Errorf("with a root that has the log: %v", r.Fault)
	}
	if r := judge(trusting(t, fakesigstore.New()), lock.NPM, file); !errors.Is(r.Fault, ErrInvalid) {
		t.Errorf("with a current root that lacks the log: %v", r.Fault)
	}
	unanchored := trusting(t, s)
	t.Setenv("MCPGATE_TUF_ROOT", "")
	if r := judge(unanchored, lock.NPM, file); !errors.Is(r.Fault, ErrStaleRoot) {
		t.Errorf("with a mirror that Sigstore's anchor does not vouch for: %v", r.Fault)
	}
}

func TestStates(t *testing.T) {
	s := fakesigstore.New()
	trusted, sound := trusting(t, s), attested(s, func(*fakesigstore.Build) {})
	twoHashes, weakHash := sound, sound
	twoHashes.Hashes, weakHash.Hashes = []string{"sha512-AA==", "sha512-AQ=="}, []string{"sha1-AA=="}
	for want, files := range map[string][]registry.File{
		"verified, built by github.com/acme/notes (release.yml)": {sound, sound},
		"unsigned":                {{}},
		"does not serve it":       {{Announced: true}},
		"for 1 of its 2 files":    {sound, {}},
		"different builders":      {sound, attested(s, func(b *fakesigstore.Build) { b.RepositoryID = "2" })},
		"which is not provenance": {attested(s, func(b *fakesigstore.Build) { b.Predicate = "https://spdx.dev/Document" })},
		"only GitHub Actions and": {attested(s, func(b *fakesigstore.Build) { b.Issuer = gitLabIssuer + ".example" })},
		"about other bytes":       {twoHashes},
		"no hash is locked":       {weakHash},
		"malformed":               {{Attestations: []byte(`{"attestations":[{"predicateType":"https://slsa.dev/provenance/v1","bundle":7}]}`)}},
	} {
		if got := judge(trusted, lock.NPM, files...).Provenance.Describe(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Whatever is cut from a bundle, the verifier does not panic, and names no other builder.
func TestDamagedBundles(t *testing.T) {
	s := fakesigstore.New()
	trusted, sound := trusting(t, s), attested(s, func(*fakesigstore.Build) {})
	want := judge(trusted, lock.NPM, sound).Provenance
	testkit.Property(t, func(t *rapid.T) {
		var document any
		_ = json.Unmarshal(sound.Attestations, &document)
		var damage func(node any) any
		damage = func(node any) any {
			switch node := node.(type) {
			case []any:
				node[0] = damage(node[0])
			case map[string]any:
				for _, key := range slices.Sorted(maps.Keys(node)) {
					node[key] = damage(node[key])
				}
			}
			if rapid.IntRange(0, 40).Draw(t, "damage") == 20 {
				return rapid.SampledFrom([]any{nil, "", "AAAA", 0, []any{}, map[string]any{}}).Draw(t, "with")
			}
			return node
		}
		file := sound
		file.Attestations, _ = json.Marshal(damage(document))
		if got := judge(trusted, lock.NPM, file).Provenance; got.State() == lock.Verified && !want.SameSigner(got) {
			t.Fatal(got.Describe())
		}
	})
}
