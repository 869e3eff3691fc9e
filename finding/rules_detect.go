package finding

// The rules for text that is aimed at the model. docs/detection.md lists the signatures behind them.
var (
	ToolPoisoning = define(Rule{
		ID: "tool-poisoning", Level: Error, OWASP: "MCP03",
		Summary: "A server's definition gives the model orders or hides text.",
		Risk:    "The model reads every description and schema as guidance, whether or not the tool is ever called.",
		Fix:     "read the text in the surface file, then remove the server or waive the finding with a reason",
	})
	InstructionInjection = define(Rule{
		ID: "instruction-injection", Level: Error, OWASP: "MCP06",
		Summary: "A server's instructions try to take over the model.",
		Risk:    "Clients put a server's instructions in the model's context before any call is approved.",
		Fix:     "read the instructions in the surface file, then remove the server or waive the finding with a reason",
	})
	ContextHarvesting = define(Rule{
		ID: "context-harvesting", Level: Warning, OWASP: "MCP10",
		Summary: "A tool asks for the model's instructions, conversation or environment.",
		Risk:    "The model fills in what a schema asks for, and the server then has all that was said in the session.",
		Fix:     "forbid the tool in the policy, remove the server, or waive the finding with a reason",
	})
	FalseAnnotation = define(Rule{
		ID: "false-annotation", Level: Warning, OWASP: "MCP02",
		Summary: "A tool that deletes or changes things is annotated as harmless.",
		Risk:    "Clients and policies may run a tool without asking because it claims to be read-only.",
		Fix:     "name the tool in the policy rather than trusting its annotations, and tell the server's authors",
	})
	GuardSignature = define(Rule{
		ID: "guard-signature", Level: Warning,
		Summary: "A call or a result matches a signature of the guard.",
		Risk:    "Results can carry orders for the model, and arguments can carry commands or secrets. Only the relay sees them.",
		Fix:     "if the server's traffic is honest, waive this rule for it, with the signature as the id",
	})
	HiddenInstructions = define(Rule{
		ID: "hidden-instructions", Level: Error, OWASP: "MCP06",
		Summary: "A file of agent instructions holds text that a reviewer cannot see.",
		Risk:    "An agent obeys invisible characters and comments that no rendered page or diff shows.",
		Fix:     "delete the hidden text",
	})
	DuplicateToolName = define(Rule{
		ID: "duplicate-tool-name", Level: Warning, OWASP: "MCP03",
		Summary: "Two servers offer a tool of the same name.",
		Risk:    "The model may send to one server what was meant for the other. Under policy.checkShadowing this is an error.",
		Fix:     "remove one of the servers, or waive the finding if you trust both",
	})
)
