package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/relay"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(underGuard, guardRunCommand) }

func guardRunCommand(a *app) *cobra.Command {
	var (
		wrap       = launch.Wrap{Secret: project.MCPMSecret}
		box        launch.WrapSandbox
		name, hash string
	)
	cmd := &cobra.Command{
		Use:   "run [--server-name NAME] -- COMMAND [ARG…]",
		Short: "Start any server behind the relay, pinned at first use",
		Long: "Start any server behind the relay. What it tells the model at first use is pinned, for this user\n" +
			"and this command. Inside a project, its policy decides each call and its ledger records it.\n" +
			"The exit code is the server's, or 1 if it could not be started.",
		Example: "  mcpgate guard run --server-name notes -- npx -y @acme/notes-mcp",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			wrap.Command, name = args, cmp.Or(name, filepath.Base(args[0]))
			if hash != "" && hash != wrap.Hash() {
				a.progressf("[mcpgate] WARN %s orig-hash-mismatch: its entry has been edited since it was wrapped", name)
			}
			config, err := a.wrapped(name, wrap, box)
			if err == nil {
				err = a.relay(cmd.Context(), config)
			}
			if err != nil && !errors.As(err, new(exitCode)) {
				fmt.Fprintln(a.stderr, "error:", text.InertLines(err.Error()))
				return exitCode(1)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&name, "server-name", "", "the server's `NAME` in policies, pins and events (default: the program's)")
	flags.BoolVar(&wrap.Inner, "inner", false, "as in mcpm: pass on only the base variables and the declared ones")
	flags.StringSliceVar(&wrap.Declared, "declared-env", nil, "with --inner, the `NAMES` of the declared variables")
	flags.StringVar(&hash, "orig-hash", "", "mcpm's `DIGEST` of the entry that it wrapped")
	confineFlags(cmd, &box)
	return cmd
}

// wrapped returns the relay's configuration for a command, in the project around the start folder if there is one.
func (a *app) wrapped(name string, wrap launch.Wrap, box launch.WrapSandbox) (config relay.Config, err error) {
	if wrap.Dir, err = a.start(); err != nil {
		return config, err
	}
	ready, err := wrap.Prepare()
	if err == nil {
		err = box.Confine(name, ready, a.progressf)
	}
	if err != nil {
		return config, err
	}
	config = relay.Config{Name: name, Target: ready.Target, Placeholders: ready.Placeholders}
	if config.Root, err = workspace.Find(wrap.Dir); errors.Is(err, workspace.ErrNoProject) {
		return config, nil
	} else if err != nil {
		return config, err
	}
	// A manifest that cannot be read has no waivers. It also denies each call, and says why there.
	if manifest, err := lock.LoadManifest(workspace.Dir(config.Root), lock.ManifestName); err == nil {
		config.Waivers = manifest.Waivers
	}
	return config, nil
}

// relay relays on the standard streams, and ends with the server's exit code.
func (a *app) relay(ctx context.Context, config relay.Config) error {
	config.Stdin, config.Stdout, config.Stderr = a.stdin, a.stdout, a.stderr
	code, err := relay.Run(ctx, config)
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
