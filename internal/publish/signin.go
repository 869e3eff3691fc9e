package publish

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// A proof is what the registry trades for a token of its own. One of the two tokens is set.
type proof struct {
	GitHub string `json:"github_token,omitzero"`
	OIDC   string `json:"oidc_token,omitzero"`

	// hint is the next step if it is refused.
	endpoint, what, hint string
}

func (r *Registry) signIn(ctx context.Context, oidc bool) (string, error) {
	given, err := personalProof()
	if oidc {
		given, err = r.workflowProof(ctx)
	}
	if err != nil {
		return "", err
	}
	body, err := json.Marshal(given)
	if err != nil {
		return "", fmt.Errorf("%s is not text\nhint: set it again", given.what)
	}
	r.tokens = append(r.tokens, given.GitHub+given.OIDC)
	r.progress("signing in to %s with %s", r.Host(), given.what)
	request := web.Request{URL: r.url("auth/" + given.endpoint), Body: body, Direct: true, Header: http.Header{"Content-Type": {"application/json"}}}
	var reply struct {
		Token string `json:"registry_token"`
	}
	err = web.JSON(ctx, request, &reply)
	switch p := r.problem(err); {
	case p != nil && p.status.Status == http.StatusNotFound:
		return "", p.refusal(given.what, "check the address: this registry has no sign-in by GitHub")
	case p != nil:
		return "", p.refusal(given.what, given.hint)
	case err != nil:
		return "", err
	case reply.Token == "":
		return "", web.Nonsense(request.URL)
	}
	r.tokens = append(r.tokens, reply.Token)
	return reply.Token, nil
}

func personalProof() (proof, error) {
	for _, variable := range []string{"GITHUB_TOKEN", "MCPM_TOKEN"} {
		if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
			return proof{GitHub: token, endpoint: "github-at", what: "the token in " + variable,
				hint: "it takes a personal access token, but not a workflow's token or that of 'gh auth token'; in GitHub Actions use --github-oidc"}, nil
		}
	}
	return proof{}, fmt.Errorf("%w: no GitHub token\nhint: put a personal access token in GITHUB_TOKEN or MCPM_TOKEN; in GitHub Actions use --github-oidc", ErrRefused)
}

// workflowProof asks GitHub Actions for a token whose audience is this registry, so that no other can use it.
func (r *Registry) workflowProof(ctx context.Context) (proof, error) {
	const grant = "run it in a GitHub Actions job that has 'permissions: {id-token: write}'"
	address, bearer := os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	if address == "" || bearer == "" {
		return proof{}, fmt.Errorf("%w: --github-oidc finds no ACTIONS_ID_TOKEN_REQUEST_URL and ACTIONS_ID_TOKEN_REQUEST_TOKEN\nhint: %s", ErrRefused, grant)
	}
	if err := lock.CheckURL(address); err != nil {
		return proof{}, fmt.Errorf("ACTIONS_ID_TOKEN_REQUEST_URL: %w\nhint: leave it as the runner sets it", err)
	}
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	address += separator + "audience=" + url.QueryEscape(strings.ToLower(r.base.Scheme+"://"+r.base.Host))
	var reply struct {
		Value string `json:"value"`
	}
	if err := web.JSON(ctx, web.Request{URL: address, Direct: true, Header: http.Header{"Authorization": {"Bearer " + bearer}}}, &reply); err != nil {
		return proof{}, finding.NotChecked(fmt.Errorf("no OIDC token: %s\nhint: %s", text.FirstLine(err.Error()), grant))
	}
	if reply.Value == "" {
		return proof{}, web.Nonsense(address)
	}
	return proof{OIDC: reply.Value, endpoint: "github-oidc", what: "the workflow's OIDC token", hint: "check that --registry is the address by which the registry knows itself"}, nil
}
