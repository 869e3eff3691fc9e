package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
)

func init() { register(inProject, auditCommand) }

func auditCommand(a *app) *cobra.Command {
	var (
		g               gateFlags
		fixing          project.FixOptions
		fix, yes, whole bool
	)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the servers for malware, vulnerabilities and poisoned text, and hold them to the trust policy",
		Long: "Check the servers for malware, vulnerabilities and poisoned text, and hold them to the trust policy.\n" +
			"Without --fix it runs nothing from the repository, so it is safe on a stranger's branch.\n\n" +
			"Exit codes: 0 passed, 1 errors found, 2 wrong call or unreadable input, 3 could not check.",
		Example: "  mcpgate audit\n  mcpgate audit --base origin/main --format sarif\n  mcpgate audit --fix",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, format, err := g.parse(a, cmd)
			switch ceiling := trust.Ceiling(os.Getenv(trust.ScannerVariable) != ""); {
			case err != nil:
				return err
			case !fix && (cmd.Flags().Changed("min-trust") || fixing.DryRun):
				return errors.New("--min-trust and --dry-run go with --fix\nhint: to fail on a low score, set policy.minTrustScore")
			case fixing.MinTrust < 0 || fixing.MinTrust > ceiling:
				return fmt.Errorf("--min-trust %d is out of reach\nhint: it is in points, from 0 to %d", fixing.MinTrust, ceiling)
			case fix && format != report.Text && format != report.JSON:
				return errors.New("--fix prints text or JSON\nhint: fix first, and then audit in that format")
			case fix && format == report.JSON && !yes && !fixing.DryRun:
				return errors.New("--fix --json cannot ask before it removes a server\nhint: add --yes")
			case whole:
				format = report.AuditJSON
			}
			r := &report.Report{Command: "audit", Version: version()}
			if fix {
				if r.Fix, err = a.fix(cmd.Context(), p, fixing, yes); err != nil {
					return err
				}
			}
			g.Suite = gate.Audit
			if r.Projects = []*report.Project{p.Verify(cmd.Context(), g.VerifyOptions)}; format == report.JSON {
				r.WriteUnlisted(a.stderr)
			}
			return a.printReport(r, format)
		},
	}
	g.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&fix, "fix", false, "move to the lowest fixed versions, and offer to remove the servers below --min-trust")
	flags.IntVar(&fixing.MinTrust, "min-trust", 50, "with --fix, the fewest `POINTS` that a server may have")
	flags.BoolVar(&fixing.DryRun, "dry-run", false, "with --fix, write nothing in the project")
	flags.BoolVarP(&yes, "yes", "y", false, "remove without asking")
	flags.BoolVar(&whole, "report-json", false, "print the whole audit as one JSON object")
	for _, other := range []string{"format", "json", "sarif", "fix", "min-trust", "yes"} {
		cmd.MarkFlagsMutuallyExclusive("report-json", other)
	}
	for _, other := range []string{"offline", "staged"} {
		cmd.MarkFlagsMutuallyExclusive("fix", other)
	}
	return cmd
}

// fix mends what it can, and tells of it on stderr, ahead of the audit's report.
func (a *app) fix(ctx context.Context, p *project.Project, opts project.FixOptions, yes bool) (*report.Fix, error) {
	opts.Remove = func(names []string) bool {
		return opts.DryRun || a.confirm(yes, fmt.Sprintf("Remove %s, with under %d points?", strings.Join(names, ", "), opts.MinTrust))
	}
	result, err := p.Fix(ctx, opts)
	if err != nil {
		return nil, err
	}
	updated, removed := "updated", "removed"
	if opts.DryRun {
		updated, removed = "would update", "would remove"
	}
	for _, name := range result.Updated {
		a.progressf("%s %s", updated, name)
	}
	for _, name := range result.Removed {
		a.progressf("%s %s", removed, name)
	}
	for _, line := range result.Left {
		a.progressf("warning: %s", line)
	}
	if len(result.Changes) == 0 {
		a.progressf("Nothing was changed.")
	} else if !opts.DryRun {
		a.progressf("Changed %s. Review the diff, then run 'mcpgate up'.", text.Count(len(result.Changes), "file"))
	}
	return &result.Fix, nil
}
