package project

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

// checkCheckedOut refuses a sparse checkout that leaves out the locked files or a client's. They
// would be taken for absent, and made anew over what is committed.
func (p *Project) checkCheckedOut(ctx context.Context) error {
	g, err := workspace.OpenGit(ctx, p.Root)
	if err != nil {
		return nil // outside a repository nothing is left out
	}
	defer g.Close()
	if p.Global || !g.Repo.Sparse() {
		return nil
	}
	entries, err := g.Repo.Index(ctx, g.Prefix)
	if err != nil {
		return err
	}
	var files, folders []string
	for _, client := range clients.All {
		files = append(files, client.Files...)
	}
	for _, host := range clients.HookHosts() {
		files = append(files, host.File)
	}
	for _, e := range entries {
		switch name := strings.TrimPrefix(e.Path, g.Prefix); {
		case !e.Skipped:
		case strings.HasPrefix(name, stateDir):
			folders = append(folders, text.ShellWord(path.Clean(g.Prefix+stateDir)))
		case slices.Contains(files, name):
			folders = append(folders, text.ShellWord(path.Dir(e.Path)))
		}
	}
	if folders == nil {
		return nil
	}
	return fmt.Errorf("this sparse checkout leaves out files of the project\nhint: at the repository's top, run 'git sparse-checkout add %s'",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(folders))), " "))
}
