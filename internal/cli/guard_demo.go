package cli

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/demo"
)

func init() { register(underGuard, guardDemoCommand) }

func guardDemoCommand(a *app) *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Watch the relay block a poisoned result from a built-in server",
		Example: "  mcpgate guard demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if serve {
				return demo.Serve(a.stdin, a.stdout)
			}
			answer, err := demo.Play(cmd.Context(), "guard", "demo", "--serve")
			if err != nil {
				return err
			}
			a.printf("The client calls a tool:")
			a.printf("  %s", demo.Call)
			a.printf("The server answers with this text:")
			a.printf("  %s", demo.Note)
			a.printf("Through the relay, the client gets:")
			return printJSON(a, jsontext.Value(answer))
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "be the demo's server")
	_ = cmd.Flags().MarkHidden("serve")
	return cmd
}
