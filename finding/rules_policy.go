package finding

// The rules about the Cedar policy.
var (
	PolicyInvalid = define(Rule{
		ID: "policy-invalid", Level: Error, Unwaivable: true,
		Summary: "The Cedar policy is missing or does not compile.",
		Risk:    "Every tool call of every agent is denied until it is mended.",
		Fix:     "correct the policy, and check it with 'mcpgate policy lint'",
	})
	PolicyNeverMatches = define(Rule{
		ID: "policy-never-matches", Level: Error, OWASP: "MCP02",
		Summary: "A rule, or a test in it, can never take effect.",
		Risk:    "A forbid that never matches stops nothing, and a permit that never matches leaves its calls denied.",
		Fix:     "correct the rule, or remove it",
	})
	PolicyWouldError = define(Rule{
		ID: "policy-would-error", Level: Error,
		Summary: "A rule would fail to evaluate.",
		Risk:    "A forbid that fails denies the call, whatever it is. A permit that fails permits nothing.",
		Fix:     "test for the attribute with 'has' first, and compare it with a value of its own type",
	})
	PolicyPermitsAll = define(Rule{
		ID: "policy-permits-all", Level: Error, OWASP: "MCP02",
		Summary: "A permit lets through more than it seems to.",
		Risk:    "The policy reads like an allow-list, but holds nothing back.",
		Fix:     "narrow the permit, or remove it",
	})
	PolicyPermitsNothing = define(Rule{
		ID: "policy-permits-nothing", Level: Warning,
		Summary: "The policy has no permit.",
		Risk:    "Cedar denies whatever is not permitted, so every tool call is denied.",
		Fix:     "for a deny-list, add: permit (principal, action, resource);",
	})
	PolicyRepeatedID = define(Rule{
		ID: "policy-repeated-id", Level: Warning,
		Summary: "Two rules have the same @id.",
		Risk:    "A receipt names a rule by its id, so it cannot show which of the two decided.",
		Fix:     "give each rule an id of its own",
	})
	PolicyTestFailed = define(Rule{
		ID: "policy-test-failed", Level: Error,
		Summary: "A call in the policy's tests does not get the decision that they expect.",
		Risk:    "The policy no longer does what the team wrote down.",
		Fix:     "see why with 'mcpgate policy explain', then correct the policy or the test",
	})
)
