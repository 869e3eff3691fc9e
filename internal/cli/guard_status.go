package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(underGuard, guardStatusCommand) }

func guardStatusCommand(a *app) *cobra.Command {
	var scope project.GuardScope
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List which servers are guarded, with drift, mutes and any pause",
		Example: "  mcpgate guard status",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			status, err := a.guardStatus(scope)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(a, status)
			}
			return a.printGuardStatus(status)
		},
	}
	scopeFlags(cmd, &scope)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// bareGuard is 'guard' alone: the status if anything is guarded, and otherwise the help.
func (a *app) bareGuard(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return needsSubcommand(cmd, args)
	}
	status, err := a.guardStatus(project.GuardScope{})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(status.Entries, func(e project.GuardEntry) bool { return e.State != project.GuardNone }) {
		return cmd.Help()
	}
	return a.printGuardStatus(status)
}

func (a *app) guardStatus(scope project.GuardScope) (*project.GuardStatus, error) {
	p, err := a.projectOrFolder("")
	if err != nil {
		return nil, err
	}
	return p.GuardStatus(scope)
}

func (a *app) printGuardStatus(status *project.GuardStatus) error {
	rows := [][]string{{"SERVER", "GUARD", "CLIENT", "FILE"}}
	for _, e := range status.Entries {
		state := string(e.State)
		if e.Remote {
			state += " (remote)"
		}
		rows = append(rows, []string{e.Name, state, e.Client, e.Place()})
	}
	if len(status.Entries) == 0 {
		a.printf("no client's config has a server")
	} else if err := a.printTable(rows); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(status.Drift)) {
		a.printf("%s has %s: see 'mcpgate guard accept-drift %s'", name, text.Count(status.Drift[name], "change"), text.ShellWord(name))
	}
	for _, o := range status.Overrides {
		a.printf("%s: %s %s", o.ID, o.Action, untilWhen(o.ExpiresAt))
	}
	if status.PausedUntil != "" {
		a.printf("the guard is paused %s", untilWhen(status.PausedUntil))
	}
	for _, problem := range status.Problems {
		fmt.Fprintln(a.stderr, "warning:", text.InertLines(problem))
	}
	return nil
}
