package finding

const relock = "run 'mcpgate lock', and review the change"

// The rules on the lock, and on the files and registries that it speaks of.
var (
	LockMissing = define(Rule{
		ID: "lock-missing", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "The manifest has no lock.",
		Risk:    "Nothing fixes which code runs, or what the model reads.",
		Fix:     "run 'mcpgate lock', and commit the files that it writes",
	})
	LockStale = define(Rule{
		ID: "lock-stale", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "The lock does not satisfy the manifest.",
		Risk:    "Reviewers read the manifest, but what runs is the lock.",
		Fix:     relock,
	})
	LockOutdated = define(Rule{
		ID: "lock-outdated", Level: Warning, OWASP: "MCP04",
		Summary: "The lock is in mcpm's format.",
		Risk:    "It fixes no dependency and no surface, and client configs cannot be held to it.",
		Fix:     "run 'mcpgate lock', which keeps the versions",
	})
	LockDowngraded = define(Rule{
		ID: "lock-downgraded", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP04",
		Summary: "The change takes the lock back to mcpm's format.",
		Risk:    "That switches off the checks of dependencies, surfaces and client configs.",
		Fix:     "run 'mcpgate lock'",
	})
	SurfaceEdited = define(Rule{
		ID: "surface-edited", Level: Error, Unwaivable: true, OWASP: "MCP03",
		Summary: "A surface file is missing, or is not the one that was locked.",
		Risk:    "The model is served this text, so an edit here can give it instructions.",
		Fix:     "restore the file from git, or " + relock,
	})
	SurfaceNotCaptured = define(Rule{
		ID: "surface-not-captured", Level: Warning, OWASP: "MCP03",
		Summary: "The lock has no surface for a server.",
		Risk:    "Nobody has reviewed what it tells the model. Each user pins it at first use.",
		Fix:     "run 'mcpgate lock' where the server can start",
	})
	DepsEdited = define(Rule{
		ID: "deps-edited", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "A dependency lock is missing, or is not the one that was locked.",
		Risk:    "It decides every byte that is installed.",
		Fix:     "restore the file from git, or " + relock,
	})
	DepsMismatch = define(Rule{
		ID: "deps-mismatch", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "A dependency lock installs another package or version than the lock's entry names.",
		Risk:    "The lock shows reviewers one package, while another runs.",
		Fix:     "run 'mcpgate lock --update NAME', and review the change",
	})
	IntegrityMissing = define(Rule{
		ID: "integrity-missing", Level: Error, Unwaivable: true, OWASP: "MCP04",
		Summary: "A package, dependency or image is locked without a hash.",
		Risk:    "Whatever the registry serves under that name would be installed.",
		Fix:     relock,
	})
	OrphanedFile = define(Rule{
		ID: "orphaned-file", Level: Warning,
		Summary: "A file among the surfaces or dependency locks belongs to no locked server.",
		Risk:    "It looks reviewed and locked, but nothing checks it.",
		Fix:     "delete the file",
	})
	RegistryDrift = define(Rule{
		ID: "registry-drift", Level: Error, OWASP: "MCP04",
		Summary: "A registry publishes something else for a locked version.",
		Risk:    "A published version should never change. Either the registry or the lock has been tampered with.",
		Fix:     "find out why; to accept what is published, run 'mcpgate lock --update NAME'",
	})
	VersionDeleted = define(Rule{
		ID: "version-deleted", Level: Error, OWASP: "MCP04",
		Summary: "A locked version is gone from its registry.",
		Risk:    "It cannot be installed any more, and malware is a common reason for removal.",
		Fix:     "find out why, then move on with 'mcpgate lock --update NAME'",
	})
)
