package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() { register(underReceipts, receiptsAuditCommand) }

func receiptsAuditCommand(a *app) *cobra.Command {
	var (
		check receiptCheck
		dir   string
		last  uint
	)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the project's receipts, sealed or not, and tell tampering from a broken chain",
		Long: "Check the project's receipts, sealed or not, and tell tampering from a broken chain.\n\n" +
			"Exit codes: 0 valid, 1 tampered with, 2 malformed or not checkable.",
		Example: "  mcpgate receipts audit\n  mcpgate receipts audit --last 50 --dir old-receipts",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, done, err := a.auditedReceipts(cmd.Context(), dir)
			defer done()
			if err == nil && last > 0 {
				err = files.Last(int(last))
			}
			if err != nil {
				return err
			}
			check.chain = last == 0
			return check.run(cmd, a, files)
		},
	}
	check.flags(cmd)
	cmd.Flags().StringVar(&dir, "dir", "", "check the receipts in `DIR`, not the project's")
	cmd.Flags().UintVar(&last, "last", 0, "check only the latest `N` receipts")
	return cmd
}

// auditedReceipts selects the receipts in dir or, without one, the project's. They can be read until done is called.
func (a *app) auditedReceipts(ctx context.Context, dir string) (files *ledger.Selection, done func(), err error) {
	if _, err := a.root(); dir == "" && err == nil {
		view, err := ledgerView(ctx, a.root)
		if err != nil {
			return nil, func() {}, err
		}
		files, err = view.Receipts()
		return files, view.Close, err
	}
	files, dir = &ledger.Selection{}, cmp.Or(dir, receipts.Dir)
	if err = files.Add(dir, a.path(dir)); err == nil && len(files.Files) == 0 {
		err = errors.New(dir + " holds no receipts\nhint: name a folder with .json or .jsonl files")
	}
	return files, func() {}, err
}
