package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(underReceipts, receiptsSealCommand)
	register(underReceipts, receiptsRepairCommand)
	register(underReceipts, receiptsPruneCommand)
}

func receiptsSealCommand(a *app) *cobra.Command {
	return a.ledgerCommand(&cobra.Command{
		Use:     "seal",
		Short:   "Seal the waiting receipts into receipts/ and stage them, as the git hook does",
		Example: "  mcpgate receipts seal",
	}, "no receipts are waiting", ledger.Seal)
}

func receiptsRepairCommand(a *app) *cobra.Command {
	return a.ledgerCommand(&cobra.Command{
		Use:     "repair",
		Short:   "Restore and stage segments that are missing or changed, from history or the local copy",
		Example: "  mcpgate receipts repair",
	}, "the ledger is whole", ledger.Repair)
}

func receiptsPruneCommand(a *app) *cobra.Command {
	var (
		before   = momentFlag{time.Now().AddDate(-1, 0, 0), "365d"}
		everyone bool
	)
	cmd := a.ledgerCommand(&cobra.Command{
		Use:     "prune",
		Short:   "Swap your old segments for a signed checkpoint; git's history keeps them",
		Example: "  mcpgate receipts prune --before 90d\n  mcpgate receipts prune --before 2027-01-01 --all-signers",
	}, "no committed segment is that old", func(ctx context.Context, root string, dryRun bool) (*ledger.Report, error) {
		return ledger.Prune(ctx, root, before.Time, everyone, dryRun)
	})
	cmd.Flags().Var(&before, "before", "prune segments from before `WHEN`"+momentHelp)
	cmd.Flags().BoolVar(&everyone, "all-signers", false, "prune other signers' segments too, which a reviewer must approve")
	return cmd
}

// ledgerCommand completes a command that changes the staged ledger.
func (a *app) ledgerCommand(cmd *cobra.Command, idle string, change func(ctx context.Context, root string, dryRun bool) (*ledger.Report, error)) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be staged, and change nothing")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		root, err := a.root()
		if err != nil {
			return err
		}
		r, err := change(cmd.Context(), root, *dryRun)
		if err != nil {
			return err
		}
		lines := describeLedgerChange(r, *dryRun)
		for _, s := range r.Lost {
			lines = append(lines, "no valid copy of "+s.Path()+" is on this machine")
		}
		if r.Postponed != "" {
			return errors.New("the ledger cannot be changed now: " + r.Postponed + "\nhint: nothing is lost; try again afterwards")
		}
		if len(lines) == 0 {
			lines = []string{idle}
		}
		for _, line := range lines {
			a.printf("%s", line)
		}
		if len(r.Lost) > 0 && cmd.Name() == "repair" {
			a.progressf("hint: fetch the branch that has it, or have its signer run this; 'mcpgate receipts prune' records a loss")
			return exitCode(exitFindings)
		}
		return nil
	}
	return cmd
}

func describeLedgerChange(r *ledger.Report, dryRun bool) (lines []string) {
	say := func(did, would, format string, args ...any) {
		if dryRun {
			did = "would " + would
		}
		lines = append(lines, did+" "+fmt.Sprintf(format, args...))
	}
	for _, s := range r.Restored {
		say("restored", "restore", "%s", s.Path())
	}
	if len(r.Sealed) == 1 {
		say("sealed", "seal", "%s into %s", text.Count(r.Receipts, "receipt"), r.Sealed[0].Path())
	} else if len(r.Sealed) > 1 {
		say("sealed", "seal", "%s into %d segments", text.Count(r.Receipts, "receipt"), len(r.Sealed))
	}
	if r.Damaged > 0 {
		say("set aside", "set aside", "%s of the spool that did not verify, in %s", text.Count(r.Damaged, "line"), r.SetAside)
	}
	if len(r.Pruned) > 0 {
		say("swapped", "swap", "%s for a checkpoint", text.Count(len(r.Pruned), "segment"))
	}
	return lines
}
