package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/hookserver"
	"github.com/mcpgate/mcpgate/internal/mcpserver"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/policy"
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
	var file string
	var hook hookServerFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Be an MCP server through which an agent manages servers; with --enforce, answer HTTP hooks",
		Long: "Offer search, install, audit, verify and more to an agent, as MCP tools on stdio.\n" +
			"With --enforce, answer agent clients' HTTP hooks on loopback instead, as protect-mcp's command does.",
		Example: "  mcpgate serve\n  mcpgate serve --enforce --port 9377",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if enforcing {
				return a.serveHooks(cmd.Context(), hook)
			}
			// One who meant to enforce must not get a server that enforces nothing.
			stray := ""
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if !slices.Contains([]string{"enforce", "directory", "file", "global"}, f.Name) {
					stray = f.Name
				}
			})
			if stray != "" {
				return fmt.Errorf("--%s needs --enforce\nhint: mcpgate has no mode that only watches; try calls with 'mcpgate policy explain'", stray)
			}
			return a.serveTools(cmd.Context(), file)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&enforcing, "enforce", false, "decide and record the calls that are posted to /hook")
	flags.IntVar(&hook.port, "port", 9377, "listen on this `PORT` of 127.0.0.1")
	flags.StringVar(&hook.Policy, "cedar", "", "the `DIR` of .cedar files (default: the project's policy, then cedar, policies or .)")
	flags.StringVar(&hook.config, "policy", "", "a .cedar `FILE`, or protect-mcp's JSON settings, for their signing.key_path")
	flags.BoolVar(&hook.verbose, "verbose", false, "print each decision and outcome")
	receiptFlags(cmd, &hook.Flags)
	fileFlag(cmd, &file)
	cmd.MarkFlagsMutuallyExclusive("enforce", "file", "global")
	return cmd
}

// serveTools settles on its stack at the start, so that no change of files moves it to another.
func (a *app) serveTools(ctx context.Context, file string) error {
	start, err := a.start()
	if err != nil {
		return err
	}
	p, err := a.stack(file)
	if err != nil {
		return err
	}
	if a.interactive() {
		a.progressf("speaking MCP on stdin and stdout; a client should start this command")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	explain := func(call policy.Call) (policy.Explanation, error) {
		return policyChoice{optional: true}.explain(a, call)
	}
	return (&mcpserver.Server{Project: p, Dir: start, Explain: explain, Version: version()}).Serve(ctx)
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
