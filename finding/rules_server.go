package finding

// The rules on client configs, and on how servers are declared.
var (
	ClientEntryEdited = define(Rule{
		ID: "client-entry-edited", Level: Error, OWASP: "MCP09",
		Summary: "A client's entry is not what the lock gives.",
		Risk:    "The client starts something that was not locked and reviewed.",
		Fix:     "run 'mcpgate up'; to keep the change, make it in the manifest first",
	})
	ClientEntryMissing = define(Rule{
		ID: "client-entry-missing", Level: Error,
		Summary: "A client has no entry for a declared server.",
		Risk:    "Its users lack the server, and will add it by hand, unlocked.",
		Fix:     "run 'mcpgate up'",
	})
	ClientEntryUndeclared = define(Rule{
		ID: "client-entry-undeclared", Level: Error, OWASP: "MCP09",
		Summary: "A client has an entry that the manifest does not declare for it.",
		Risk:    "The server runs with no lock, no review of its surface and no guard.",
		Fix:     "adopt it with 'mcpgate init --force', or remove it with 'mcpgate up --strict'",
	})
	PlaintextSecret = define(Rule{
		ID: "plaintext-secret", Level: Error, OWASP: "MCP01",
		Summary: "A literal secret is in the manifest or a client's config.",
		Risk:    "Everyone who can read the repository, or its history, has the secret.",
		Fix:     "put a reference to a variable in its place, and revoke the secret if it was ever pushed",
	})
	ServerUnmanaged = define(Rule{
		ID: "server-unmanaged", Level: Warning, OWASP: "MCP09",
		Summary: "A server is declared, but not locked.",
		Risk:    "Its client entries run whatever they say, and are not checked.",
		Fix:     "remove the cause from the client's entry, and run 'mcpgate init --force'",
	})
	ServerUnguarded = define(Rule{
		ID: "server-unguarded", Level: Warning, OWASP: "MCP09",
		Summary: "Clients start a server without mcpgate.",
		Risk:    "Its version is pinned, but not its dependencies or its surface, and its calls are not inspected.",
		Fix:     "remove 'guard: false', and run 'mcpgate up'",
	})
	ServerUnpinned = define(Rule{
		ID: "server-unpinned", Level: Warning, OWASP: "MCP04",
		Summary: "A server's command runs code that is neither locked nor in the repository.",
		Risk:    "Each machine runs whatever it has under that name.",
		Fix:     "declare it with npm:, pypi: or oci:, or keep its code in the repository",
	})
	MachinePath = define(Rule{
		ID: "machine-path", Level: Warning,
		Summary: "A server is given a path that exists on one machine only.",
		Risk:    "It fails for everyone else, and shows a user's name.",
		Fix:     "start the path with ${workspaceFolder} or ${userHome}, and run 'mcpgate up'",
	})
)
