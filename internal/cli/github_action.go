package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/action"
)

func init() { register(inProject, githubActionCommand) }

func githubActionCommand(a *app) *cobra.Command {
	var (
		opts    action.Options
		exclude string
	)
	cmd := &cobra.Command{
		Use:     "github-action",
		Short:   "Verify every project against the base of a workflow's event, as action.yml does",
		Example: "  mcpgate github-action --approval-label mcpgate-approved",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if opts.Dir, err = a.start(); err != nil {
				return err
			}
			// The Action passes both flags always, so cobra cannot tell.
			if opts.Live && opts.Offline {
				return errors.New("live starts and dials servers\nhint: leave out offline")
			}
			opts.Exclude, opts.Version = strings.Split(exclude, "\n"), version()
			code, err := action.Run(cmd.Context(), opts, a.stdout)
			if err == nil && code != 0 {
				return exitCode(code)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&exclude, "exclude", "", "leave out the projects under these `FOLDERS`, one a line")
	cmd.Flags().StringVar(&opts.Label, "approval-label", "", "the `LABEL` that approves a pull request")
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "leave out the checks that ask a registry")
	cmd.Flags().BoolVar(&opts.Live, "live", false, "also start each server, confined, and compare its surface with the lock's")
	return cmd
}
