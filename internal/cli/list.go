package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inServers, listCommand) }

func listCommand(a *app) *cobra.Command {
	var file, client string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the servers of every client, in the project and for you, with secrets masked",
		Example: "  mcpgate list\n  mcpgate list --client cursor --json",
		Args:    cobra.NoArgs,
		// mcpm's name for the inventory of every scope.
		SuggestFor: []string{"scope"},
		RunE: func(*cobra.Command, []string) error {
			p, err := a.projectOrFolder(file)
			if err != nil {
				return err
			}
			list, err := p.List(client)
			if err != nil {
				return err
			}
			for _, line := range list.Skipped {
				a.warn("skipped " + line)
			}
			switch {
			case asJSON:
				return printJSON(a, list.Servers)
			case len(list.Servers) == 0:
				a.printf("No client has a server.")
				return nil
			}
			// Clients that agree share a row.
			var rows [][4]string
			ids := map[[4]string][]string{}
			for _, s := range list.Servers {
				row := [4]string{s.Name, string(s.Scope), string(s.Guard), text.Clip(s.Starts, 200)}
				if s.Disabled {
					row[2] = "disabled"
				}
				if ids[row] = append(ids[row], s.Client); len(ids[row]) == 1 {
					rows = append(rows, row)
				}
			}
			slices.SortStableFunc(rows, func(a, b [4]string) int { return strings.Compare(a[0], b[0]) })
			table := [][]string{{"SERVER", "SCOPE", "STATE", "CLIENTS", "STARTS"}}
			for _, row := range rows {
				table = append(table, []string{row[0], row[1], row[2], strings.Join(ids[row], ", "), row[3]})
			}
			return a.printTable(table)
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().StringVarP(&client, "client", "c", "", "only the client of this `ID`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
