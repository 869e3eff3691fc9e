package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inServers, searchCommand) }

func searchCommand(a *app) *cobra.Command {
	var opts project.SearchOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "search WORD…",
		Short: "Find servers in the MCP Registry, by name and description",
		Long: "Find the servers whose name, title or description has every word, the best match first.\n" +
			"It searches a copy of the registry's list, which it keeps up to date. 'mcpgate registry' chooses another registry.",
		Example: "  mcpgate search postgres\n  mcpgate search issue tracker --limit 5 --json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			if opts.Limit < 1 {
				return errors.New("--limit must be 1 or more\nhint: leave it out for 20")
			}
			result, err := project.Search(cmd.Context(), strings.Join(words, " "), opts)
			if err != nil {
				return err
			}
			if result.Note != "" {
				a.progressf("note: %s", result.Note)
			}
			if result.Nearest != "" {
				a.progressf("hint: did you mean %q?", result.Nearest)
			}
			switch {
			case asJSON:
				return printJSON(a, result.Hits)
			case result.Total == 0:
				a.printf("No server matches.")
				return nil
			case result.Total > len(result.Hits):
				a.progressf("%d of %d matches; --limit shows more", len(result.Hits), result.Total)
			}
			table := [][]string{{"NAME", "VERSION", "STATUS", "TRANSPORT", "DESCRIPTION"}}
			for _, s := range result.Hits {
				table = append(table, []string{s.Name, s.Version, s.Status, cmp.Or(s.Transport, "none"), text.Clip(s.Description, 100)})
			}
			return a.printTable(table)
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&opts.Limit, "limit", "l", 20, "show at most `N` servers")
	flags.BoolVar(&opts.Refresh, "refresh", false, "read the registry's whole list anew")
	flags.BoolVar(&opts.Offline, "offline", false, "open no socket, and search the copy as it is")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("refresh", "offline")
	return cmd
}

// completeListed offers the aliases, and the names in the copy of the registry's list.
func completeListed(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	aliases, _ := home.Aliases() // the command itself reports a broken file
	return offer(slices.AppendSeq(listedNames(typed), maps.Keys(aliases)), typed)
}
