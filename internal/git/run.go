package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
)

// Command returns a git command that starts at the top of the work tree, takes paths literally,
// and ignores replacement objects and the file system monitor. GIT_INDEX_FILE, which git sets for
// hooks, is honoured.
//
// A tree's .gitattributes can choose among the filters that the user has configured. So keep to
// commands that apply none: no add, status, diff or checkout, and hash-object only with --no-filters.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = r.WorkTree
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		// A hook's GIT_DIR is relative to where it started, and git finds the same one from here.
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_COMMON_DIR" || strings.HasSuffix(name, "_PATHSPECS")
	})
	cmd.Env = append(cmd.Env, "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if !r.Online {
		cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=")
	}
	return cmd
}

// Run runs a [Repo.Command] and returns its output. The error holds what git said, and wraps
// an [exec.ExitError] if git ran.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is [Repo.Run] with input.
func (r *Repo) Feed(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := r.Command(ctx, args...)
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return nil, finding.NotChecked(fmt.Errorf("cannot run git: %w\nhint: install git", err))
	}
	return out, nil
}

// ErrNoCommit means that a name stands for no commit in this clone, as HEAD does before the first.
var ErrNoCommit = errors.New("no such commit")

// Resolve returns the id of the commit that name stands for. Any error is a [finding.ErrNotChecked].
func (r *Repo) Resolve(ctx context.Context, name string) (string, error) {
	out, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = fmt.Errorf("%w in this clone: %q\nhint: fetch it; a shallow clone needs 'git fetch --depth=1 origin COMMIT', or more depth", ErrNoCommit, name)
	}
	if err != nil {
		return "", finding.NotChecked(err)
	}
	return strings.TrimSpace(string(out)), nil
}

// DefaultBranch returns the id of the commit that origin's default branch was on when it was last
// fetched, or "" if the clone does not record which branch that is. It never guesses from a name,
// since whoever can push can make a branch called main.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	// Unlike rev-parse, this takes no branch or tag of the same name for the ref.
	const ref = "refs/remotes/origin/HEAD"
	out, err := r.Run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", ref)
	if id, ok := strings.CutPrefix(strings.TrimSpace(string(out)), ref+" "); ok {
		return id, nil
	}
	return "", err
}
