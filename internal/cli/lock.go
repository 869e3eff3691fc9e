package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inProject, lockCommand) }

func lockCommand(a *app) *cobra.Command {
	var opts project.LockOptions
	var file string
	var update, asJSON bool
	cmd := &cobra.Command{
		Use:   "lock [--update [NAME…]]",
		Short: "Fix each server's version, its dependencies and all that it tells the model",
		Long: "Resolve the manifest's servers, lock their dependency trees, and start each to capture its surface.\n" +
			"What is locked already stays as it is. If one server fails, nothing is written.",
		Example: "  mcpgate lock\n  mcpgate lock --update files\n  mcpgate lock --update --dry-run",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) > 0 && !update {
				return fmt.Errorf("names go with --update\nhint: run 'mcpgate lock', or 'mcpgate lock --update %s'", text.ShellWord(names[0]))
			}
			if update && opts.Offline {
				return errors.New("--update asks the registries\nhint: leave out --offline")
			}
			opts.Update, opts.UpdateAll = names, update && len(names) == 0
			p, err := a.project(file)
			if err != nil {
				return err
			}
			for i, name := range names {
				opts.Update[i] = p.ServerName(name)
			}
			result, err := p.Lock(cmd.Context(), opts)
			if err != nil {
				return err
			}
			if asJSON {
				err = printLockJSON(a, result, opts.DryRun)
			} else {
				a.printLock(result, opts.DryRun)
			}
			if failures := result.Err(); failures != nil {
				return fmt.Errorf("nothing was written, because not every server could be locked\n%w", failures)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "move the named servers, or all, to the newest versions that the manifest allows")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "resolve and start the servers, but write nothing in the project")
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "open no socket; fail for a server that needs its registry")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	fileFlag(cmd, &file)
	return cmd
}

// warn indents the further lines of a warning, so that foreign text cannot pass for a message of ours.
func (a *app) warn(warning string) {
	for line := range strings.SplitSeq("warning: "+strings.ReplaceAll(warning, "\n", "\n  "), "\n") {
		a.progressf("%s", line)
	}
}

func (a *app) printLock(result *project.LockResult, dryRun bool) {
	for _, o := range result.Servers {
		for _, warning := range o.Warnings {
			a.warn(o.Name + ": " + warning)
		}
	}
	if result.Err() != nil {
		return
	}
	for _, o := range result.Servers {
		if o.Previous != "" && o.Version != "" {
			o.Previous += " -> "
		}
		a.printf("%s", strings.TrimSpace(fmt.Sprintf("%-8s %s %s%s", o.Action, o.Name, o.Previous, o.Version)))
	}
	switch files := text.Count(len(result.Changes), "file"); {
	case len(result.Changes) == 0:
		a.printf("The lock is up to date.")
	case dryRun:
		a.printf("Would change %s:", files)
		for _, c := range result.Changes {
			a.printf("  %s", c.Path)
		}
	default:
		a.printf("Changed %s. Review the diff, then run 'mcpgate up'.", files)
	}
}

func printLockJSON(a *app, result *project.LockResult, dryRun bool) error {
	report := struct {
		SchemaVersion int               `json:"schemaVersion"`
		OK            bool              `json:"ok"`
		DryRun        bool              `json:"dryRun"`
		Servers       []project.Outcome `json:"servers"`
		Files         []string          `json:"files"`
	}{SchemaVersion: 1, OK: result.Err() == nil, DryRun: dryRun, Servers: result.Servers}
	for _, c := range result.Changes {
		if report.OK {
			report.Files = append(report.Files, c.Path)
		}
	}
	return printJSON(a, report)
}
