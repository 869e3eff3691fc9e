// Package fakesigstore is a small Sigstore: an authority, its two logs, and a TUF repository that
// publishes them. Its bundles pass the real verifier.
package fakesigstore

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"github.com/mcpgate/mcpgate/internal/canon"
)

// A Sigstore has one key, for all its roles.
type Sigstore struct {
	key       *ecdsa.PrivateKey
	id        []byte
	authority *x509.Certificate
	anchor    []byte
	files     map[string][]byte
}

// A Build is a job that attests a file.
type Build struct {
	Issuer, Repository, RepositoryID, Workflow string
	// Subject names the file, and Digest is its digest by algorithm.
	Subject   string
	Digest    map[string]string
	Predicate string
}

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sum(data ...[]byte) []byte {
	digest := sha256.Sum256(slices.Concat(data...))
	return digest[:]
}

// New makes a Sigstore that no trusted root but its own knows.
func New() *Sigstore {
	s := &Sigstore{key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	s.id = sum(must(x509.MarshalPKIXPublicKey(s.key.Public())))
	start, end := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, NotBefore: start, NotAfter: end, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	s.authority = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, s.key.Public(), s.key))))
	logs := map[string]*root.TransparencyLog{hex.EncodeToString(s.id): {
		BaseURL: "https://log.example", ID: s.id, ValidityPeriodStart: start, HashFunc: crypto.SHA256, PublicKey: s.key.Public(), SignatureHashFunc: crypto.SHA256,
	}}
	authorities := []root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: s.authority, ValidityPeriodStart: start}}
	trusted := must(must(root.NewTrustedRoot(root.TrustedRootMediaType01, authorities, logs, nil, logs)).MarshalJSON())

	anchor, targets := metadata.Root(end), metadata.Targets(end)
	for role := range anchor.Signed.Roles {
		must(0, anchor.Signed.AddKey(must(metadata.KeyFromPublicKey(s.key.Public())), role))
	}
	targets.Signed.Targets["trusted_root.json"] = must(metadata.TargetFile().FromBytes("trusted_root.json", trusted, "sha256"))
	s.anchor = signRole(s, anchor)
	s.files = map[string][]byte{
		"timestamp.json":  signRole(s, metadata.Timestamp(end)),
		"1.snapshot.json": signRole(s, metadata.Snapshot(end)),
		"1.targets.json":  signRole(s, targets),
		hex.EncodeToString(sum(trusted)) + ".trusted_root.json": trusted,
	}
	return s
}

func signRole[T metadata.Roles](s *Sigstore, role *metadata.Metadata[T]) []byte {
	must(role.Sign(must(signature.LoadSigner(s.key, crypto.SHA256))))
	return must(role.ToBytes(false))
}

// Serve starts the TUF repository, writes its anchor in dir, and returns the variables that point mcpgate to both.
func (s *Sigstore) Serve(dir string, cleanup func(func())) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if data := s.files[path.Base(r.URL.Path)]; data != nil {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	}))
	cleanup(server.Close)
	anchor := filepath.Join(dir, "root.json")
	must(0, os.WriteFile(anchor, s.anchor, 0o600))
	return []string{"MCPGATE_TUF_MIRROR=" + server.URL, "MCPGATE_TUF_ROOT=" + anchor}
}

func (s *Sigstore) sign(data []byte) []byte {
	return must(ecdsa.SignASN1(rand.Reader, s.key, sum(data)))
}

// Attest returns a bundle of version 0.3.
func (s *Sigstore) Attest(b Build) []byte {
	const payloadType = "application/vnd.in-toto+json"
	statement := must(json.Marshal(object{
		"_type": "https://in-toto.io/Statement/v1", "subject": []object{{"name": b.Subject, "digest": b.Digest}}, "predicateType": b.Predicate, "predicate": object{},
	}))
	leaf := s.certify(b)
	signed := s.sign(fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(statement), statement))
	hash := object{"algorithm": "sha256", "value": hex.EncodeToString(sum(statement))}
	body := must(canon.Marshal(object{"apiVersion": "0.0.1", "kind": "dsse", "spec": object{
		"envelopeHash": hash, "payloadHash": hash,
		"signatures": []object{{"signature": signed, "verifier": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf})}},
	}}))
	now, top := time.Now().Unix(), sum([]byte{0}, body) // a tree of one leaf
	promise := s.sign(must(canon.Marshal(object{"body": body, "integratedTime": now, "logID": hex.EncodeToString(s.id), "logIndex": 0})))
	note := fmt.Sprintf("log.example - 1\n1\n%s\n", base64.StdEncoding.EncodeToString(top))
	note += fmt.Sprintf("\n— log.example %s\n", base64.StdEncoding.EncodeToString(slices.Concat(s.id[:4], s.sign([]byte(note)))))
	return must(json.Marshal(object{
		"mediaType":    "application/vnd.dev.sigstore.bundle.v0.3+json",
		"dsseEnvelope": object{"payloadType": payloadType, "payload": statement, "signatures": []object{{"sig": signed}}},
		"verificationMaterial": object{"certificate": object{"rawBytes": leaf}, "tlogEntries": []object{{
			"logId": object{"keyId": s.id}, "kindVersion": object{"kind": "dsse", "version": "0.0.1"}, "integratedTime": now, "canonicalizedBody": body,
			"inclusionPromise": object{"signedEntryTimestamp": promise},
			"inclusionProof":   object{"rootHash": top, "treeSize": 1, "checkpoint": object{"envelope": note}},
		}}},
	}))
}

// certify issues the build's certificate, with a certificate log's receipt in it (RFC 6962).
func (s *Sigstore) certify(b Build) []byte {
	workflow := b.Repository + "/" + b.Workflow + "@refs/heads/main"
	template := &x509.Certificate{
		SerialNumber: s.authority.SerialNumber, NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(10 * time.Minute),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning}, URIs: []*url.URL{must(url.Parse(workflow))},
	}
	claims := map[int]string{8: b.Issuer, 12: b.Repository, 13: strings.Repeat("c", 40), 14: "refs/heads/main", 15: b.RepositoryID, 17: "7", 18: workflow}
	for _, n := range slices.Sorted(maps.Keys(claims)) {
		template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{
			Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, n}, Value: must(asn1.MarshalWithParams(claims[n], "utf8")),
		})
	}
	issue := func() []byte {
		return must(x509.CreateCertificate(rand.Reader, template, s.authority, s.key.Public(), s.key))
	}
	sized := func(data []byte) []byte {
		return append(binary.BigEndian.AppendUint16(nil, uint16(len(data))), data...)
	}
	logged, when := must(x509.ParseCertificate(issue())).RawTBSCertificate, binary.BigEndian.AppendUint64(nil, uint64(time.Now().UnixMilli()))
	signed := s.sign(slices.Concat([]byte{0, 0}, when, []byte{0, 1}, s.id, []byte{0}, sized(logged), sized(nil)))
	receipt := slices.Concat([]byte{0}, s.id, when, sized(nil), []byte{4, 3}, sized(signed))
	template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{
		Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 11129, 2, 4, 2}, Value: must(asn1.Marshal(sized(sized(receipt)))),
	})
	return issue()
}
