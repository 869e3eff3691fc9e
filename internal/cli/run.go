package cli

import (
	"github.com/spf13/cobra"
)

func init() { register(inRuntime, runCommand) }

func runCommand(a *app) *cobra.Command {
	var file, pin string
	cmd := &cobra.Command{
		Use:   "run NAME --pin DIGEST",
		Short: "Start a locked server behind the relay; client configs call this",
		Long: "Start exactly what the lock holds for a server. The pin must match the lock, and must be on the\n" +
			"remote's default branch or have been accepted by your own 'mcpgate up'.",
		Example: "  mcpgate run files --pin sha256:…    # as 'mcpgate up' writes it",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.projectAbove(file)
			if err != nil {
				return err
			}
			config, err := p.Relay(cmd.Context(), args[0], pin)
			if err != nil {
				return err
			}
			return a.relay(cmd.Context(), config)
		},
	}
	cmd.Flags().StringVar(&pin, "pin", "", "the `DIGEST` of what is to be started")
	cmd.Flags().StringVar(&file, "file", "", "use the nearest manifest that has this `NAME`")
	globalFlag(cmd, &file)
	_ = cmd.MarkFlagRequired("pin")
	return cmd
}
