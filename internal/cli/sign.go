package cli

import (
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/enforce"
)

func init() { register(inPolicy, signCommand) }

func signCommand(a *app) *cobra.Command {
	var s enforce.StandIn
	cmd := &cobra.Command{
		Use:   "sign",
		Short: "Sign a receipt for one tool call, as protect-mcp's command does",
		Long: `Sign a receipt for one tool call, as protect-mcp's command does.

The receipt holds what the policy decides of the call. It is appended to receipts.jsonl in the
--receipts folder, unless that is the project's ledger, which gets it with the next commit.
If --tool is empty, the call is read from an agent client's event on standard input.`,
		Example: `  mcpgate sign --tool Read --input '{"file_path":"README.md"}' --receipts audit`,
	}
	cmd.Flags().StringVar(&s.Output, "output", "", "the tool's output, as any `TEXT`")
	cmd.Flags().StringVar(&s.Receipts, "dir", "", "the same as --receipts `DIR`")
	receiptFlags(cmd, &s.Flags)
	return a.standsIn(cmd, &s, enforce.StandIn.Sign)
}

func receiptFlags(cmd *cobra.Command, flags *enforce.Flags) {
	cmd.Flags().StringVar(&flags.Receipts, "receipts", "", "the `DIR` to write receipts to (default $PROTECT_MCP_RECEIPTS, then receipts)")
	cmd.Flags().StringVar(&flags.Key, "key", "", "the key `FILE` (default $PROTECT_MCP_KEY, then protect-mcp.key, then your own key)")
}
