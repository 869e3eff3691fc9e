package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/web"
)

const (
	maxReply     = 1 << 20
	secretInForm = "client_secret_post"
)

// A refusal is an authorisation server's "no". Its description is left out, since some quote the token.
type refusal struct {
	Host string `json:"-"`
	Code string `json:"error"`
}

func (r *refusal) Error() string { return fmt.Sprintf("%s answered %.40q", r.Host, r.Code) }

// ask posts to one of an authorisation server's endpoints, and returns the body of a reply that says yes.
// It sends once, and follows no redirect: codes and refresh tokens work once, and at one address.
// x/oauth2 would not do, since it cannot name the resource in a refresh, and quotes replies in its errors.
func ask(ctx context.Context, address string, header http.Header, body string) ([]byte, error) {
	header.Set("Accept", "application/json")
	reply, err := web.Do(ctx, web.Request{URL: address, Header: header, Body: []byte(body), Once: true, Direct: true, Limit: maxReply, Patience: 3 * web.Patience()})
	var data []byte
	if status, answered := errors.AsType[*web.StatusError](err); answered && status.Status < 500 {
		data = status.Body
	} else if err == nil {
		data = reply.Body
	}
	// Some servers refuse with a status of 200.
	if no := (&refusal{Host: web.Host(address)}); json.Unmarshal(data, no) == nil && no.Code != "" {
		return nil, no
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// submit posts a form as the client.
func (c client) submit(ctx context.Context, address string, form url.Values) ([]byte, error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	switch {
	case c.Secret == "" || c.Method == "none":
		form.Set("client_id", c.ID)
	case c.Method == secretInForm:
		form.Set("client_id", c.ID)
		form.Set("client_secret", c.Secret)
	default:
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(c.ID)+":"+url.QueryEscape(c.Secret))))
	}
	return ask(ctx, address, header, form.Encode())
}

// redeem trades a code or a refresh token for the grant's tokens.
func (g *grant) redeem(ctx context.Context, form url.Values) error {
	form.Set("resource", g.Resource)
	asked := time.Now()
	data, err := g.Client.submit(ctx, g.TokenURL, form)
	if err != nil {
		return err
	}
	var tokens struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
		// ExpiresIn is a string at some servers.
		ExpiresIn jsontext.Value `json:"expires_in"`
	}
	if json.Unmarshal(data, &tokens) != nil || tokens.Access == "" {
		return web.Nonsense(g.TokenURL)
	}
	g.Access, g.Refresh, g.RefreshAt = tokens.Access, cmp.Or(tokens.Refresh, g.Refresh), time.Time{}
	if seconds, err := strconv.ParseInt(strings.Trim(string(tokens.ExpiresIn), `"`), 10, 32); err == nil && seconds > 0 {
		g.RefreshAt = asked.Add(time.Duration(seconds) * time.Second / 10 * 9).Round(0) // by the wall clock, which runs during sleep
	}
	return nil
}
