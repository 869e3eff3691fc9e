package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

func init() {
	register(underGuard, guardCleanupCommand)
	register(underGuard, guardResetIntegrityCommand)
}

var errUnconfirmed = failure{errors.New("nothing was changed\nhint: to go ahead, add --yes")}

func guardCleanupCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:     "cleanup",
		Short:   "Remove the pins of servers that no client has",
		Example: "  mcpgate guard cleanup          # only lists them\n  mcpgate guard cleanup --yes",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.projectOrFolder("")
			if err != nil {
				return err
			}
			unused, err := p.UnusedPins()
			if err != nil {
				return failure{err}
			}
			for _, pins := range unused {
				if !yes || dryRun {
					a.printf("would remove the pins of %s (from %s)", pins.Server, pins.From)
				} else if err := pins.Remove(); err != nil {
					return failure{err}
				} else {
					a.printf("removed the pins of %s (from %s)", pins.Server, pins.From)
				}
			}
			if len(unused) == 0 {
				a.printf("no unused pins")
			} else if !yes {
				a.progressf("To remove them, add --yes.")
			}
			return nil
		},
	}
	confirmFlags(cmd, &yes, &dryRun)
	return cmd
}

func guardResetIntegrityCommand(a *app) *cobra.Command {
	var policy, yes, dryRun bool
	cmd := &cobra.Command{
		Use:     "reset-integrity",
		Short:   "Approve your own edit of mcpm's pins.json, or of guard-policy.yaml",
		Example: "  mcpgate guard reset-integrity --policy --yes",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, changes, err := guard.Reseal(policy)
			switch {
			case err != nil:
				return err
			case !dryRun && !a.confirm(yes, "Approve "+path+" as it stands?"):
				return errUnconfirmed
			case changes == nil:
				a.printf("there is no %s", path)
			case dryRun:
				a.printf("would write the checksum of %s", path)
			default:
				if err := safefile.Apply("", changes); err != nil {
					return err
				}
				a.printf("wrote the checksum of %s", path)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&policy, "policy", false, "approve guard-policy.yaml, not pins.json")
	confirmFlags(cmd, &yes, &dryRun)
	return cmd
}

func confirmFlags(cmd *cobra.Command, yes, dryRun *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "show what would change, and write nothing")
}
