package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// fileFlag adds -f, whose value goes to [app.project].
func fileFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", "", "use the manifest at `PATH`, not the nearest "+lock.ManifestName)
}

// project returns the project of the manifest that -f names, or else the one that the start folder is in.
func (a *app) project(file string) (*project.Project, error) {
	if file == "" {
		root, err := a.root()
		return &project.Project{Root: root, Manifest: lock.ManifestName, Progress: a.progressf}, err
	}
	path, err := filepath.Abs(a.path(file))
	return &project.Project{Root: filepath.Dir(path), Manifest: filepath.Base(path), Progress: a.progressf}, err
}

// projectAbove returns the nearest project that has a manifest of that name, or the nearest of any if name is "".
func (a *app) projectAbove(name string) (*project.Project, error) {
	if name == "" {
		return a.project("")
	}
	dir, err := a.start()
	if err == nil {
		dir, err = workspace.FindWith(dir, name)
	}
	return &project.Project{Root: dir, Manifest: name, Progress: a.progressf}, err
}
