package launch

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func acceptedPath(root string, p *lock.Pinned) (string, error) {
	return home.Project(root, "accepted", "v1", strings.TrimPrefix(p.Pin(), "sha256:"))
}

// Accept lets this user start the pin in this project from now on.
func Accept(root string, p *lock.Pinned) error {
	change, err := Acceptance(root, p)
	if err != nil {
		return err
	}
	return safefile.Apply(root, []safefile.Change{change})
}

// Acceptance is [Accept] as a change, to be made together with others.
func Acceptance(root string, p *lock.Pinned) (safefile.Change, error) {
	path, err := acceptedPath(root, p)
	return safefile.Change{Path: path, Data: []byte{}, Mode: safefile.Private}, err
}

// Accepted reports whether this user has accepted the pin in this project.
func Accepted(root string, p *lock.Pinned) bool {
	path, err := acceptedPath(root, p)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// Permit returns an error unless the pin was accepted, or is on the remote's default branch.
// Some clients approve a server by its name alone, so without this, checking out a stranger's
// branch would run whatever that branch puts under the name.
func Permit(ctx context.Context, root, manifest string, p *lock.Pinned) error {
	if Accepted(root, p) || onDefaultBranch(ctx, root, manifest, p) {
		return nil
	}
	return fmt.Errorf("server %q was not started: as this checkout has it, it is not on the remote's default branch, and you have not accepted it\n"+
		"hint: read the changes to %s, its lock and .mcpm/, and if you trust them run 'mcpgate up'", p.Name, manifest)
}

func onDefaultBranch(ctx context.Context, root, manifest string, p *lock.Pinned) (found bool) {
	ReadDefaultBranch(ctx, root, func(files lock.Files) {
		if stack, err := lock.Load(files, manifest); err == nil {
			reviewed, _ := stack.Find(p.Name, p.Pin())
			found = reviewed != nil
		}
	})
	return found
}

// ReadDefaultBranch calls read with the project as the remote's default branch has it, if the clone knows that.
func ReadDefaultBranch(ctx context.Context, root string, read func(lock.Files)) {
	g, err := workspace.OpenGit(ctx, root)
	if err != nil {
		return
	}
	defer g.Close()
	commit, err := g.Repo.DefaultBranch(ctx)
	if err != nil || commit == "" {
		return
	}
	if files, err := g.Commit(ctx, commit); err == nil {
		read(files)
	}
}
