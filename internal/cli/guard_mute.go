package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(underGuard, guardMuteCommand)
	register(underGuard, guardUnmuteCommand)
	register(underGuard, guardPauseCommand)
}

func guardMuteCommand(a *app) *cobra.Command {
	var duration string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "mute SIGNATURE",
		Short:   "Have your relays ignore a signature",
		Long:    "Have all your relays ignore a signature, those that are running too. Receipts note it.\nTo excuse one server for the whole team, add a waiver to the manifest instead.",
		Example: "  mcpgate guard mute owasp-mcp-2-instruction-injection-in-response --for 30m",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if _, known := detect.Lookup(args[0]); !known {
				var ids []string
				for _, s := range detect.Signatures() {
					ids = append(ids, s.ID)
				}
				return failure{fmt.Errorf("%q is not a signature that can be muted\nhint: did you mean %q? Drift is accepted with 'mcpgate guard accept-drift'", args[0], text.Nearest(args[0], ids))}
			}
			until, err := guard.In(duration)
			if err != nil {
				return failure{err}
			}
			return a.editGuardPolicy(guard.Mute(args[0], until), dryRun, args[0]+" is muted "+untilWhen(until), args[0]+" is muted already")
		},
	}
	cmd.Flags().StringVar(&duration, "for", "7d", "end the mute after this `DURATION`: 30s, 10m, 2h or 7d")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func guardUnmuteCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "unmute SIGNATURE",
		Short:   "End a mute",
		Example: "  mcpgate guard unmute owasp-mcp-2-instruction-injection-in-response",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.editGuardPolicy(guard.Unmute(args[0]), dryRun, args[0]+" is no longer muted", args[0]+" was not muted")
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func guardPauseCommand(a *app) *cobra.Command {
	var duration string
	var off, dryRun bool
	cmd := &cobra.Command{
		Use:     "pause",
		Short:   "Have your relays let all findings and drift through for a while",
		Long:    "Have all your relays let findings and drift through for a while. The Cedar policy still\ndecides each call, and receipts note the pause.",
		Example: "  mcpgate guard pause --for 5m\n  mcpgate guard pause --off",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch until, err := guard.In(duration); {
			case off && cmd.Flags().Changed("for"):
				return failure{errors.New("--for starts a pause, and --off ends one\nhint: give one of them")}
			case off:
				return a.editGuardPolicy(guard.Pause(""), dryRun, "the guard is on again", "the guard was not paused")
			case err != nil:
				return failure{err}
			default:
				return a.editGuardPolicy(guard.Pause(until), dryRun, "the guard is paused "+untilWhen(until), "the guard is paused already")
			}
		},
	}
	cmd.Flags().StringVar(&duration, "for", "10m", "end the pause after this `DURATION`")
	cmd.Flags().BoolVar(&off, "off", false, "end the pause now")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func (a *app) editGuardPolicy(edit guard.Edit, dryRun bool, done, unchanged string) error {
	switch changed, err := guard.EditPolicy(edit, dryRun); {
	case err != nil:
		return err
	case !changed:
		a.printf("%s", unchanged)
	case dryRun:
		a.printf("dry run: %s", done)
	default:
		a.printf("%s", done)
	}
	return nil
}

func untilWhen(until guard.Instant) string {
	if until == "" {
		return "with no end"
	}
	return "until " + string(until)
}
