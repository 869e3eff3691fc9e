package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/ledger"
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
			files, err := a.auditedReceipts(dir)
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

func (a *app) auditedReceipts(dir string) (*ledger.Selection, error) {
	files := &ledger.Selection{}
	root, err := a.rootIfAny()
	switch {
	case err != nil:
		return nil, err
	case dir == "" && root != "":
		return files, files.AddProject(root)
	case dir == "":
		dir = "receipts"
	}
	if err := files.Add(dir, a.path(dir)); err != nil || len(files.Files) > 0 {
		return files, err
	}
	return nil, errors.New(dir + " holds no receipts\nhint: name a folder with .json or .jsonl files")
}
