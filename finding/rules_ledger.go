package finding

const repair = "run 'mcpgate receipts repair' and commit the result"

// The rules on the ledger of receipts, and on the keys that sign it.
var (
	SegmentChanged = define(Rule{
		ID: "segment-changed", Level: Error, Unwaivable: true, OWASP: "MCP08",
		Summary: "A segment of the ledger is not as it was sealed.",
		Risk:    "A receipt was edited, removed, moved or added, so the ledger no longer shows what agents did. A formatter does this too.",
		Fix:     repair + "; keep formatters out of receipts/",
	})
	SegmentRemoved = define(Rule{
		ID: "segment-removed", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP08",
		Summary: "The change removes a segment of the ledger.",
		Risk:    "The record of some calls is gone. Reverting a commit does this too.",
		Fix:     repair + ", or have a reviewer approve the change",
	})
	LedgerGap = define(Rule{
		ID: "ledger-gap", Level: Error, NeedsApproval: true, OWASP: "MCP08",
		Summary: "A seal names a segment that is missing.",
		Risk:    "The record of some calls is gone. A cherry-pick or a dropped commit does this too. A gap that the base has too does not fail.",
		Fix:     repair + "; if the segment is lost for good, 'mcpgate receipts prune' records that",
	})
	LedgerPruned = define(Rule{
		ID: "ledger-pruned", Level: Warning, Unwaivable: true, NeedsApproval: true, OWASP: "MCP08",
		Summary: "The change swaps segments for a checkpoint.",
		Risk:    "Their receipts are now only in git's history. Pruning another signer's segments is an error until it is approved.",
		Fix:     "check that the segments are old enough to go",
	})
	ReceiptsLost = define(Rule{
		ID: "receipts-lost", Level: Warning, OWASP: "MCP08",
		Summary: "Receipts were lost or altered before they were sealed.",
		Risk:    "A segment's first receipt links to one that is not there. The signer's spool was edited, or spoilt by a crash.",
		Fix:     "ask the signer what happened; spoilt lines are kept under mcpgate/ in their git directory",
	})
	LedgerStray = define(Rule{
		ID: "ledger-stray", Level: Warning, OWASP: "MCP08",
		Summary: "A file in the ledger's folder is not a segment.",
		Risk:    "It can pass for part of the ledger, and nothing checks it. A .jsonl file in a signer's folder is an error.",
		Fix:     "move it out of receipts/; 'mcpgate receipts verify FILE' checks receipts from other tools",
	})
	SignerUnknown = define(Rule{
		ID: "signer-unknown", Level: Error, Unwaivable: true, OWASP: "MCP08",
		Summary: "A segment is signed by a key that the project does not trust.",
		Risk:    "Anyone can make a key and sign with it. Only the keys in .mcpm/signers/ have been through review.",
		Fix:     "have the signer run 'mcpgate receipts repair' and commit, or remove the segment",
	})
	SignerReplaced = define(Rule{
		ID: "signer-replaced", Level: Error, Unwaivable: true, OWASP: "MCP08",
		Summary: "A signer's file does not hold that signer's key.",
		Risk:    "Whoever swaps a key can sign in its owner's name.",
		Fix:     "restore the file from git's history",
	})
	SignerRevoked = define(Rule{
		ID: "signer-revoked", Level: Error, Unwaivable: true, OWASP: "MCP08",
		Summary: "A revoked key has signed something new.",
		Risk:    "The key may be in other hands. Receipts of it that a trusted key has sealed are a warning.",
		Fix:     "remove the segment or, if it is genuine, add it to \"keep\" in the signer's file and have that approved",
	})
	SignerUnrevoked = define(Rule{
		ID: "signer-unrevoked", Level: Error, Unwaivable: true, NeedsApproval: true, OWASP: "MCP08",
		Summary: "The change takes back some of a key's revocation.",
		Risk:    "Whoever holds a stolen key could make it trusted again.",
		Fix:     approve,
	})
	SignerAdded = define(Rule{
		ID: "signer-added", Level: Warning, OWASP: "MCP08",
		Summary: "The change adds a signer.",
		Risk:    "The ledger will accept whatever this key signs. Each developer's first commit with receipts adds one.",
		Fix:     "check that the key is the author's: 'mcpgate keys list' shows it on their machine",
	})
	PolicyUncommitted = define(Rule{
		ID: "policy-uncommitted", Level: Warning, OWASP: "MCP08",
		Summary: "Calls were judged by a policy that was never committed.",
		Risk:    "Someone may have loosened the policy, let the agent work, and put it back. Editing the policy in steps does this too.",
		Fix:     "ask the signer what the policy was; 'mcpgate receipts log --json' shows which calls it judged",
	})
	PrivateKeyTracked = define(Rule{
		ID: "private-key-tracked", Level: Error, OWASP: "MCP01",
		Summary: "A private signing key is in git.",
		Risk:    "Whoever can read the repository can sign receipts with it.",
		Fix:     "run 'git rm --cached' on the file; if it was ever pushed, run 'mcpgate keys revoke' on the key",
	})
)
