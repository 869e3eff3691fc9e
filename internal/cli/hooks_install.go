package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(underHooks, hooksInstallCommand)
	register(underHooks, hooksUninstallCommand)
}

func hooksInstallCommand(a *app) *cobra.Command {
	var opts project.HooksOptions
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Have agent clients ask mcpgate before each tool call, and git seal the receipts",
		Long: `Have agent clients ask mcpgate before each tool call, and git seal the receipts.

Each client gets an entry in the project, which you commit, and one of your own, which denies
when mcpgate is missing and works from a subfolder too. All else in those files stays as it is.`,
		Example: "  mcpgate hooks install\n  mcpgate hooks install --client codex --dry-run",
	}
	cmd.Flags().StringSliceVar(&opts.Clients, "client", nil, "install for the client with this `ID`, not the manifest's clients")
	return a.changesHooks(cmd, &opts, a.project, (*project.Project).InstallHooks)
}

func hooksUninstallCommand(a *app) *cobra.Command {
	// A teammate who has pulled the project's removal still has hooks of their own, which fail closed.
	return a.changesHooks(&cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the agents' hooks and the git hook; the receipts stay",
		Example: "  mcpgate hooks uninstall --dry-run",
	}, &project.HooksOptions{}, a.projectOrFolder, (*project.Project).UninstallHooks)
}

func (a *app) changesHooks(cmd *cobra.Command, opts *project.HooksOptions, find func(string) (*project.Project, error),
	change func(*project.Project, context.Context, project.HooksOptions) (*project.HooksResult, error),
) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "list the files that would change, and write nothing")
	cmd.Flags().BoolP("yes", "y", false, "accepted for scripts; nothing is asked")
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := find("")
		if err != nil {
			return err
		}
		result, err := change(p, cmd.Context(), *opts)
		if err == nil {
			a.printHooks(result, opts.DryRun)
		}
		return err
	}
	return cmd
}

func (a *app) printHooks(result *project.HooksResult, dryRun bool) {
	for _, c := range result.Changes {
		verb, whose := "wrote", ""
		switch {
		case dryRun && c.Data == nil:
			verb = "would remove"
		case dryRun:
			verb = "would write"
		case c.Data == nil:
			verb = "removed"
		}
		if filepath.IsAbs(c.Path) {
			whose = " (yours alone)"
		}
		a.printf("%s %s%s", verb, c.Path, whose)
	}
	switch {
	case result.GitHook != "" && dryRun:
		a.printf("would change git's hook %s", result.GitHook)
	case result.GitHook != "":
		a.printf("changed git's hook %s", result.GitHook)
	case len(result.Changes) == 0:
		a.printf("nothing to change")
	}
	if len(result.Clients) > 0 {
		a.printf("agent hooks: %s", strings.Join(result.Clients, ", "))
	}
	for _, advice := range result.Advice {
		fmt.Fprintln(a.stdout, text.InertLines(advice))
	}
}
