package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
)

func init() { register(inProject, diffCommand) }

func diffCommand(a *app) *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "diff",
		Short:   "Compare the manifest, the lock and the clients' configs",
		Long:    "Compare the manifest, the lock and the clients' configs. Differences exit 0: 'verify' is the gate.",
		Example: "  mcpgate diff",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.project(file)
			if err != nil {
				return err
			}
			rows, err := p.Diff()
			switch {
			case errors.Is(err, project.ErrNoLock):
				return failure{err}
			case err != nil:
				return err
			case asJSON:
				return printJSON(a, rows)
			}
			table := [][]string{{"SERVER", "STATUS", "CLIENTS", "DETAIL"}}
			for _, row := range rows {
				table = append(table, []string{row.Name, row.Status, strings.Join(row.Clients, ", "), row.Detail})
			}
			return a.printTable(table)
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
