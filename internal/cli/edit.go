package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

// stack is [app.project], except that outside any project it takes the personal stack, and says so.
func (a *app) stack(file string) (*project.Project, error) {
	p, err := a.project(file)
	if errors.Is(err, workspace.ErrNoProject) {
		a.progressf("note: this is not a project, so your personal stack and user-level configs are used, as with --global")
		return a.project(personalStack)
	}
	return p, err
}

var errUnasked = errors.New("nothing was written, since there is no terminal to ask on\nhint: add --yes")

// editFlags are those of the commands that edit the manifest.
type editFlags struct {
	project.EditOptions
	file        string
	yes, asJSON bool
	// unasked says that there was a question, and no terminal to ask it on.
	unasked bool
}

// add leaves -f to mcpm's --force.
func (f *editFlags) add(cmd *cobra.Command) {
	globalFlag(cmd, &f.file)
	confirmFlags(cmd, &f.yes, &f.DryRun)
	cmd.Flags().StringVar(&f.file, "file", "", "use the manifest at `PATH`")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("file", "global")
}

// options show an edit and ask the question. With --json, what they show is not the result, so it goes to standard error.
func (f *editFlags) options(a *app, question string) project.EditOptions {
	shown := *a
	if f.asJSON {
		shown.stdout = a.stderr
	}
	f.Approve = func(e *project.Edit) bool {
		shown.printEdit(e, !f.yes && question != "" || f.DryRun)
		f.unasked = !f.DryRun && !f.yes && question != "" && !a.interactive()
		return f.DryRun || question == "" || a.confirm(f.yes, question)
	}
	if a.interactive() && !f.yes && !f.DryRun {
		f.Ask, f.Waits = a.askVariable, true
	}
	return f.EditOptions
}

// printEdit shows what an edit means and, if it is not written at once, which entries it would change.
func (a *app) printEdit(e *project.Edit, pending bool) {
	for _, o := range e.Locked {
		for _, warning := range o.Warnings {
			a.warn(o.Name + ": " + warning)
		}
	}
	if len(e.Change.Groups) > 0 {
		_ = a.printReport(&report.Report{Command: report.Diff, Projects: []*report.Project{{Change: e.Change}}}, report.Text) // it has no findings
		a.printf("")
	}
	if pending {
		a.printEntries(e.Up.Entries, true)
	}
}

// conclude says how an edit ended. done is its last line, unless the result is printed as JSON.
func (f *editFlags) conclude(a *app, e *project.Edit, done string) error {
	for _, warning := range slices.Concat(e.Warnings, e.Up.Warnings) {
		a.warn(warning)
	}
	for _, s := range e.Up.Servers {
		if s.State != project.Installed && s.Problem != "" {
			a.warn(s.Problem)
		}
	}
	switch {
	case f.unasked:
		return errUnasked
	case f.asJSON:
	case len(e.Files) == 0:
		a.printf("%s", done)
	case f.DryRun:
		a.printf("Dry run: nothing was written.")
	case !e.Applied:
		a.printf("Nothing was written.")
	default:
		a.printEntries(e.Up.Entries, false)
		a.printf("%s", done)
	}
	if e.Up.Failed() {
		return exitCode(exitFindings)
	}
	return nil
}

// absent makes a name that is not found the command's verdict, as it is mcpm's.
func absent(err error) error {
	if errors.Is(err, project.ErrNoServer) {
		return failure{err}
	}
	return err
}

// restart is the end of the last line of an edit that changed entries.
func restart(e *project.Edit) string {
	if ids := e.Clients(); len(ids) > 1 {
		return " Restart your clients."
	} else if len(ids) == 1 {
		return fmt.Sprintf(" Restart %s.", ids[0])
	}
	return ""
}
