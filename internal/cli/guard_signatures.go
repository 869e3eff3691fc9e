package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/detect"
)

func init() { register(underGuard, guardSignaturesCommand) }

func guardSignaturesCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list-signatures",
		Short:   "List what the guard looks for",
		Example: "  mcpgate guard list-signatures --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return printJSON(a, detect.Signatures())
			}
			rows := [][]string{{"ID", "ACTION", "OWASP", "DETECTS"}}
			for _, s := range detect.Signatures() {
				rows = append(rows, []string{s.ID, string(s.Action(s.Target)), cmp.Or(s.OWASP.ID, "-"), s.Description})
			}
			return a.printTable(rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
