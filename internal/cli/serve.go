package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/hookserver"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inPolicy, serveCommand) }

// hookServerFlags are those of 'serve --enforce'.
type hookServerFlags struct {
	enforce.Flags
	port    int
	config  string
	verbose bool
}

func serveCommand(a *app) *cobra.Command {
	var enforcing bool
	var hook hookServerFlags
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "With --enforce, answer agent clients' HTTP hooks on loopback, as protect-mcp's command does",
		Example: "  mcpgate serve --enforce --port 9377",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !enforcing {
				return errors.New("serve needs --enforce\nhint: mcpgate has no mode that only watches; try calls with 'mcpgate policy explain'")
			}
			return a.serveHooks(cmd.Context(), hook)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&enforcing, "enforce", false, "decide and record the calls that are posted to /hook")
	flags.IntVar(&hook.port, "port", 9377, "listen on this `PORT` of 127.0.0.1")
	flags.StringVar(&hook.Policy, "cedar", "", "the `DIR` of .cedar files (default: the project's policy, then cedar, policies or .)")
	flags.StringVar(&hook.config, "policy", "", "a .cedar `FILE`, or protect-mcp's JSON settings, for their signing.key_path")
	flags.BoolVar(&hook.verbose, "verbose", false, "print each decision and outcome")
	receiptFlags(cmd, &hook.Flags)
	return cmd
}

func (a *app) serveHooks(ctx context.Context, flags hookServerFlags) error {
	start, err := a.start()
	if err != nil {
		return err
	}
	if filepath.Ext(flags.config) == ".cedar" {
		flags.Policy, flags.config = cmp.Or(flags.Policy, flags.config), ""
	} else if flags.config != "" {
		flags.config = a.path(flags.config)
	}
	e, err := hookserver.Open(start, flags.Flags, flags.config)
	if err != nil {
		return err
	}
	defer e.Close()
	server, err := hookserver.New(e, version(), func(tool, result string) {
		if flags.verbose {
			a.progressf("%s %s", result, tool)
		}
	})
	if err != nil {
		fmt.Fprintln(a.stderr, "error:", text.InertLines(err.Error()))
		return exitCode(exitFindings) // as protect-mcp's self-test does
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := hookserver.Listen(ctx, flags.port)
	if err != nil {
		return err
	}
	a.progressf("answering hooks at http://%s/hook", l.Addr())
	return server.Serve(ctx, l)
}
