package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// A Provider is where, and for what, one signs in to a server.
type Provider struct {
	// Issuer is the authorisation server.
	Issuer string
	Scopes []string
	// Unasked are the scopes that the server has missed, and that the manifest's own list leaves out.
	Unasked []string

	server   *url.URL
	address  string
	settings lock.OAuth
	resource string
	meta     oauthex.AuthServerMeta
}

// Discover asks the server at address how to sign in to it. It sends no credential.
func Discover(ctx context.Context, address string, transport lock.Transport, settings lock.OAuth) (*Provider, error) {
	if err := lock.CheckURL(address); err != nil {
		return nil, err
	}
	server, _ := url.Parse(address)
	p := &Provider{server: server, address: address, settings: settings}
	challenge, demanded, err := probe(ctx, address, transport)
	if err != nil {
		return nil, err
	}
	origin, path := originOf(server), strings.TrimSuffix(server.EscapedPath(), "/")
	const wellKnown = "/.well-known/oauth-protected-resource"
	resource, described, err := first[oauthex.ProtectedResourceMetadata](ctx, p, challenge["resource_metadata"], origin+wellKnown+path, origin+wellKnown)
	if err != nil {
		return nil, err
	}
	// Up to 2025-03-26 a server was its own authorisation server.
	p.Issuer, p.resource = origin, origin+path
	if described {
		if !covers(resource.Resource, server) || len(resource.AuthorizationServers) == 0 {
			return nil, p.faultf("its metadata names no authorisation server, or asks for a token that is meant for another address")
		}
		p.Issuer, p.resource = resource.AuthorizationServers[0], resource.Resource
	}
	slot, err := slotOf(address)
	if err != nil {
		return nil, err
	}
	if p.Scopes = settings.Scopes; len(p.Scopes) == 0 {
		p.Scopes = union(strings.Fields(cmp.Or(challenge["scope"], strings.Join(resource.ScopesSupported, " "))), slot.lacked())
	}
	p.Unasked = without(slot.lacked(), p.Scopes)
	switch found, err := p.readIssuer(ctx); {
	case err != nil:
		return nil, err
	case found:
	case described:
		return nil, p.faultf("its authorisation server, %s, publishes no metadata", web.Host(p.Issuer))
	case !demanded:
		return nil, fmt.Errorf("%s asks for no sign-in\nhint: if it needs a key, put that in the server's 'headers'", server.Host)
	default:
		p.meta = oauthex.AuthServerMeta{AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token", RegistrationEndpoint: origin + "/register"}
	}
	// Without this scope some servers give no refresh token.
	if len(settings.Scopes) == 0 && len(p.Scopes) > 0 && slices.Contains(p.meta.ScopesSupported, offlineAccess) && !slices.Contains(p.Scopes, offlineAccess) {
		p.Scopes = append(p.Scopes, offlineAccess)
	}
	return p, nil
}

const offlineAccess = "offline_access"

// probe returns the parameters of the server's challenge, and whether it refused a request without a token.
func probe(ctx context.Context, address string, transport lock.Transport) (params map[string]string, demanded bool, err error) {
	request := web.Request{URL: address, Limit: maxReply, Header: http.Header{"Accept": {"application/json, text/event-stream"}}}
	if transport != lock.SSE {
		request.Header.Set("Content-Type", "application/json")
		request.Body = mcp.Message{ID: []byte("0"), Method: "ping"}.Frame()
	}
	_, err = web.Do(ctx, request)
	status, answered := errors.AsType[*web.StatusError](err)
	if !answered || status.Status >= 500 {
		return nil, false, err
	}
	// The well-known addresses stand in for a challenge that cannot be read.
	return bearerChallenge(status.Header), status.Status == http.StatusUnauthorized, nil
}

func (p *Provider) readIssuer(ctx context.Context) (found bool, err error) {
	if err := p.check(p.Issuer); err != nil {
		return false, err
	}
	issuer, _ := url.Parse(p.Issuer)
	origin, path := originOf(issuer), strings.TrimSuffix(issuer.EscapedPath(), "/")
	const own, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	if p.meta, found, err = first[oauthex.AuthServerMeta](ctx, p, origin+own+path, origin+openID+path, origin+path+openID); !found {
		return false, err
	}
	m := p.meta
	switch {
	case strings.TrimSuffix(m.Issuer, "/") != strings.TrimSuffix(p.Issuer, "/"):
		return false, p.faultf("the metadata of its authorisation server, %s, names another issuer", issuer.Host)
	case !slices.Contains(m.CodeChallengeMethodsSupported, "S256"):
		return false, p.faultf("its authorisation server, %s, does not offer PKCE with S256", issuer.Host)
	}
	return true, cmp.Or(p.check(m.AuthorizationEndpoint), p.check(m.TokenEndpoint),
		p.check(cmp.Or(m.RegistrationEndpoint, p.Issuer)), p.check(cmp.Or(m.RevocationEndpoint, p.Issuer)))
}

// first returns the first document that one of the addresses has.
func first[T any](ctx context.Context, p *Provider, addresses ...string) (document T, found bool, err error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		if err := p.check(address); err != nil {
			return document, false, err
		}
		reply, err := web.Do(ctx, web.Request{URL: address, Limit: maxReply, Header: http.Header{"Accept": {"application/json"}}})
		if status, ok := errors.AsType[*web.StatusError](err); ok && status.Status < 500 {
			continue
		} else if err != nil {
			return document, false, err
		}
		// A site may answer any address with its front page.
		if json.Unmarshal(reply.Body, &document) == nil {
			return document, true, nil
		}
	}
	return document, false, nil
}

// check keeps a server from aiming a request, or the browser, at a plain port of this machine or at another scheme.
func (p *Provider) check(address string) error {
	if lock.CheckURL(address) != nil || p.server.Scheme == "https" && !strings.HasPrefix(address, "https://") {
		return p.faultf("it names an address for signing in that is not https")
	}
	return nil
}

func (p *Provider) faultf(format string, args ...any) error {
	return fmt.Errorf("cannot sign in to %s: %s\nhint: tell the server's operator; with 'guard: false' your client signs in by itself", p.server.Host, fmt.Sprintf(format, args...))
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

// covers reports whether the server lies at or under the resource. Otherwise it would be sent another's token.
func covers(resource string, server *url.URL) bool {
	r, err := url.Parse(resource)
	return err == nil && strings.EqualFold(originOf(r), originOf(server)) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(r.Path, "/")+"/")
}
