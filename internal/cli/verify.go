package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inProject, verifyCommand) }

func verifyCommand(a *app) *cobra.Command {
	var (
		opts            project.VerifyOptions
		file, format    string
		asJSON, asSARIF bool
	)
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that the lock, client configs, policy and ledger are what they claim to be",
		Long: "Check that the lock, client configs, policy and ledger are what they claim to be.\n" +
			"It runs nothing from the repository, so it is safe on a stranger's branch.\n\n" +
			"Exit codes: 0 passed, 1 errors found, 2 unreadable input, 3 could not check.",
		Example: "  mcpgate verify\n  mcpgate verify --offline --staged\n  mcpgate verify --base origin/main --format sarif",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case asJSON:
				format = string(report.JSON)
			case asSARIF:
				format = string(report.SARIF)
			case !slices.Contains(report.Formats(), report.Format(format)):
				return fmt.Errorf("unknown format %q\nhint: choose from %v", format, report.Formats())
			}
			// An unset variable in a CI script must not switch the comparison off.
			if cmd.Flags().Changed("base") && opts.Base == "" {
				return errors.New("--base is empty\nhint: name a commit, or leave the flag out")
			}
			p, err := a.gatedProject(file)
			if err != nil {
				return err
			}
			return a.verify(cmd.Context(), p, opts, report.Format(format))
		},
	}
	fileFlag(cmd, &file)
	flags := cmd.Flags()
	flags.BoolVar(&opts.Offline, "offline", false, "leave out the checks that ask a registry")
	flags.BoolVar(&opts.Staged, "staged", false, "check the index, not the work tree")
	flags.StringVar(&opts.Base, "base", "", "judge the project as a change to the commit `REF`")
	flags.BoolVar(&opts.Approved, "approved", false, "accept what the change loosens: a reviewer has approved it")
	flags.StringVar(&format, "format", string(report.Text), "print as `FORMAT`: text, json, sarif, github, gitlab or markdown")
	flags.BoolVar(&asJSON, "json", false, "short for --format json")
	flags.BoolVar(&asSARIF, "sarif", false, "short for --format sarif")
	cmd.MarkFlagsMutuallyExclusive("format", "json", "sarif")
	return cmd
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
	// The run is short and keeps little, so at the default pace collecting takes a fifth of its time.
	debug.SetGCPercent(400)
	return a.printReport(&report.Report{Command: "verify", Version: version(), Projects: []*report.Project{p.Verify(ctx, opts)}}, format)
}

// printReport prints a report, and returns its exit code.
func (a *app) printReport(r *report.Report, format report.Format) error {
	r.WriteFaults(a.stderr)
	if err := r.Write(a.stdout, format); err != nil {
		return err
	}
	if code := r.ExitCode(); code != 0 {
		return exitCode(code)
	}
	return nil
}
