package finding

// The rules on the hooks through which agent clients ask mcpgate.
var (
	HookChanged = define(Rule{
		ID: "hook-changed", Level: Error, OWASP: "MCP08",
		Summary: "An agent's hook entry is missing, edited or switched off.",
		Risk:    "A client that does not run the hook makes its calls without a decision or a receipt, and nothing else would show it.",
		Fix:     "run 'mcpgate hooks install', and commit the change",
	})
	HookRemoved = define(Rule{
		ID: "hook-removed", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP08",
		Summary: "The change uninstalls a client's hooks.",
		Risk:    "From this change on, that client's calls get no decision and no receipt.",
		Fix:     approve,
	})
)
