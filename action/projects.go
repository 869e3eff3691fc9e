package action

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// findProjects returns, sorted and from the top of the repository, the folders of the projects that
// git tracks now or did in the base. Deleting a project must not be a way past the gate.
func findProjects(ctx context.Context, g *workspace.Git, base string, exclude []string) ([]string, error) {
	files, err := list(g.Index(ctx))
	if err == nil && base != "" {
		var before []workspace.File
		before, err = list(g.Commit(ctx, base))
		files = append(files, before...)
	}
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, file := range files {
		if name := path.Base(file.Name); name != lock.ManifestName && name != lock.PolicyName && name != lock.PathFor(lock.ManifestName) {
			continue
		}
		folder := path.Dir(g.Prefix + file.Name)
		if skip, err := excluded(folder, exclude); err != nil {
			return nil, err
		} else if !skip {
			folders = append(folders, folder)
		}
	}
	if slices.Sort(folders); len(folders) == 0 {
		return nil, errors.New("the repository has no project to check\nhint: run 'mcpgate init' and commit what it writes, or correct working-directory and exclude")
	}
	return slices.Compact(folders), nil
}

func list(snapshot workspace.Snapshot, err error) ([]workspace.File, error) {
	if err != nil {
		return nil, err
	}
	return snapshot.List(".")
}

// excluded reports whether a pattern matches the folder, or one above it.
func excluded(folder string, patterns []string) (bool, error) {
	for _, pattern := range patterns {
		if pattern = strings.TrimSpace(pattern); pattern == "" {
			continue
		}
		for dir := folder; dir != "."; dir = path.Dir(dir) {
			if matched, err := path.Match(path.Clean(pattern), dir); err != nil {
				return false, fmt.Errorf("exclude: %q: %w\nhint: give a folder such as testdata or packages/*/fixtures", pattern, err)
			} else if matched {
				return true, nil
			}
		}
	}
	return false, nil
}
