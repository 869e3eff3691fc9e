package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(inServers, updateCommand)
	register(inServers, outdatedCommand)
}

func updateCommand(a *app) *cobra.Command {
	var f editFlags
	var opts project.UpdateOptions
	cmd := &cobra.Command{
		Use:   "update [NAME…]",
		Short: "Move servers to their newest versions, after showing what changes for agents",
		Long: "Lock the named servers, or all, at the newest versions that the manifest allows. Before anything is written,\n" +
			"show how their text, dependencies and builder change. A server that fails stays as it was.",
		Example: "  mcpgate update --dry-run\n  mcpgate update notes --latest",
		RunE: func(cmd *cobra.Command, names []string) error {
			p, err := a.stack(f.file)
			if err != nil {
				return err
			}
			if opts.EditOptions = f.options(a, "Update?"); len(names) > 0 {
				opts.Names = names
			}
			e, err := p.UpdateServers(cmd.Context(), opts)
			if err != nil {
				return absent(err)
			}
			failed, done := (&project.LockResult{Servers: e.Locked}).Err(), "Updated "+text.Count(len(e.Names), "server")+"."+restart(e)
			if len(e.Files) == 0 {
				done = either(failed == nil, "Nothing to update.", "Nothing was updated.")
				a.printEdit(e, false)
			}
			f.unasked = f.unasked && !f.asJSON // mcpm's JSON says that nothing was updated
			if err = f.conclude(a, e, done); f.asJSON {
				err = cmp.Or(printJSON(a, updates(e)), err)
			}
			return cmp.Or(unfinished("not every server could be updated", failed), err)
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&opts.Latest, "latest", false, "also raise the versions in the manifest")
	return cmd
}

// unfinished is the verdict on the servers that failed, if any did.
func unfinished(what string, failed error) error {
	if failed == nil {
		return nil
	}
	err := fmt.Errorf("%s\n%w", what, failed)
	if errors.Is(err, finding.ErrNotChecked) {
		return err
	}
	return failure{err}
}

type update struct {
	Name    string              `json:"name"`
	Old     string              `json:"oldVersion"`
	New     string              `json:"newVersion"`
	Updated bool                `json:"updated"`
	Trust   *project.TrustScore `json:"trustScore,omitzero"`
	Error   string              `json:"error,omitzero"`
}

func updates(e *project.Edit) (all []update) {
	for _, o := range e.Locked {
		entry := e.Stack.Entry(o.Name)
		switch {
		case o.Action == project.Failed && entry != nil:
			locked := cmp.Or(entry.Version, entry.PackageVersion)
			all = append(all, update{Name: o.Name, Old: locked, New: locked, Error: o.Reason})
		case o.Action != project.Kept:
			all = append(all, update{o.Name, cmp.Or(o.Previous, o.Version), o.Version, e.Applied && o.Err == nil, project.TrustOf(entry), o.Reason})
		}
	}
	return all
}

func outdatedCommand(a *app) *cobra.Command {
	var file string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "outdated",
		Short:   "List the servers that have a newer version",
		Long:    "List the servers that have a newer version. WANTED is what 'update' would take. It starts nothing, and exits 0 if some have.",
		Example: "  mcpgate outdated\n  mcpgate outdated --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.stack(file)
			if err != nil {
				return err
			}
			standings, err := p.Outdated(cmd.Context())
			if err != nil {
				return err
			}
			var unasked []error
			table := [][]string{{"SERVER", "LOCKED", "WANTED", "LATEST", "CHANGE", "TRUST"}}
			for _, s := range standings {
				switch score := ""; {
				case errors.Is(s.Err, finding.ErrNotChecked):
					unasked = append(unasked, fmt.Errorf("%s: %w", s.Name, s.Err))
				case s.Err != nil:
					table = append(table, []string{s.Name, s.Installed, "", "", s.Reason, ""})
				case s.Change != "none":
					if s.TrustScore != nil {
						score = strconv.Itoa(*s.TrustScore) + " " + *s.LevelLabel
					}
					table = append(table, []string{s.Name, s.Installed, s.Wanted, *s.Latest, s.Change, score})
				}
			}
			switch {
			case asJSON:
				err = printJSON(a, standings)
			case len(table) > 1:
				err = a.printTable(table)
			case unasked == nil:
				a.printf("No server has a newer version.")
			}
			return cmp.Or(err, unfinished("not every server was checked", errors.Join(unasked...)))
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the servers that are up to date")
	return cmd
}
