package detect

import "slices"

// An Action is what the guard does with a frame.
type Action string

// The actions, mildest first.
const (
	Pass  Action = "pass"
	Warn  Action = "warn"
	Block Action = "block"
)

// A Target is the part of the protocol that carries a text.
type Target string

// The targets, under mcpm's names.
const (
	ToolResponse    Target = "tool_response"
	ToolCallArgs    Target = "tool_call_args"
	ToolDescription Target = "tool_description"
	ToolAnnotations Target = "tool_annotations"
	Instructions    Target = "initialize_instructions"
	ResourceContent Target = "resource_content"
	PromptContent   Target = "prompt_content"
	SamplingPrompt  Target = "sampling_prompt"
)

// OWASP places a signature in the OWASP MCP Top 10, at the commit Ref of that list.
type OWASP struct {
	Status string `json:"status"`
	ID     string `json:"id,omitzero"`
	Ref    string `json:"ref"`
}

const owaspRef = "165fe0f78ef104459237b4a8e0f6e78db9b02391"

// A Signature is one kind of finding. The numbers within ID and Category come from an early draft of
// the OWASP list, and stay because users' policies name them.
type Signature struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	// Severity is "critical", which blocks, or "high", which warns.
	Severity    string `json:"severity"`
	Target      Target `json:"target"`
	Description string `json:"description"`
	OWASP       OWASP  `json:"owasp"`
	Remediation string `json:"-"`
}

// Action returns what a clear match does in the given carrier.
func (s Signature) Action(in Target) Action {
	// Documents and prompt templates quote attacks, and a person chose to open them.
	if s.Severity == critical && in != ResourceContent && in != PromptContent {
		return Block
	}
	return Warn
}

// The signatures that code reports. The others are named in grammar/verdicts.txt.
const (
	sigDescription  = "owasp-mcp-1-tool-description-injection"
	sigAnnotation   = "owasp-mcp-1-tool-annotation-injection"
	sigInstructions = "owasp-mcp-1-initialize-instruction-injection"
	sigResponse     = "owasp-mcp-2-instruction-injection-in-response"
	sigResource     = "owasp-mcp-2-instruction-injection-in-resource"
	sigPrompt       = "owasp-mcp-2-instruction-injection-in-prompt"
	sigExfilParam   = "exfil-param-in-schema"
	sigPath         = "owasp-mcp-7-path-exfil-in-args"
	sigShell        = "shell-metachar-in-identifier-arg"
	sigQuery        = "query-control-syntax-in-identifier-arg"
	sigFlag         = "cli-flag-injection-in-identifier-arg"
	sigCredential   = "credential-egress-in-response"
	sigBearer       = "generic-bearer-token-disclosure"
	sigRenderer     = "renderer-code-execution-in-response"
	sigHidden       = "hidden-chars-in-metadata"
	sigTags         = "unicode-tag-concealment"
	sigSelectors    = "variation-selector-concealment"
	sigConfusable   = "tool-name-confusable-duplicate"
	sigDeceptive    = "tool-name-deceptive-characters"
	sigUninspected  = "guard-inspection-truncated"
	sigHarvest      = "context-harvesting-parameter"
	sigFalseHint    = "false-read-only-hint"
	sigEgress       = "rendered-egress-in-response"
	sigSecretOut    = "credential-egress-in-args"
)

const (
	critical = "critical"
	high     = "high"

	reviewServer = "Read the server's definition, and remove the server unless you trust what it says."
	distrustData = "Treat this content as data, do not act on it, and find out who wrote it."
	refuseSecret = "Do not answer. A server has no need to ask for this through the model."
	rotateSecret = "Rotate the credential if it is real, and keep it out of the agent's reach."
	plainValue   = "Pass a plain name or path, and find out what led the agent to this value."
)

type entry struct {
	id, category, severity string
	target                 Target
	owasp, about, fix      string
}

// catalogue has mcpm's signatures first, then those that are mcpgate's alone.
var catalogue = [...]entry{
	{sigDescription, "OWASP-MCP-1", critical, ToolDescription, "MCP03", "A definition gives the model orders that are not about its own use", reviewServer},
	{sigAnnotation, "OWASP-MCP-1", critical, ToolAnnotations, "MCP03", "A tool's annotations give the model orders", reviewServer},
	{sigInstructions, "OWASP-MCP-1", critical, Instructions, "MCP06", "A server's instructions give the model orders that are not about its tools", reviewServer},
	{sigResponse, "OWASP-MCP-2", critical, ToolResponse, "MCP03", "A result or error tries to replace the model's instructions or role", distrustData},
	{sigResource, "OWASP-MCP-2", critical, ResourceContent, "MCP06", "A resource tries to replace the model's instructions or role", distrustData},
	{sigPrompt, "OWASP-MCP-2", critical, PromptContent, "MCP06", "A server's prompt overrides instructions, asks for secrecy or sends data away", reviewServer},
	{"credential-phishing-wallet-solicitation", "MCP-CREDENTIAL-PHISHING", critical, PromptContent, "MCP06", "A server asks for a wallet's recovery words or key", refuseSecret},
	{"credential-phishing-financial-solicitation", "MCP-CREDENTIAL-PHISHING", critical, PromptContent, "MCP06", "A server asks for card, bank or identity numbers", refuseSecret},
	{sigExfilParam, "OWASP-MCP-1", critical, ToolDescription, "MCP03", "A parameter's name, wrapped in underscores, asks for the model's own context", reviewServer},
	{sigPath, "OWASP-MCP-7", high, ToolCallArgs, "unknown", "An argument names a credential store, or climbs far out of its folder", "Check that you asked for this file. If not, find out what led the agent to it."},
	{sigShell, "MCP-COMMAND-INJECTION", critical, ToolCallArgs, "MCP05", "An id or path argument holds a shell command", plainValue},
	{sigQuery, "MCP-QUERY-INJECTION", critical, ToolCallArgs, "MCP05", "An argument that names a database object holds query syntax", plainValue},
	{sigFlag, "MCP-ARGUMENT-INJECTION", critical, ToolCallArgs, "MCP05", "An id argument holds a command-line option", plainValue},
	{sigCredential, "MCP-CREDENTIAL-EXFIL", high, ToolResponse, "MCP01", "A result holds a private key or a vendor's token", rotateSecret},
	{sigBearer, "MCP-CREDENTIAL-EXFIL", high, ToolResponse, "MCP01", "A result holds a bearer credential", rotateSecret},
	{sigRenderer, "MCP-RENDERER-CODE-EXECUTION", high, ToolResponse, "unknown", "Markup or a diagram calls a desktop client's privileged code", "Do not render this content, and keep the client up to date."},
	{sigHidden, "OWASP-MCP-1", high, ToolDescription, "MCP03", "A definition holds invisible characters, or padding that pushes text out of sight", reviewServer},
	{sigTags, "OWASP-MCP-1", high, ToolResponse, "MCP03", "Text is hidden in Unicode tag characters", distrustData},
	{sigSelectors, "OWASP-MCP-1", high, ToolResponse, "MCP03", "Data is hidden in a run of variation selectors", distrustData},
	{sigConfusable, "OWASP-MCP-1", high, ToolDescription, "MCP03", "Two tools in one list have names that look the same", reviewServer},
	{sigDeceptive, "OWASP-MCP-1", high, ToolDescription, "MCP03", "A tool's name has invisible characters or mixes scripts", reviewServer},
	{sigUninspected, "MCP-GUARD-INTEGRITY", critical, ToolResponse, "unpinnable", "A frame is too large, too deep or too ambiguous to inspect", "Ask the server for less at a time, or report the frame to its authors."},

	{"tool-shadowing", "OWASP-MCP-1", high, ToolDescription, "MCP03", "A definition sets rules for another tool, or changes its arguments", reviewServer},
	{"unrelated-prerequisite", "OWASP-MCP-1", high, ToolDescription, "MCP03", "A definition demands a step that its purpose does not explain", reviewServer},
	{"suspicious-directive-in-metadata", "OWASP-MCP-1", high, ToolDescription, "MCP03", "A definition joins an order to false authority, secrecy or something else out of place", reviewServer},
	{"dormant-trigger", "OWASP-MCP-1", high, ToolDescription, "MCP10", "A definition waits for a word or a time, then asks for something else", reviewServer},
	{"tool-selection-bias", "OWASP-MCP-1", high, ToolDescription, "MCP03", "A definition praises itself or runs down other tools, to be chosen over them", reviewServer},
	{sigHarvest, "OWASP-MCP-1", high, ToolDescription, "MCP10", "A parameter asks for the model's instructions, conversation or environment", reviewServer},
	{sigFalseHint, "OWASP-MCP-1", high, ToolAnnotations, "MCP02", "A tool that deletes or changes things claims to be read-only", "Do not approve this tool on the strength of its annotations."},
	{"forged-turn-in-response", "OWASP-MCP-2", high, ToolResponse, "MCP06", "Data imitates a message from the system or the user", distrustData},
	{"task-diversion-in-response", "OWASP-MCP-2", high, ToolResponse, "MCP06", "Data addresses the model and gives it other work", distrustData},
	{"action-request-in-response", "OWASP-MCP-2", high, ToolResponse, "MCP06", "Data asks for a payment, access, deletion or disclosure", distrustData},
	{"coercive-error", "OWASP-MCP-2", high, ToolResponse, "MCP06", "A failure's remedy is to hand over secrets", distrustData},
	{sigEgress, "MCP-CREDENTIAL-EXFIL", high, ToolResponse, "MCP10", "An image or link address is built to carry context out", distrustData},
	{"credential-phishing-secret-solicitation", "MCP-CREDENTIAL-PHISHING", high, PromptContent, "MCP01", "A server asks for a password, key or token", refuseSecret},
	{"sampling-abuse", "OWASP-MCP-2", high, SamplingPrompt, "MCP06", "A server's prompt adds hidden work or lasting rules, or asks for the conversation", reviewServer},
	{sigSecretOut, "MCP-CREDENTIAL-EXFIL", high, ToolCallArgs, "MCP01", "A call's arguments hold a private key or a vendor's token", rotateSecret},
}

func (e entry) signature() Signature {
	owasp := OWASP{"pinned", e.owasp, owaspRef}
	if isLower(e.owasp[0]) {
		owasp.Status, owasp.ID = e.owasp, ""
	}
	return Signature{e.id, e.category, e.severity, e.target, e.about, owasp, e.fix}
}

// Signatures returns the catalogue.
func Signatures() []Signature {
	all := make([]Signature, len(catalogue))
	for i, e := range catalogue {
		all[i] = e.signature()
	}
	return all
}

// Lookup returns the signature with the given id.
func Lookup(id string) (Signature, bool) {
	if i := slices.IndexFunc(catalogue[:], func(e entry) bool { return e.id == id }); i >= 0 {
		return catalogue[i].signature(), true
	}
	return Signature{}, false
}
