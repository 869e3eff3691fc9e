package finding

// The rules on what is known of a server and its dependencies, and on the trust policy.
var (
	KnownVulnerability = define(Rule{
		ID: "known-vulnerability", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A package in a server's tree has a known vulnerability.",
		Risk:    "A server acts on what a model sends, which anyone who can put text before the model can steer. Up to policy.maxSeverity this does not fail.",
		Fix:     "run 'mcpgate audit --fix'",
	})
	Malware = define(Rule{
		ID: "malware", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "A package in a server's tree is known to be malicious.",
		Risk:    "It runs with all that the server is given, on the machine of everyone who starts it.",
		Fix:     "remove the server, or move it to a version without the package, and revoke every secret that it could reach",
	})
	Typosquat = define(Rule{
		ID: "typosquat", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A server's name is a slip away from that of a well-known one.",
		Risk:    "Such names are registered to catch those who mistype, or who skim a review.",
		Fix:     "correct the name, or waive the finding if this is the server that you mean",
	})
	ServerNotAllowed = define(Rule{
		ID: "server-not-allowed", Level: Error, OWASP: "MCP09",
		Summary: "The policy's allow, deny or allowUrlServers rules a server out.",
		Risk:    "The project has decided not to use this server, package or host.",
		Fix:     "remove the server, or change the policy",
	})
	InstallScript = define(Rule{
		ID: "install-script", Level: Error, OWASP: "MCP05",
		Summary: "A package in a server's tree has an install script, and policy.blockInstallScripts is set.",
		Risk:    "Wherever scripts are allowed, one runs as the user before the server is ever started.",
		Fix:     "choose another server, or waive the finding with the package as the id",
	})
	ReleaseAge = define(Rule{
		ID: "release-age", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A release is younger than policy.minReleaseAgeHours allows.",
		Risk:    "Most poisoned releases are found and removed within hours.",
		Fix:     "wait, have 'mcpgate lock --update' take an older release, or waive the finding",
	})
	TrustScoreLow = define(Rule{
		ID: "trust-score-low", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A server's trust score is below policy.minTrustScore.",
		Risk:    "Too much speaks against the server, or too little of it could be checked.",
		Fix:     "run 'mcpgate why' on the server to see each point",
	})
	TrustScoreDropped = define(Rule{
		ID: "trust-score-dropped", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A server's trust score has fallen, and policy.blockOnScoreDrop is set.",
		Risk:    "A server that was good when it was chosen has changed for the worse.",
		Fix:     "stay with the locked version, or review the change and waive the finding",
	})
	ServerRisky = define(Rule{
		ID: "server-risky", Level: Error, Inheritable: true, OWASP: "MCP04",
		Summary: "A server has under half of the possible trust score.",
		Risk:    "Several things speak against it at once.",
		Fix:     "run 'mcpgate why' on the server to see each point",
	})
	TrustFinding = define(Rule{
		ID: "trust-finding", Level: Warning, OWASP: "MCP04",
		Summary: "Something that no other rule reports counts against a server, or the external scanner failed.",
		Risk:    "The server is deprecated, shows a secret or asks for a dangerous variable, or the external scanner objects to it.",
		Fix:     "run 'mcpgate why' on the server to see each point",
	})
	LiveDrift = define(Rule{
		ID: "live-drift", Level: Error, OWASP: "MCP03",
		Summary: "A running server's surface is not the one that was locked.",
		Risk:    "What it tells the model has changed with no review. The relay holds the change back, but an unguarded client does not.",
		Fix:     "run 'mcpgate lock --update' on the server, and review the change",
	})
)
