package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inProject, upCommand) }

func upCommand(a *app) *cobra.Command {
	var opts project.UpOptions
	var file, secrets string
	var strict, yes, asJSON bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Write each client's config from the lock, and install the servers",
		Long: "Write each client's config from the lock, accept what it starts on this machine, and install the\n" +
			"servers. A missing or stale lock is made first. Only mcpgate's own entries change.",
		Example: "  mcpgate up\n  mcpgate up --dry-run     # look first, on a branch that you have not reviewed\n  mcpgate up --no-guard    # configs that work without mcpgate",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if strict && opts.RequireValues && !yes {
				return errors.New("--strict removes entries, and --ci forbids asking\nhint: add --yes")
			}
			if strict {
				opts.Strict = func(undeclared []clients.Difference) bool {
					return opts.DryRun || a.confirmRemoval(yes, undeclared)
				}
			}
			if secrets != "" && secrets != "keychain" && secrets != "plaintext" {
				return errors.New("--secrets is keychain or plaintext")
			} else if secrets == "plaintext" {
				a.progressf("warning: no secret is written to a config; use 'mcpgate secrets set', the environment or .env")
			}
			p, err := a.project(file)
			if err != nil {
				return err
			}
			result, err := p.Up(cmd.Context(), opts)
			if errors.Is(err, project.ErrFrozen) || errors.Is(err, project.ErrProvenance) {
				return failure{err}
			} else if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(a, result)
			} else {
				a.printUp(result, opts)
			}
			if err == nil && !opts.DryRun && !opts.NoGuard && !opts.RequireValues && !asJSON {
				err = a.offerHooks(cmd.Context(), p, yes)
			}
			if err == nil && result.Failed() {
				return exitCode(exitFindings)
			}
			return err
		},
	}
	fileFlag(cmd, &file)
	flags := cmd.Flags()
	flags.StringVarP(&opts.Profile, "profile", "p", "", "take only the servers of this `PROFILE`, and those of none")
	flags.BoolVar(&opts.Frozen, "frozen", false, "fail on a missing or stale lock")
	flags.BoolVar(&opts.NoGuard, "no-guard", false, "write the pinned commands themselves, for machines without mcpgate")
	flags.BoolVar(&strict, "strict", false, "also remove the entries that the manifest does not declare")
	flags.BoolVar(&opts.RequireValues, "ci", false, "never ask, and fail a server that lacks a variable or a program")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "show what would change; write, install and start nothing")
	flags.BoolVar(&opts.Offline, "offline", false, "use no network; leave installs to the first launch")
	flags.BoolVarP(&yes, "yes", "y", false, "answer yes to every question")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&secrets, "secrets", "", "mcpm's `MODE`; secrets always go to the encrypted store")
	flags.BoolVar(&opts.CheckShadowing, "check-shadowing", false, "warn of tool names that two servers share; with --ci, fail")
	flags.Bool("allow-unguarded", false, "mcpm's flag; not needed, since remote servers are guarded too")
	return cmd
}

// offerHooks is for a new clone: git copies no hook, and some clients' hooks are per user.
func (a *app) offerHooks(ctx context.Context, p *project.Project, yes bool) error {
	if p.Global || p.HooksInstalled(ctx) {
		return nil
	}
	if !a.confirm(yes, "This project uses hooks, which this clone lacks. Install them?") {
		a.progressf("hint: 'mcpgate hooks install' adds the hooks that this clone lacks; until then its receipts are not committed")
		return nil
	}
	result, err := p.InstallHooks(ctx, project.HooksOptions{})
	if err == nil {
		a.printHooks(result, false)
	}
	return err
}

func (a *app) confirmRemoval(yes bool, undeclared []clients.Difference) bool {
	var names []string
	for _, d := range undeclared {
		names = append(names, fmt.Sprintf("%q from %s", d.Name, d.File))
	}
	return a.confirm(yes, "Remove "+strings.Join(names, ", ")+"?")
}

func (a *app) printUp(result *project.UpResult, opts project.UpOptions) {
	if opts.DryRun && result.Stale != "" {
		a.printf("would lock first: %s", result.Stale)
	}
	a.printEntries(result.Entries, opts.DryRun)
	for _, warning := range result.Warnings {
		a.warn(warning)
	}
	count := map[project.Readiness]int{}
	for _, s := range result.Servers {
		count[s.State]++
		switch {
		case s.Accepted != "" && opts.DryRun:
			a.printf("would accept %s: %s", s.Name, s.Accepted)
		case s.Accepted != "":
			a.printf("accepted %s: %s", s.Name, s.Accepted)
		}
		if s.State == project.Broken || s.State == project.Blocked {
			fmt.Fprintln(a.stderr, "error:", text.InertLines(s.Problem))
		} else if s.Problem != "" {
			fmt.Fprintln(a.stderr, "warning:", text.InertLines(s.Problem))
		}
	}
	if opts.DryRun {
		a.printf("dry run: %s would change", text.Count(len(result.Changes), "config"))
		return
	}
	if opts.NoGuard {
		a.progressf("These configs work without mcpgate. To remove the rest, delete mcpm.yaml, mcpm-lock.yaml, .mcpm/,")
		a.progressf("protect.cedar, receipts/ and the CI step, and then run 'mcpgate hooks uninstall' in every clone.")
		a.progressf("Your key, secrets, servers' data and agents' inputs stay in ~/.mcpm, and copies of receipts in .git/mcpgate.")
	}
	a.printf("%d installed, %d skipped, %d blocked, %d failed", count[project.Installed], count[project.Skipped], count[project.Blocked], count[project.Broken])
}

func (a *app) printEntries(entries []clients.Difference, dryRun bool) {
	for _, d := range entries {
		done, planned := "updated", "would update"
		switch d.Kind {
		case clients.Missing:
			done, planned = "added", "would add"
		case clients.Stale, clients.Disabled:
			done, planned = "removed", "would remove"
		case clients.Halted:
			done, planned = "disabled", "would disable"
		case clients.Resumed:
			done, planned = "enabled", "would enable"
		case clients.Undeclared:
			a.progressf("warning: %s: %q is not in the manifest; declare it, or remove it with 'mcpgate up --strict --yes'", d.Span, d.Name)
		case clients.Inexpressible:
			a.progressf("error: %s: %q cannot be written without the guard: %s", d.File, d.Name, d.Reason)
		}
		if dryRun {
			done = planned
		}
		if d.Mendable() {
			a.printf("%s: %s %q", d.File, done, d.Name)
		}
	}
}
