package provenance

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errMalformed = errors.New("the attestation is malformed, or in a newer format")

// npmBundles returns the Sigstore bundles in npm's reply. It leaves out npm's publish receipt, which
// the registry signs itself, and which says no more than the registry's signature does.
func npmBundles(document []byte) (bundles [][]byte, err error) {
	var reply struct {
		Attestations []struct {
			PredicateType string         `json:"predicateType"`
			Bundle        jsontext.Value `json:"bundle"`
		} `json:"attestations"`
	}
	if json.Unmarshal(document, &reply) != nil || reply.Attestations == nil {
		return nil, errMalformed
	}
	for _, a := range reply.Attestations {
		if strings.HasPrefix(a.PredicateType, slsaPrefix) {
			bundles = append(bundles, a.Bundle)
		}
	}
	return bundles, nil
}

// pypiBundles rewrites the attestations of PEP 740 as Sigstore bundles, which hold the same values.
func pypiBundles(document []byte) (bundles [][]byte, err error) {
	const layout = `{"mediaType":"application/vnd.dev.sigstore.bundle.v0.3+json",
		"verificationMaterial":{"certificate":{"rawBytes":%s},"tlogEntries":%s},
		"dsseEnvelope":{"payloadType":"application/vnd.in-toto+json","payload":%s,"signatures":[{"sig":%s}]}}`
	var reply struct {
		Publishers []struct {
			Attestations []struct {
				Material struct {
					Certificate jsontext.Value `json:"certificate"`
					Entries     jsontext.Value `json:"transparency_entries"`
				} `json:"verification_material"`
				Envelope struct {
					Statement jsontext.Value `json:"statement"`
					Signature jsontext.Value `json:"signature"`
				} `json:"envelope"`
			} `json:"attestations"`
		} `json:"attestation_bundles"`
	}
	if json.Unmarshal(document, &reply) != nil || reply.Publishers == nil {
		return nil, errMalformed
	}
	for _, publisher := range reply.Publishers {
		for _, a := range publisher.Attestations {
			bundles = append(bundles, fmt.Appendf(nil, layout, a.Material.Certificate, a.Material.Entries, a.Envelope.Statement, a.Envelope.Signature))
		}
	}
	return bundles, nil
}
