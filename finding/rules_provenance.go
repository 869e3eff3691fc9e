package finding

const acceptProvenance = "find out why; to accept it, run 'mcpgate lock --update NAME'"

// The rules on who built a package.
var (
	ProvenanceLost = define(Rule{
		ID: "provenance-lost", Level: Error, OWASP: "MCP04",
		Summary: "The provenance in the lock is gone, or no longer verifies.",
		Risk:    "Either the registry's record was tampered with, or the lock claims a builder that never signed the package.",
		Fix:     acceptProvenance,
	})
	ProvenanceInvalid = define(Rule{
		ID: "provenance-invalid", Level: Error, OWASP: "MCP04",
		Summary: "A package's attestation is forged, altered, or about other bytes.",
		Risk:    "npm and PyPI check attestations on upload, so the package or its record was changed afterwards.",
		Fix:     "do not run the server; check the registry and any mirror, or move to another version",
	})
	SignerChanged = define(Rule{
		ID: "signer-changed", Level: Error, OWASP: "MCP04",
		Summary: "A package was signed by another build than the lock says.",
		Risk:    "Reviewers read the lock, and would trust a repository that did not build what runs.",
		Fix:     acceptProvenance,
	})
	BuilderChanged = define(Rule{
		ID: "builder-changed", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP04",
		Summary: "The change moves a server to another builder, or to none that is verified.",
		Risk:    "A release made with a stolen token looks like this: the same name, from somewhere else.",
		Fix:     "ask the publisher; then " + approve,
	})
	ProvenanceRequired = define(Rule{
		ID: "provenance-required", Level: Error, OWASP: "MCP04",
		Summary: "A package has no verified provenance, which the policy requires.",
		Risk:    "Nothing ties its bytes to a repository, so whoever holds a publishing token decides what runs.",
		Fix:     "choose a version with provenance, lock it where the registry serves attestations, or add a waiver",
	})
	ProvenanceUnchecked = define(Rule{
		ID: "provenance-unchecked", Level: Warning, OWASP: "MCP04",
		Summary: "A package's provenance could not be checked from here.",
		Risk:    "The package's bytes are compared with the registry's, but what the lock says of its builder is taken on trust.",
		Fix:     "verify against a registry that serves attestations, or add a waiver",
	})
	RegistrySignature = define(Rule{
		ID: "registry-signature", Level: Error, OWASP: "MCP04",
		Summary: "The npm registry's signature on a package is wrong or, as a warning, missing.",
		Risk:    "Something between the registry and this machine may have changed the package's record.",
		Fix:     "check the registry and any mirror; for a private package that is never signed, add a waiver",
	})
)
