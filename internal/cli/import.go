package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(inServers, importCommand)
	register(inServers, exportCommand)
}

func importCommand(a *app) *cobra.Command {
	opts := project.InitOptions{Import: true, Force: true, NoHooks: true}
	var f editFlags
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Adopt the entries that the manifest lacks, and take over from mcpm",
		Long: "Put the clients' other entries into the manifest, lock them, and guard them. It shows the plan first.\n" +
			"With --global it also takes over what mcpm installed, and its secrets. mcpm's own files stay as they are.",
		Example: "  mcpgate import --dry-run\n  mcpgate import --global --move-secrets",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.stack(f.file)
			if err != nil {
				return err
			}
			plan, err := a.planInit(p, opts, f)
			if err != nil || f.asJSON && f.DryRun {
				return err
			}
			for _, name := range plan.Gone {
				a.progressf("note: mcpm recorded %s, which no client has now; 'mcpgate install %s' brings it back", name, text.ShellWord(name))
			}
			if len(plan.Adopted) == 0 {
				a.printf("Every entry is in the manifest already.")
			} else if done, err := a.carryOut(cmd.Context(), p, plan, f); !done || err != nil {
				return err
			}
			if plan.Manifest.Doc == nil && len(plan.Adopted) == 0 || !p.Global {
				return nil // a project's manifest must not claim the user's secrets by name
			}
			_, err = a.takeMCPMSecrets(p, f.DryRun)
			return err
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&opts.Client, "client", "c", "", "only the entries of the client of this `ID`")
	flags.BoolVar(&opts.MoveSecrets, "move-secrets", false, "move literal secrets out of the configs, into your own encrypted store")
	flags.BoolVar(&opts.Offline, "offline", false, "open no socket; a server that needs a registry stays unmanaged")
	return cmd
}

func exportCommand(a *app) *cobra.Command {
	var file, output string
	var force, dryRun bool
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print a manifest of all that the clients start, without its secrets",
		Example: "  mcpgate export --global\n  mcpgate export --global --output mcpm.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.stack(file)
			if err != nil {
				return err
			}
			data, err := p.Export()
			if err != nil {
				return err
			}
			if output == "" || dryRun {
				// YAML escapes control characters, but a comment or a reordering mark could still reach the terminal.
				_, err = fmt.Fprint(a.stdout, text.InertLines(string(text.LF(data))))
				return err
			}
			if old, err := safefile.Read(a.path(output)); err == nil && !force && !bytes.Equal(old, data) {
				return errors.New(output + " exists, and says something else\nhint: add --force to replace it")
			}
			if err = safefile.Write(a.path(output), data, safefile.Shared); err == nil {
				a.printf("wrote %s", output)
			}
			return err
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write it to `FILE`")
	cmd.Flags().BoolVar(&force, "force", false, "replace a FILE that exists")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print it, and write no FILE")
	return cmd
}
