package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
)

func init() { register(inProject, diffCommand) }

func diffCommand(a *app) *cobra.Command {
	var g gateFlags
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Compare the manifest, the lock and the clients' configs, or show what a branch changes",
		Long: "Compare the manifest, the lock and the clients' configs.\n" +
			"With --base, show what has changed for agents since that commit: servers, their text, policy and receipts.\n" +
			"Differences exit 0: 'verify' is the gate.",
		Example: "  mcpgate diff\n  mcpgate diff --base origin/main\n  mcpgate diff --base origin/main --format html > change.html",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("base") {
				return a.diffBase(cmd, &g)
			} else if cmd.Flags().Changed("format") {
				return errors.New("--format goes with --base\nhint: name the commit to compare with, or use --json")
			}
			p, err := a.project(g.file)
			if err != nil {
				return err
			}
			rows, err := p.Diff()
			switch {
			case errors.Is(err, project.ErrNoLock):
				return failure{err}
			case err != nil:
				return err
			case g.asJSON:
				return printJSON(a, rows)
			}
			table := [][]string{{"SERVER", "STATUS", "CLIENTS", "DETAIL"}}
			for _, row := range rows {
				table = append(table, []string{row.Name, row.Status, strings.Join(row.Clients, ", "), row.Detail})
			}
			return a.printTable(table)
		},
	}
	fileFlag(cmd, &g.file)
	flags := cmd.Flags()
	flags.BoolVar(&g.asJSON, "json", false, "print JSON")
	flags.StringVar(&g.Base, "base", "", "show the change from the commit `REF` to the work tree")
	flags.StringVar(&g.format, "format", string(report.Text), "with --base, print as `FORMAT`: text, json, markdown or html")
	flags.BoolVar(&g.Offline, "offline", false, "with --base, fetch nothing that a partial clone lacks")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	return cmd
}

func (a *app) diffBase(cmd *cobra.Command, g *gateFlags) error {
	if formats := []report.Format{report.Text, report.JSON, report.Markdown, report.HTML}; !slices.Contains(formats, report.Format(g.format)) {
		return fmt.Errorf("unknown format %q\nhint: choose from %v", g.format, formats)
	}
	p, format, err := g.parse(a, cmd)
	if err != nil {
		return err
	}
	change, err := p.Change(cmd.Context(), g.VerifyOptions)
	if err != nil {
		return err
	}
	return a.printReport(&report.Report{Command: report.Diff, Version: version(), Projects: []*report.Project{change}}, format)
}
