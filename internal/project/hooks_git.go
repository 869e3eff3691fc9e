package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/githook"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/receipts"
)

// installGitHook follows the changes of [Project.planHooks]. The agents' hooks work without it, so
// a failure is advice.
func (p *Project) installGitHook(ctx context.Context, result *HooksResult, dryRun bool) {
	switch hook, err := githook.Install(ctx, p.Root, dryRun); {
	case errors.Is(err, git.ErrNoRepo):
		result.Advice = append(result.Advice, "This is not a git repository, so no commit will take the receipts: after 'git init', run 'mcpgate hooks install' again.")
	case err != nil:
		result.Advice = append(result.Advice, fmt.Sprintf("The git hook is not installed, so no commit will take the receipts: %v", err))
	case hook.Changed:
		result.GitHook = hook.Path
	}
}

func (p *Project) uninstallGitHook(ctx context.Context, result *HooksResult, dryRun bool) error {
	at, err := p.userPlaces()
	if err != nil || at.exclude == "" {
		return err
	}
	if other := neededElsewhere(at.exclude, at.note); other != "" {
		result.Advice = append(result.Advice, "The git hook stays, because "+other+" uses it.")
		return nil
	}
	hook, err := githook.Uninstall(ctx, p.Root, dryRun)
	if hook.Changed {
		result.GitHook = hook.Path
	}
	return err
}

// planUnmark takes the ledger's line out of .gitattributes, unless there are segments for it to protect.
func (p *Project) planUnmark() ([]safefile.Change, error) {
	if segments, err := p.Files().List(receipts.Dir); err != nil || len(segments) > 0 {
		return nil, err
	}
	own, err := ledger.Attributes(workspace.Overlay{Changes: []safefile.Change{{Path: ".gitattributes"}}})
	if err != nil {
		return nil, err
	}
	old, err := orNone(p.Files().ReadFile(own.Path))
	var kept []byte
	for line := range bytes.Lines(old) {
		if !bytes.Equal(bytes.TrimSpace(line), bytes.TrimSpace(own.Data)) {
			kept = append(kept, line...)
		}
	}
	if len(kept) == len(old) {
		return nil, err
	}
	return []safefile.Change{{Path: own.Path, Data: kept}}, nil
}
