package cli

import (
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// personalStack is what --global makes of the file's name. No argument can hold it.
const personalStack = "\x00"

// globalFlag adds -g, which sets file for [app.project].
func globalFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().BoolFuncP("global", "g", "use your personal stack and the clients' user-level configs", func(value string) error {
		on, err := strconv.ParseBool(value)
		if on {
			*file = personalStack
		}
		return err
	})
}

// fileFlag adds -f and -g, whose value goes to [app.project].
func fileFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", "", "use the manifest at `PATH`, not the nearest "+lock.ManifestName)
	globalFlag(cmd, file)
	cmd.MarkFlagsMutuallyExclusive("file", "global")
}

// project returns the project of the manifest that -f names, or else the one that the start folder is in.
func (a *app) project(file string) (*project.Project, error) {
	if file == personalStack {
		start, err := a.start()
		if err != nil {
			return nil, err
		}
		a.global = true
		return project.Personal(start, a.progressf)
	}
	if file == "" {
		root, err := a.root()
		return &project.Project{Root: root, Manifest: lock.ManifestName, Progress: a.progressf}, err
	}
	path, err := filepath.Abs(a.path(file))
	return &project.Project{Root: filepath.Dir(path), Manifest: filepath.Base(path), Progress: a.progressf}, err
}

// projectAbove returns the nearest project that has a manifest of that name, or the nearest of any if name is "".
func (a *app) projectAbove(name string) (*project.Project, error) {
	if name == "" || name == personalStack {
		return a.project(name)
	}
	dir, err := a.start()
	if err == nil {
		dir, err = workspace.FindWith(dir, name)
	}
	return &project.Project{Root: dir, Manifest: name, Progress: a.progressf}, err
}

// advise fits the commands that a message suggests to the stack in use.
func (a *app) advise(message string) string {
	if a.global {
		return project.PersonalAdvice(message)
	}
	return message
}
