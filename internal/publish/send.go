package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// The registry may not yet see a package that was published a moment ago. All the waits together
// stay within the five minutes for which its token is good.
const (
	tries   = 6
	maxWait = 30 * time.Second
)

// A Registry takes listings.
type Registry struct {
	progress func(format string, args ...any)

	base *url.URL
	// tokens are all that have been sent, which a refusal may quote.
	tokens []string
}

// NewRegistry returns the registry at address, which must be one that the user gave. "" stands for the user's setting.
func NewRegistry(address string, progress func(format string, args ...any)) (*Registry, error) {
	if address == "" {
		setting, err := registry.Current()
		if err != nil {
			return nil, err
		}
		address = setting.URL
	}
	if err := registry.CheckAddress(address); err != nil {
		return nil, fmt.Errorf("%w\nhint: give --registry or MCPGATE_REGISTRY as in https://registry.example.com", err)
	}
	base, err := url.Parse(address)
	return &Registry{progress: progress, base: base}, err
}

// Host names the registry.
func (r *Registry) Host() string { return r.base.Host }

func (r *Registry) url(path string) string {
	return strings.TrimRight(r.base.String(), "/") + "/v0.1/" + path
}

// Publish signs in, by GitHub Actions' OIDC token or else by a GitHub token, and sends the listing.
func (r *Registry) Publish(ctx context.Context, d *Draft, oidc bool) error {
	if err := d.Review().Err(); err != nil {
		return err
	}
	token, err := r.signIn(ctx, oidc)
	if err != nil {
		return err
	}
	request := web.Request{
		URL: r.url("publish"), Body: d.body, Once: true, Direct: true,
		Header: http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}},
		// It asks the package's own registry before it answers.
		Patience: 6 * web.Patience(),
	}
	for try := 1; ; try++ {
		var got entry
		err := web.JSON(ctx, request, &got)
		if err == nil && got.Server.Name == d.Server.Name && got.Server.Version == d.Server.Version {
			return nil
		}
		p := r.problem(err)
		if p == nil {
			return r.settle(ctx, d, cmp.Or(err, web.Nonsense(request.URL)))
		}
		if p.Code != "package_version_not_found" || try == tries {
			return p.refusal("the listing", p.hint(d))
		}
		wait := time.Duration(min(max(*cmp.Or(p.RetryAfter, new(10.0)), 0), maxWait.Seconds()) * float64(time.Second))
		r.progress("the registry does not see that version of the package yet; trying again in %s", wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An entry is a listing as the registry gives it back.
type entry struct {
	Server Server `json:"server"`
}

// settle finds out whether a listing whose reply was lost has arrived.
func (r *Registry) settle(ctx context.Context, d *Draft, lost error) error {
	var got entry
	err := web.JSON(ctx, web.Request{URL: r.url("servers/" + url.PathEscape(d.Server.Name) + "/versions/" + url.PathEscape(d.Server.Version))}, &got)
	listed, _ := json.Marshal(got.Server) // what was decoded can be encoded
	state := "It is not known whether the listing arrived"
	switch {
	case err == nil && string(listed) == string(d.body):
		return nil
	case err == nil && got.Server.Version == d.Server.Version:
		return fmt.Errorf("%w: %s already has another listing of version %s\nhint: %s", ErrRefused, r.Host(), d.Server.Version, raiseVersion)
	case errors.Is(err, web.ErrNotFound):
		state = "The listing is not there"
	}
	return finding.NotChecked(fmt.Errorf("%s. %s\nhint: run the command again; the registry takes no version twice", text.FirstLine(lost.Error()), state))
}

// A problem is the registry's "no". Its text is foreign, and has had the tokens taken out.
type problem struct {
	Code       string   `json:"code"`
	Detail     string   `json:"detail"`
	RetryAfter *float64 `json:"retryAfterSeconds"`
	Errors     []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors"`

	status *web.StatusError
	tokens []string
}

// problem returns nil unless err says for certain that the request had no effect.
func (r *Registry) problem(err error) *problem {
	status, answered := errors.AsType[*web.StatusError](err)
	if !answered || status.Status >= 500 {
		return nil
	}
	p := &problem{status: status, tokens: r.tokens}
	_ = json.Unmarshal(status.Body, p, jsontext.AllowInvalidUTF8(true)) // a proxy's page leaves just the status
	return p
}

func (p *problem) refusal(what, hint string) error {
	if p.status.Status < 400 {
		return fmt.Errorf("%w, and a token follows no redirect\nhint: give the registry's final address with --registry", p.status)
	}
	if p.status.Status == http.StatusTooManyRequests || p.status.Status == http.StatusRequestTimeout {
		return fmt.Errorf("%w\nhint: try again later", p.status)
	}
	lines := []string{fmt.Sprintf("%s refused %s (%s)", p.status.Host, what, p.shown(cmp.Or(p.Code, fmt.Sprint(p.status.Status, " ", http.StatusText(p.status.Status)))))}
	if p.Detail != "" {
		lines[0] += ": " + p.shown(p.Detail)
	}
	for _, e := range p.Errors[:min(len(p.Errors), 10)] {
		lines = append(lines, "- "+p.shown(strings.TrimPrefix(e.Location+": "+e.Message, ": ")))
	}
	return fmt.Errorf("%w: %s\nhint: %s", ErrRefused, strings.Join(lines, "\n"), hint)
}

func (p *problem) shown(foreign string) string {
	for _, token := range p.tokens {
		foreign = strings.ReplaceAll(foreign, token, "[token]")
	}
	return text.Inert(text.Clip(foreign, 500))
}

const raiseVersion = "a version is published once; raise it"

func (p *problem) hint(d *Draft) string {
	switch name := d.Server.Name; p.Code {
	case "version_already_exists":
		return raiseVersion
	case "permission_denied":
		return "the name must begin with io.github.OWNER/, for your GitHub login, an organisation that you own (the token needs read:org), or the workflow's owner"
	case "package_version_not_found":
		return "publish the package itself first"
	case "package_ownership_failed":
		return "publish a version of the package that has " + map[lock.Kind]string{
			lock.NPM:  fmt.Sprintf(`"mcpName": %q in its package.json`, name),
			lock.PyPI: fmt.Sprintf("the line 'mcp-name: %s' in its README", name),
			lock.OCI:  "the label io.modelcontextprotocol.server.name=" + name,
		}[d.Server.Packages[0].RegistryType]
	case "token_expired", "token_invalid", "package_registry_unavailable":
		return "run the command again"
	}
	return "see what was sent with 'mcpgate publish check --json'"
}
