package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/enforce"
)

func init() { register(inPolicy, evaluateCommand) }

func evaluateCommand(a *app) *cobra.Command {
	return a.standsIn(&cobra.Command{
		Use:   "evaluate",
		Short: "Decide one tool call, as protect-mcp's command does: exit 0 allows and 2 denies",
		Long: `Decide one tool call, as protect-mcp's command does: exit 0 allows and 2 denies.

It runs nothing and writes no receipt. If --tool is empty, the call is read from an agent
client's event on standard input.`,
		Example: `  mcpgate evaluate --policy protect.cedar --tool Bash --input '{"command":"git status"}'`,
	}, &enforce.StandIn{}, enforce.StandIn.Evaluate)
}

// standsIn gives a command the flags that protect-mcp's evaluate and sign share, and has it call run.
func (a *app) standsIn(cmd *cobra.Command, s *enforce.StandIn, run func(enforce.StandIn) hooks.Reply) *cobra.Command {
	var cedar, failOnMissing string
	flags := cmd.Flags()
	flags.StringVar(&s.Tool, "tool", "", "the tool's `NAME`")
	flags.StringVar(&s.Input, "input", "", "the tool's input, as a `JSON` object")
	flags.StringVar(&s.Policy, "policy", "", "the Cedar policy `FILE`, or builtin:starter (default $PROTECT_MCP_POLICY, then the project's)")
	flags.StringVar(&cedar, "cedar", "", "a `DIR` of .cedar files, in place of --policy")
	flags.StringVar(&s.Context, "context", "", "the operator's context attributes, as a `JSON` object")
	flags.StringVar(&failOnMissing, "fail-on-missing-policy", "true", "with `false`, a policy that does not exist permits everything")
	flags.StringVar((*string)(&s.Format), "format", "", "reply as this `CLIENT` expects: "+strings.Join(s.Format.Choices(), ", "))
	flags.String("action-model", "", "accepted and ignored: policies of both `MODEL`s work")
	flags.Bool("json", false, "accepted and ignored: the result is always JSON")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		fail, err := strconv.ParseBool(failOnMissing)
		if err != nil {
			return fmt.Errorf("--fail-on-missing-policy %q\nhint: give true or false", failOnMissing)
		}
		if s.Format != "" && !slices.Contains(s.Format.Choices(), string(s.Format)) {
			return fmt.Errorf("unknown --format %q\nhint: choose one of %s", s.Format, strings.Join(s.Format.Choices(), ", "))
		}
		if s.AllowMissing = !fail; cedar != "" {
			s.Policy = cedar
		}
		if s.Tool == "" {
			s.Hook, err = a.hook()
		} else {
			s.Hook.Start, err = a.start()
		}
		if err != nil {
			return err
		}
		return a.reply(run(*s))
	}
	return cmd
}
