package project

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	stateDir     = ".mcpm/"
	unignoreFile = stateDir + ".gitignore"
	unignoreAll  = "# mcpgate needs all of this folder, whatever the repository ignores.\n!*\n.DS_Store\n"
)

// ignored returns those of the project's files among the changes that git ignores.
func (p *Project) ignored(ctx context.Context, changes []safefile.Change) map[string]git.Ignorer {
	g, err := workspace.OpenGit(ctx, p.Root)
	if err != nil || p.Global {
		return nil
	}
	defer g.Close()
	var names []string
	for _, c := range changes {
		if c.Data != nil && filepath.IsLocal(c.Path) {
			names = append(names, c.Path)
		}
	}
	return g.Repo.Ignored(ctx, g.Prefix, names...)
}

// unignore returns what lets git see the locked files, since many repositories ignore every package-lock.json.
func (p *Project) unignore(ctx context.Context, files lock.Files, changes []safefile.Change) []safefile.Change {
	for name := range p.ignored(ctx, changes) {
		if old, err := orNone(files.ReadFile(unignoreFile)); strings.HasPrefix(name, stateDir) && old == nil && err == nil {
			return []safefile.Change{{Path: unignoreFile, Data: []byte(unignoreAll)}}
		}
	}
	return nil
}

// overlooked returns the written files that the gate wants in a commit, and that 'git add' would skip.
// A client's file that the whole team ignores is not wanted: each clone gets its own from 'up'.
func (p *Project) overlooked(ctx context.Context, written []safefile.Change) (names []string) {
	for name, by := range p.ignored(ctx, written) {
		if strings.HasPrefix(name, stateDir) {
			names = append(names, stateDir)
		} else if by == git.ByUser || slices.Contains([]string{p.Manifest, lock.PathFor(p.Manifest), lock.PolicyName}, name) {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
