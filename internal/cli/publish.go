package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/publish"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func init() { register(inServers, publishCommand) }

type publishFlags struct {
	registry             string
	oidc, dryRun, asJSON bool
}

func (f *publishFlags) addRegistry(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.registry, "registry", "", "the registry's `URL` (default: the one that 'mcpgate registry' shows)")
}

func publishCommand(a *app) *cobra.Command {
	var flags publishFlags
	cmd := &cobra.Command{
		Use:   "publish",
		Short: "List your own server in the MCP Registry",
		Long: "Check the listing in " + publish.FileName + ", and send it to the MCP Registry.\n" +
			"It signs in with the personal access token in GITHUB_TOKEN or MCPM_TOKEN, or with --github-oidc.",
		Example: "  mcpgate publish scaffold\n  mcpgate publish check\n  mcpgate publish --github-oidc",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return needsSubcommand(cmd, args)
			}
			return a.publish(cmd, flags)
		},
	}
	flags.addRegistry(cmd)
	cmd.Flags().BoolVar(&flags.oidc, "github-oidc", false, "sign in as the GitHub Actions workflow that runs this")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "check the listing, and send nothing")
	cmd.AddCommand(publishCheckCommand(a), publishScaffoldCommand(a))
	return cmd
}

func publishCheckCommand(a *app) *cobra.Command {
	flags := publishFlags{dryRun: true}
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Validate and scan the listing, with no token and no network",
		Example: "  mcpgate publish check\n  mcpgate publish check --json > server.json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.publish(cmd, flags) },
	}
	flags.addRegistry(cmd)
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the server.json that would be sent")
	return cmd
}

func (a *app) publish(cmd *cobra.Command, flags publishFlags) (err error) {
	defer func() {
		if errors.Is(err, publish.ErrRefused) {
			err = failure{err}
		}
	}()
	// An unset variable in a CI script must not send a private listing to the public registry.
	if cmd.Flags().Changed("registry") && flags.registry == "" {
		return errors.New("--registry is empty\nhint: give an address, or leave the flag out")
	}
	target, err := publish.NewRegistry(flags.registry, a.progressf)
	if err != nil {
		return err
	}
	dir, err := a.start()
	if err != nil {
		return err
	}
	draft, err := publish.Load(workspace.Dir(dir))
	if err != nil {
		return err
	}
	say, review, s := a.printf, draft.Review(), draft.Server
	if flags.asJSON {
		say = a.progressf
	}
	for _, f := range review.Findings {
		say("%s: %s[%s]: %s", f.Location, f.Severity, f.Type, f.Message)
	}
	for _, note := range review.Notes {
		a.progressf("note: %s", note)
	}
	switch err := review.Err(); {
	case err != nil:
		return err
	case flags.asJSON:
		return printJSON(a, s)
	case flags.dryRun:
		a.printf("%s %s (%s %s) is ready to publish to %s", s.Name, s.Version, s.Packages[0].RegistryType, s.Packages[0].Identifier, target.Host())
		return nil
	}
	if err := target.Publish(cmd.Context(), draft, flags.oidc); err != nil {
		return err
	}
	a.printf("published %s %s to %s", s.Name, s.Version, target.Host())
	return nil
}

func publishScaffoldCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:     "scaffold",
		Short:   "Write " + publish.FileName + " from package.json or pyproject.toml, and your answers",
		Example: "  mcpgate publish scaffold",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.start()
			if err != nil {
				return err
			}
			if _, err := os.Lstat(filepath.Join(dir, publish.FileName)); err == nil && !dryRun {
				return failure{fmt.Errorf("%s exists already\nhint: edit it, or see a new one with --dry-run", publish.FileName)}
			}
			var ask func(question string) string
			if a.interactive() && !yes {
				ask = func(question string) string { return a.ask(question + ":") }
			}
			data, err := publish.Scaffold(cmd.Context(), dir, ask)
			if err != nil {
				return err
			}
			if dryRun {
				_, err = a.stdout.Write(data)
				return err
			}
			if err := safefile.Apply(dir, []safefile.Change{{Path: publish.FileName, Data: data}}); err != nil {
				return err
			}
			a.printf("wrote %s; fill in anything that is empty, and run 'mcpgate publish check'", publish.FileName)
			return nil
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "ask nothing, and leave empty what cannot be found out")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the file, and write nothing")
	return cmd
}
