package action

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/web"
)

// TokenVariable holds the token for the comment. A flag would show it to every process.
const TokenVariable = "MCPGATE_GITHUB_TOKEN"

const (
	// maxComment leaves room for the marker and the footer within GitHub's 65,536 characters.
	maxComment = 64_000
	perPage    = 100
	maxPages   = 30
)

// A thread is the comments of one pull request.
type thread struct {
	api, token string
	// issues is the path of the repository's issues.
	issues string
	number int
}

type comment struct {
	ID   int64   `json:"id"`
	Body string  `json:"body"`
	User account `json:"user"`
}

type account struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// keepComment writes the report into the one comment that this job has on the pull request.
// A quiet report starts none, but does replace what an earlier one said.
func keepComment(ctx context.Context, token, dir string, c change, r *report.Report) error {
	t := thread{os.Getenv("GITHUB_API_URL"), token, "/repos/" + os.Getenv("GITHUB_REPOSITORY") + "/issues", c.pullRequest}
	if t.api == "" {
		return errors.New("GITHUB_API_URL is not set")
	}
	// Two jobs, or two folders of one job, must not overwrite each other's.
	folder := strings.TrimPrefix(dir, os.Getenv("GITHUB_WORKSPACE"))
	marker := "<!-- mcpgate " + canon.Digest([]byte(os.Getenv("GITHUB_WORKFLOW")+"\x00"+os.Getenv("GITHUB_JOB")+"\x00"+folder)) + " -->\n"
	id, err := t.find(ctx, marker)
	if err != nil || id == 0 && r.Quiet() {
		return err
	}
	body, err := json.Marshal(map[string]string{"body": marker + r.Markdown(maxComment) + "\n" + c.account + "\n"})
	if err != nil {
		return err
	}
	request := t.request(fmt.Sprintf("%s/comments/%d", t.issues, id))
	if request.Method, request.Body = http.MethodPatch, body; id == 0 {
		request.Method, request.URL, request.Once = http.MethodPost, fmt.Sprintf("%s%s/%d/comments", t.api, t.issues, t.number), true
	}
	_, err = web.Do(ctx, request)
	return err
}

// find returns the id of our comment, or 0. Anyone can post the marker, and could later edit the
// report that we put in their comment, so the author must be the token's.
func (t thread) find(ctx context.Context, marker string) (int64, error) {
	var me account
	err := web.JSON(ctx, t.request("/user"), &me)
	// A workflow's own token, like any app's, is no user.
	if status, ok := errors.AsType[*web.StatusError](err); err != nil && (!ok || status.Status != http.StatusForbidden) {
		return 0, err
	}
	for page := 1; page <= maxPages; page++ {
		var comments []comment
		if err := web.JSON(ctx, t.request(fmt.Sprintf("%s/%d/comments?per_page=%d&page=%d", t.issues, t.number, perPage, page)), &comments); err != nil {
			return 0, err
		}
		for _, c := range comments {
			if strings.HasPrefix(c.Body, marker) && (c.User == me || me.Login == "" && c.User.Type == "Bot") {
				return c.ID, nil
			}
		}
		if len(comments) < perPage {
			return 0, nil
		}
	}
	return 0, fmt.Errorf("the pull request has over %d comments", perPage*maxPages)
}

func (t thread) request(path string) web.Request {
	return web.Request{URL: t.api + path, Header: http.Header{
		"Authorization": {"Bearer " + t.token},
		"Accept":        {"application/vnd.github+json"},
		"Content-Type":  {"application/json"},
	}}
}
