package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inProject, verifyCommand) }

func verifyCommand(a *app) *cobra.Command {
	var g gateFlags
	var live bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that the lock, client configs, policy and ledger are what they claim to be",
		Long: "Check that the lock, client configs, policy and ledger are what they claim to be.\n" +
			"Without --live it runs nothing from the repository, so it is safe on a stranger's branch.\n\n" +
			"Exit codes: 0 passed, 1 errors found, 2 unreadable input, 3 could not check.",
		Example: "  mcpgate verify\n  mcpgate verify --offline --staged\n  mcpgate verify --base origin/main --format sarif",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, format, err := g.parse(a, cmd)
			if err != nil {
				return err
			}
			if live {
				g.Suite = gate.Verify | gate.Live
			}
			return a.verify(cmd.Context(), p, g.VerifyOptions, format)
		},
	}
	g.add(cmd)
	cmd.Flags().BoolVar(&live, "live", false, "also start each server, confined, and compare its surface with the lock's")
	cmd.MarkFlagsMutuallyExclusive("live", "offline")
	cmd.MarkFlagsMutuallyExclusive("live", "staged")
	return cmd
}

// gateFlags are the flags that verify and audit share.
type gateFlags struct {
	project.VerifyOptions
	file, format    string
	asJSON, asSARIF bool
}

func (g *gateFlags) add(cmd *cobra.Command) {
	fileFlag(cmd, &g.file)
	flags := cmd.Flags()
	flags.BoolVar(&g.Offline, "offline", false, "leave out the checks that ask a registry")
	flags.BoolVar(&g.Staged, "staged", false, "check the index, not the work tree")
	flags.StringVar(&g.Base, "base", "", "judge the project as a change to the commit `REF`")
	flags.BoolVar(&g.Approved, "approved", false, "accept what the change loosens: a reviewer has approved it")
	flags.StringVar(&g.format, "format", string(report.Text), "print as `FORMAT`: text, json, sarif, github, gitlab, markdown or html")
	flags.BoolVar(&g.asJSON, "json", false, "short for --format json")
	flags.BoolVar(&g.asSARIF, "sarif", false, "short for --format sarif")
	cmd.MarkFlagsMutuallyExclusive("format", "json", "sarif")
}

func (g *gateFlags) parse(a *app, cmd *cobra.Command) (*project.Project, report.Format, error) {
	format := report.Format(g.format)
	switch {
	case g.asJSON:
		format = report.JSON
	case g.asSARIF:
		format = report.SARIF
	case !slices.Contains(report.Formats(), format):
		return nil, "", fmt.Errorf("unknown format %q\nhint: choose from %v", format, report.Formats())
	}
	// An unset variable in a CI script must not switch the comparison off.
	if cmd.Flags().Changed("base") && g.Base == "" {
		return nil, "", errors.New("--base is empty\nhint: name a commit, or leave the flag out")
	}
	g.Inventory = format == report.HTML
	p, err := a.gatedProject(g.file)
	return p, format, err
}

// gatedProject is [app.project], but takes the start folder if that has a lock, as mcpm does, or
// if there is no project: the index or the base may still have one there.
func (a *app) gatedProject(file string) (*project.Project, error) {
	p, err := a.project(file)
	_, noLock := os.Lstat(a.path(lock.PathFor(lock.ManifestName)))
	if file == "" && noLock == nil || errors.Is(err, workspace.ErrNoProject) {
		return a.project(lock.ManifestName)
	}
	return p, err
}

// verify runs the gate and prints its report.
func (a *app) verify(ctx context.Context, p *project.Project, opts project.VerifyOptions, format report.Format) error {
	return a.printReport(&report.Report{Command: "verify", Version: version(), Projects: []*report.Project{p.Verify(ctx, opts)}}, format)
}

// printReport prints a report, and returns its exit code.
func (a *app) printReport(r *report.Report, format report.Format) error {
	r.Colour = a.colour()
	r.WriteFaults(a.stderr)
	if err := r.Write(a.stdout, format); err != nil {
		return err
	}
	if code := r.ExitCode(); code != 0 {
		return exitCode(code)
	}
	return nil
}
