package finding

// The rules on the sandbox.
var (
	DangerousGrant = define(Rule{
		ID: "dangerous-grant", Level: Error, OWASP: "MCP02",
		Summary: "A server's permissions or container options reach credentials, or files that run outside its sandbox.",
		Risk:    "A grant covers all beneath it, so the server can take those secrets, or plant code that git, a shell or an agent will run.",
		Fix:     "grant the narrowest folder that the server needs, or point it at ${dataDir}",
	})
	ConfineIneffective = define(Rule{
		ID: "confine-ineffective", Level: Warning, OWASP: "MCP02",
		Summary: "A sandbox setting has no effect.",
		Risk:    "A reviewer takes the server to be confined as the manifest reads, and it is not.",
		Fix:     "remove the setting, or what overrides it",
	})
	ConfineEvaded = define(Rule{
		ID: "confine-evaded", Level: Error, OWASP: "MCP02",
		Summary: "A server that must be confined is started without mcpgate.",
		Risk:    "Only 'mcpgate run' applies the sandbox, so the server runs with all of the user's rights.",
		Fix:     "remove its 'guard: false' or 'unmanaged' line, and run 'mcpgate up'",
	})
)
