package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inServers, syncCommand) }

// exitDrift is mcpm's code.
const exitDrift = 2

func syncCommand(a *app) *cobra.Command {
	var file string
	var check, asJSON bool
	cmd := &cobra.Command{
		Use:     "sync",
		Short:   "Show where the clients' configs differ from each other",
		Long:    "Show where the clients' configs differ from each other. It writes nothing: 'import' and 'up' make them agree.",
		Example: "  mcpgate sync\n  mcpgate sync --check --global",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.stack(file)
			if err != nil {
				return err
			}
			drift, err := p.Sync()
			if err != nil {
				return err
			}
			for _, fault := range drift.Faults {
				a.warn(fault.Error())
			}
			if asJSON {
				err = printJSON(a, drift)
			} else {
				err = a.printSync(drift)
			}
			if err == nil && check && drift.Drifted+len(drift.Unreadable) > 0 {
				return exitCode(exitDrift)
			}
			return err
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&check, "check", false, "exit 2 on drift, a malformed entry or an unreadable config")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) printSync(drift *project.SyncReport) error {
	table := [][]string{{"SERVER", "PRESENT", "ABSENT", "MALFORMED", "DIFFERS IN"}}
	for _, s := range drift.Servers {
		if !s.InSync() {
			row := []string{s.Name}
			for _, list := range [][]string{s.Present, s.Absent, s.Malformed, s.Fields} {
				row = append(row, strings.Join(list, ", "))
			}
			table = append(table, row)
		}
	}
	if drift.Drifted > 0 {
		if err := a.printTable(table); err != nil {
			return err
		}
		a.progressf("hint: 'mcpgate up' restores what the manifest declares, and 'mcpgate import' adopts the rest")
	}
	a.printf("%d in sync and %d drifted, in %s.", drift.InSync, drift.Drifted, text.Count(len(drift.Clients), "client"))
	return nil
}
