package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(underHooks, preCommitCommand) }

func preCommitCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "pre-commit",
		Short: "What the git hook runs: seal receipts, then verify the index offline",
		Long: "What the git hook runs. For each project in the repository it seals the waiting receipts and\n" +
			"stages them, then runs 'verify --offline --staged' with HEAD as the base for the ledger.",
		Example: "  mcpgate hooks pre-commit",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.preCommit(cmd.Context(), dryRun)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be staged, and change nothing")
	return cmd
}

func (a *app) preCommit(ctx context.Context, dryRun bool) error {
	start, err := a.start()
	if err != nil {
		return err
	}
	repo, err := git.Find(start)
	if err != nil {
		return err
	}
	roots, err := workspace.StagedRoots(ctx, repo)
	if err != nil {
		return err
	}
	r := &report.Report{Command: "verify", Version: version()}
	for _, root := range roots {
		label := "mcpgate"
		if root != repo.WorkTree {
			label += " in " + filepath.ToSlash(root[len(repo.WorkTree)+1:])
		}
		sealed, err := ledger.Seal(ctx, root, dryRun)
		if err != nil {
			return err
		}
		for _, line := range describeLedgerChange(sealed, dryRun) {
			a.progressf("%s: %s", label, line)
		}
		if sealed.Postponed != "" && ledger.Waiting(root) {
			a.progressf("%s: receipts wait for a later commit, since %s", label, sealed.Postponed)
		}
		p := &project.Project{Root: root, Manifest: lock.ManifestName, Progress: a.progressf}
		r.Projects = append(r.Projects, p.Verify(ctx, project.VerifyOptions{Offline: true, Staged: true, LedgerBase: "HEAD"}))
	}
	// A commit that is in order should look like any other.
	if r.ExitCode() == 0 && !slices.ContainsFunc(r.Projects, func(p *report.Project) bool { return len(p.Findings) > 0 }) {
		return nil
	}
	return a.printReport(r, report.Text)
}
