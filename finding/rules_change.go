package finding

const approve = "undo the change, or have a reviewer approve it: by the Action's label, or with --approved"

// The rules on waivers, and on changes that would excuse themselves.
var (
	PolicyLoosened = define(Rule{
		ID: "policy-loosened", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP02",
		Summary: "The change loosens the policy.",
		Risk:    "A change that could relax the rules that judge it would pass any check. The base's setting applies until the change is approved.",
		Fix:     approve,
	})
	ServerLoosened = define(Rule{
		ID: "server-loosened", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP02",
		Summary: "The change takes a protection away from a server.",
		Risk:    "A server that is newly unmanaged, unguarded, unconfined, allowed to run install scripts or given more permissions can do what the base prevented.",
		Fix:     approve,
	})
	WaiverAdded = define(Rule{
		ID: "waiver-added", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP02",
		Summary: "The change adds, widens or extends a waiver.",
		Risk:    "A change could bring a fault together with its excuse. The waiver has no effect until the change is approved.",
		Fix:     approve,
	})
	WaiverExpired = define(Rule{
		ID: "waiver-expired", Level: Error, Unwaivable: true, Inheritable: true,
		Summary: "A waiver has expired.",
		Risk:    "The risk was accepted for a time, which is over. The waiver excuses nothing now.",
		Fix:     "remove the waiver, or review it and set a later date",
	})
	WaiverUnused = define(Rule{
		ID: "waiver-unused", Level: Warning, Unwaivable: true,
		Summary: "A waiver matches no finding.",
		Risk:    "It would silently excuse a later fault that nobody has looked at.",
		Fix:     "remove the waiver",
	})
	WaiverInvalid = define(Rule{
		ID: "waiver-invalid", Level: Error, Unwaivable: true,
		Summary: "A waiver names a rule that is unknown or cannot be waived.",
		Risk:    "Its author believes that a finding is excused, and it is not.",
		Fix:     "correct the rule's id, or remove the waiver",
	})
)
