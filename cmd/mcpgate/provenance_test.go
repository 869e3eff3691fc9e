package main

import (
	"cmp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/testkit/fakesigstore"
)

func init() {
	commands["proofs"] = proofs
	commands["attest"] = attest
	commands["shownin"] = shownIn
}

var sigstore = sync.OnceValue(fakesigstore.New)

// proofs makes the registries serve signatures and attestations, and starts a TUF repository for
// the test's Sigstore. ! proofs makes them strip both again, as a mirror does.
func proofs(ts *testscript.TestScript, neg bool, _ []string) {
	if registriesOf(ts).ServeProofs(!neg); ts.Getenv("MCPGATE_TUF_ROOT") != "" {
		return
	}
	for _, variable := range sigstore().Serve(ts.Getenv("HOME"), ts.Defer) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// attest npm|pypi NAME VERSION [OPTION…] replaces a release's attestation, and ! attest removes it.
// The options are repo=NAME, id=ID, subject=NAME, bundle=JSON and badsignature.
func attest(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 3 {
		ts.Fatalf("usage: attest KIND NAME VERSION [OPTION…]")
	}
	options := map[string]string{}
	for _, arg := range args[3:] {
		option, value, _ := strings.Cut(arg, "=")
		options[option] = value
	}
	found := registriesOf(ts).Change(args[0], args[1], args[2], func(r *fakeregistry.Release) {
		subject, digest := r.Subject()
		_, r.BadSignature = options["badsignature"]
		r.Bundle = sigstore().Attest(fakesigstore.Build{
			Issuer: "https://token.actions.githubusercontent.com", Workflow: ".github/workflows/release.yml", Predicate: "https://slsa.dev/provenance/v1",
			Repository: "https://github.com/" + cmp.Or(options["repo"], "acme/notes"), RepositoryID: cmp.Or(options["id"], "1001"),
			Subject: cmp.Or(options["subject"], subject), Digest: digest,
		})
		if neg {
			r.Bundle = nil
		} else if options["bundle"] != "" {
			r.Bundle = []byte(options["bundle"])
		}
	})
	if !found {
		ts.Fatalf("no such release")
	}
}

// shownin PAGE FILE demands that the file holds the page's first YAML example.
func shownIn(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: shownin PAGE FILE")
	}
	_, rest, _ := strings.Cut(ts.ReadFile(args[0]), "```yaml\n")
	if example, _, _ := strings.Cut(rest, "```"); example == "" || !strings.Contains(ts.ReadFile(args[1]), example) {
		ts.Fatalf("the example is not in:\n%s", ts.ReadFile(args[1]))
	}
}
