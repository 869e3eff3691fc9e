package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

// An event is what is needed of the payload that started the workflow.
type event struct {
	Action string `json:"action"`
	Label  struct {
		Name string `json:"name"`
	} `json:"label"`
	PullRequest *struct {
		Number int `json:"number"`
		Base   tip `json:"base"`
		Head   tip `json:"head"`
	} `json:"pull_request"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	Before string `json:"before"`
	Forced bool   `json:"forced"`
}

type tip struct {
	SHA string `json:"sha"`
}

// A change is what the checkout is to be compared with.
type change struct {
	// base is the id of a commit that is in the clone, or "".
	base     string
	approved bool
	// pullRequest is its number, or 0.
	pullRequest int
	// account says so in a sentence, which holds no foreign text.
	account string
}

func findChange(ctx context.Context, g *workspace.Git, label string) (c change, err error) {
	var e event
	data, err := safefile.Read(os.Getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the workflow's event: %w\nhint: outside GitHub Actions, run 'mcpgate verify'", err)
	}
	switch name := os.Getenv("GITHUB_EVENT_NAME"); {
	case e.PullRequest != nil:
		c, err = pullRequest(ctx, g, name, e, label)
	case name == "merge_group":
		c = change{base: e.MergeGroup.BaseSHA, approved: true}
	case name == "push" && strings.Trim(e.Before, "0") != "":
		c = change{base: e.Before, approved: true}
	default:
		return change{account: "This event has no base to compare with."}, nil
	}
	if err == nil {
		err = fetch(ctx, g.Repo, c.base)
	}
	switch {
	case err != nil && e.Forced:
		return change{account: "The commit that this forced push replaced cannot be fetched, so there is no base to compare with."}, nil
	case err != nil:
		return change{pullRequest: c.pullRequest}, err
	case c.approved:
		c.account = "Compared with " + c.base + ", as an approved change."
	default:
		c.account = "Compared with " + c.base + "."
	}
	return c, nil
}

func pullRequest(ctx context.Context, g *workspace.Git, name string, e event, label string) (change, error) {
	id, err := g.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return change{}, err
	}
	// The object names its parents even where a shallow clone lacks them.
	commit, err := g.Objects.Commit(id)
	if err != nil {
		return change{}, err
	}
	c, head, parents := change{base: e.PullRequest.Base.SHA, pullRequest: e.PullRequest.Number}, e.PullRequest.Head.SHA, commit.ParentHashes
	merged := len(parents) == 2 && parents[1].String() == head
	if merged {
		c.base = parents[0].String() // the payload's can lag behind
	}
	checkedOut := merged || id == head
	if !checkedOut && name != "pull_request" {
		return c, finding.NotChecked(errors.New("the checkout is not the pull request, so checking it would prove nothing\nhint: run this on the pull_request event"))
	}
	// A label stays when more is pushed. Only the event that adds it says which head its giver saw.
	c.approved = checkedOut && e.Action == "labeled" && label != "" && strings.EqualFold(e.Label.Name, label)
	return c, nil
}

// fetch makes sure that the clone has the commit.
func fetch(ctx context.Context, repo *git.Repo, id string) error {
	if len(id) < 40 || strings.Trim(id, "0123456789abcdef") != "" {
		return finding.NotChecked(fmt.Errorf("the event names %q as its base, which is not a commit's id", id))
	}
	if _, err := repo.Resolve(ctx, id); !errors.Is(err, git.ErrNoCommit) {
		return err
	}
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance"}
	// In a whole clone a depth would cut off history that later steps expect.
	if _, err := os.Stat(filepath.Join(repo.CommonDir, "shallow")); err == nil {
		args = append(args, "--depth=1")
	}
	if _, err := repo.Run(ctx, append(args, "origin", id)...); err != nil {
		return finding.NotChecked(fmt.Errorf("cannot fetch the base commit %s: %w\n"+
			"hint: give actions/checkout 'fetch-depth: 2' (0 for pushes), or let it keep its credentials", id, err))
	}
	return nil
}
