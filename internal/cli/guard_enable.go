package cli

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func init() {
	register(underGuard, guardEnableCommand)
	register(underGuard, guardDisableCommand)
}

func guardEnableCommand(a *app) *cobra.Command {
	var tier string
	cmd := a.rewrapCommand(func(p *project.Project, scope project.GuardScope, dryRun bool) ([]project.Rewrap, error) {
		return p.EnableGuard(scope, tier == "standard", dryRun)
	})
	tierFlag(cmd, &tier)
	cmd.Use, cmd.Short = "enable", "Put the relay around the local servers in your clients' configs"
	cmd.Long = "Put 'mcpgate guard run' around each local server in this project's configs and in your own.\n" +
		"Each is pinned at first use. The servers of a manifest are guarded by 'mcpgate up' instead."
	cmd.Example = "  mcpgate guard enable --dry-run\n  mcpgate guard enable --client claude-desktop"
	cmd.Flags().Bool("allow-unguarded", false, "mcpm's flag; not needed, since remote entries are left as they are")
	return cmd
}

func guardDisableCommand(a *app) *cobra.Command {
	cmd := a.rewrapCommand((*project.Project).DisableGuard)
	cmd.Use, cmd.Short = "disable", "Undo 'guard enable'"
	cmd.Example = "  mcpgate guard disable\n  mcpgate guard disable --server notes"
	return cmd
}

func (a *app) rewrapCommand(rewrap func(*project.Project, project.GuardScope, bool) ([]project.Rewrap, error)) *cobra.Command {
	var scope project.GuardScope
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.projectOrFolder("")
			if err != nil {
				return err
			}
			results, err := rewrap(p, scope, dryRun)
			switch {
			case errors.Is(err, project.ErrNoEntry):
				return failure{err}
			case err != nil:
				return err
			case asJSON:
				err = printJSON(a, results)
			default:
				a.printRewraps(results, dryRun)
			}
			if err == nil && slices.ContainsFunc(results, func(r project.Rewrap) bool { return r.Refused }) {
				return exitCode(1)
			}
			return err
		},
	}
	scopeFlags(cmd, &scope)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and write nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func scopeFlags(cmd *cobra.Command, scope *project.GuardScope) {
	flags := cmd.Flags()
	flags.StringVar(&scope.Client, "client", "", "only the configs of the client with this `ID`")
	flags.StringVar(&scope.Server, "server", "", "only the entries of this `NAME`")
	flags.BoolVar(&scope.OnlyUser, "global", false, "only your user-level configs")
	flags.BoolVar(&scope.OnlyProject, "project", false, "only this project's configs")
	cmd.MarkFlagsMutuallyExclusive("global", "project")
}

// projectOrFolder is [app.project] for the commands that also work without one, in the start folder.
func (a *app) projectOrFolder(file string) (*project.Project, error) {
	p, err := a.project(file)
	if errors.Is(err, workspace.ErrNoProject) {
		p.Root, err = a.start()
	}
	return p, err
}

func (a *app) printRewraps(results []project.Rewrap, dryRun bool) {
	changed, backup, shared, verb := 0, "", false, "is"
	if dryRun {
		verb = "would be"
	}
	for _, r := range results {
		if r.Backup != "" && r.Backup != backup && !dryRun {
			backup = r.Backup
			a.printf("%s: backed up as %s", r.File, filepath.Base(backup))
		}
		if r.Done != "" {
			changed++
			shared = shared || !filepath.IsAbs(r.File) && r.State != project.GuardFirstUse
			a.printf("%s: %q %s %s", r.Place(), r.Name, verb, r.Done)
		} else if r.Left != "" {
			a.progressf("warning: %s: %q is left as it is; %s", r.Place(), r.Name, r.Left)
		}
	}
	switch {
	case changed == 0:
		a.printf("nothing to change")
	case dryRun:
		a.printf("dry run: %s would change", text.Count(changed, "server"))
	default:
		a.printf("%s changed; restart your clients", text.Count(changed, "server"))
	}
	if shared {
		a.progressf("If you commit the project's configs, everyone who uses them needs mcpgate on PATH.")
	}
}
