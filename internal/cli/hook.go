package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/enforce"
)

func init() { register(inPolicy, hookCommand) }

func hookCommand(a *app) *cobra.Command {
	var entry string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Decide and record the tool call that an agent client writes to standard input",
		Long: `Decide and record the tool call that an agent client writes to standard input.

Clients run this before and after each call, through the entries of 'mcpgate hooks install'.
It prints nothing for a call that the policy permits, and outside a project. It exits 2, with
the reason, for a call that is denied or cannot be decided or recorded.`,
		Example: `  echo '{"tool_name":"Bash","tool_input":{"command":"git status"}}' | mcpgate hook`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			hook, err := a.hook()
			if err != nil {
				return err
			}
			hook.Entry = entry
			return a.reply(hook.Run())
		},
	}
	cmd.Flags().StringVar(&entry, "entry", "", "the `NAME` of this hook entry, so that a call which two entries see gets one receipt")
	return cmd
}

// hook returns a hook that reads its event from standard input.
func (a *app) hook() (hook enforce.Hook, err error) {
	if a.interactive() {
		return hook, errors.New("an agent client's event is expected on standard input\nhint: to try a call by hand, run 'mcpgate policy explain'")
	}
	hook = enforce.Hook{Stdin: a.stdin, Deadline: enforce.Deadline}
	if a.dir != "" {
		hook.Start, err = a.start()
	}
	return hook, err
}

// reply prints a hook's reply, and returns its exit code.
func (a *app) reply(reply hooks.Reply) error {
	if reply == (hooks.Reply{}) {
		return nil
	}
	fmt.Fprint(a.stderr, reply.Stderr)
	fmt.Fprint(a.stdout, reply.Stdout)
	return exitCode(reply.Code)
}
