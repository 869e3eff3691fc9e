package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inServers, aliasCommand) }

func aliasCommand(a *app) *cobra.Command {
	var remove string
	var list, dryRun, asJSON bool
	cmd := &cobra.Command{
		Use:     "alias [ALIAS SERVER]",
		Short:   "Give a server a short name of your own, which every command takes",
		Example: "  mcpgate alias notes io.github.example/notes\n  mcpgate alias --list\n  mcpgate alias --remove notes",
		RunE: func(cmd *cobra.Command, args []string) error {
			aliases, err := home.Aliases()
			removing := cmd.Flags().Changed("remove")
			switch {
			case err != nil:
				return err
			case len(args) == 2 && !list && !removing:
				if err := lock.CheckName(args[1]); err != nil {
					return fmt.Errorf("%q cannot name a server: %w\nhint: give its name in the manifest or the MCP Registry", text.Clip(args[1], 80), err)
				}
				if err := home.CheckAlias(args[0]); err != nil {
					return failure{err}
				}
				return a.setAlias(args[0], cmp.Or(aliases[args[1]], args[1]), dryRun)
			case len(args) > 0:
				return errors.New("an alias needs both names, and no other flag\nhint: run 'mcpgate alias ALIAS SERVER'")
			case removing && aliases[remove] == "":
				return failure{fmt.Errorf("there is no alias %q\nhint: 'mcpgate alias --list' shows them", remove)}
			case removing:
				return a.setAlias(remove, "", dryRun)
			case asJSON:
				return printJSON(a, aliases)
			case len(aliases) == 0:
				a.printf("There are no aliases.")
				return nil
			}
			table := [][]string{{"ALIAS", "SERVER"}}
			for _, alias := range slices.Sorted(maps.Keys(aliases)) {
				table = append(table, []string{alias, aliases[alias]})
			}
			return a.printTable(table)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&list, "list", "l", false, "list the aliases")
	flags.StringVarP(&remove, "remove", "r", "", "remove the `ALIAS`")
	flags.BoolVar(&dryRun, "dry-run", false, "write nothing")
	flags.BoolVar(&asJSON, "json", false, "list as JSON")
	cmd.MarkFlagsMutuallyExclusive("list", "remove")
	return cmd
}

func (a *app) setAlias(alias, server string, dryRun bool) error {
	verb := "would stand"
	if !dryRun {
		if verb = "now stands"; server == "" {
			verb = "stands"
		}
		if err := home.SetAlias(alias, server); err != nil {
			return err
		}
	}
	a.printf("%s %s for %s", alias, verb, cmp.Or(server, "nothing"))
	return nil
}
