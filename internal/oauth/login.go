package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/mcpgate/mcpgate/internal/keychain"
	"github.com/mcpgate/mcpgate/internal/web"
)

// secretVariable holds, for one sign-in, the secret of the manifest's client. It is then kept with the tokens.
const secretVariable = "MCPGATE_OAUTH_CLIENT_SECRET"

// Login runs the code flow, and says where it stored the tokens. visit is to show the user an address.
func (p *Provider) Login(ctx context.Context, visit func(address string)) (keychain.Place, error) {
	slot, err := slotOf(p.address)
	if err != nil {
		return "", err
	}
	back, err := listen(p.settings.CallbackPort, rand.Text())
	if err != nil {
		return "", err
	}
	defer back.close()
	g := &grant{Version: grantVersion, TokenURL: p.meta.TokenEndpoint, RevokeURL: p.meta.RevocationEndpoint, Resource: p.resource}
	if g.Client, err = p.client(ctx, back.address); err != nil {
		return "", err
	}
	config := oauth2.Config{ClientID: g.Client.ID, RedirectURL: back.address, Scopes: p.Scopes, Endpoint: oauth2.Endpoint{AuthURL: p.meta.AuthorizationEndpoint}}
	verifier := oauth2.GenerateVerifier()
	visit(config.AuthCodeURL(back.state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", p.resource)))

	var answer url.Values
	select {
	case answer = <-back.answer:
	case <-ctx.Done():
		return "", errors.New("the browser did not come back in time\nhint: try again; on a machine without a browser, set oauth.callbackPort and forward that port")
	}
	switch {
	case (answer.Has("iss") || p.meta.AuthorizationResponseIssParameterSupported) && answer.Get("iss") != cmp.Or(p.meta.Issuer, p.Issuer):
		return "", p.faultf("the answer came from another issuer than was asked")
	case answer.Get("code") == "":
		return "", fmt.Errorf("%s refused the sign-in: %.40q %.200s\nhint: try again, and check oauth.scopes", web.Host(p.Issuer), answer.Get("error"), answer.Get("error_description"))
	}
	err = g.redeem(ctx, url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.address}})
	if errors.As(err, new(*refusal)) {
		return "", fmt.Errorf("no token was issued: %w\nhint: try again, and check oauth.clientId; a client that has a secret needs it in %s", err, secretVariable)
	} else if err != nil {
		return "", err
	}
	unlock, err := slot.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	return slot.save(g)
}

// client returns the manifest's client, or else registers one.
func (p *Provider) client(ctx context.Context, redirect string) (c client, err error) {
	const hint = "hint: register a client whose redirect address is http://localhost:PORT/callback, and give the server 'oauth: {clientId: ID, callbackPort: PORT}'"
	if p.settings.ClientID != "" {
		c = client{ID: p.settings.ClientID, Secret: os.Getenv(secretVariable)}
		if slices.Contains(p.meta.TokenEndpointAuthMethodsSupported, secretInForm) {
			c.Method = secretInForm
		}
		return c, nil
	}
	if p.meta.RegistrationEndpoint == "" {
		return c, fmt.Errorf("%s does not register clients by itself\n%s", web.Host(p.Issuer), hint)
	}
	body, err := json.Marshal(oauthex.ClientRegistrationMetadata{
		ClientName: "mcpgate", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(p.Scopes, " "),
		TokenEndpointAuthMethod: "none", GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	})
	if err != nil {
		return c, err
	}
	data, err := ask(ctx, p.meta.RegistrationEndpoint, http.Header{"Content-Type": {"application/json"}}, string(body))
	switch status, ok := errors.AsType[*web.StatusError](err); {
	case ok && status.Status < 500, errors.As(err, new(*refusal)):
		return c, fmt.Errorf("mcpgate was not registered as a client: %s\n%s", err.Error(), hint)
	case err == nil && (json.Unmarshal(data, &c) != nil || c.ID == ""):
		err = web.Nonsense(p.meta.RegistrationEndpoint)
	}
	return c, err
}

// SignedIn reports whether there is a sign-in to the server at address.
func SignedIn(address string) (bool, error) {
	slot, err := slotOf(address)
	if err != nil {
		return false, err
	}
	stamp, err := slot.stamp()
	return stamp != "", err
}

// Logout deletes the sign-in to the server at address, and reports whether its issuer has revoked it too.
func Logout(ctx context.Context, address string) (revoked bool, err error) {
	slot, err := slotOf(address)
	if err != nil {
		return false, err
	}
	unlock, err := slot.lock()
	if err != nil {
		return false, err
	}
	defer unlock()
	// Revoking comes first: after a kill or a refused write, deleted tokens could never be revoked.
	// One that cannot be read is deleted all the same.
	if g, _ := slot.load(); g != nil && g.RevokeURL != "" {
		_, err := g.Client.submit(ctx, g.RevokeURL, url.Values{"token": {cmp.Or(g.Refresh, g.Access)}})
		revoked = err == nil
	}
	if err := keychain.Delete(slot.name); err != nil {
		return revoked, err
	}
	_ = os.Remove(slot.scopesPath()) // mostly there is none
	return revoked, os.Remove(slot.stampPath)
}
