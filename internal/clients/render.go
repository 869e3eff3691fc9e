package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

var (
	// launchFields decide what runs, or what is sent where, in one client or another.
	launchFields = []string{
		"command", "url", "httpUrl", "serverUrl", "args", "type", "transport", "env", "environment", "env_vars", "envFile", "cwd",
		"headers", "http_headers", "env_http_headers", "bearer_token_env_var", "enabled", "disabled",
	}
	// helperFields are launch fields that a manifest cannot hold.
	helperFields = []string{"headersHelper", "http_headers_helper", "bearer_token", "tcp"}
	// signInFields are the user's in a remote entry. Some clients refuse them in a local one.
	signInFields = []string{"oauth", "auth", "scopes", "oauth_resource", "authProviderType"}
)

// A renderer spells a launch for one client. It keeps the first thing that the client cannot express.
type renderer struct {
	*Client
	entry *confedit.Node
	err   error
}

// render returns the launch fields of the client's entry.
func (c *Client) render(l Launch, disabled bool) (*confedit.Node, error) {
	r := &renderer{Client: c, entry: confedit.Object()}
	if l.URL != "" {
		r.remote(l)
	} else {
		r.stdio(l)
	}
	if disabled {
		r.put("enabled", confedit.Bool(false))
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s %w", c.Name, r.err)
	}
	return r.entry, nil
}

func (r *renderer) put(key string, value *confedit.Node) {
	if !empty(value) {
		r.entry.Items = append(r.entry.Items, confedit.Member(key, value))
	}
}

func (r *renderer) lacks(what string) { r.err = cmp.Or(r.err, errors.New("has no "+what)) }

func (r *renderer) text(template string) *confedit.Node {
	s, err := r.write(template)
	r.err = cmp.Or(r.err, err)
	return confedit.String(s)
}

func (r *renderer) stdio(l Launch) {
	r.put("type", confedit.String(r.local))
	words := []*confedit.Node{r.text(l.Command)}
	for _, arg := range l.Args {
		words = append(words, r.text(arg))
	}
	if r.wordList {
		r.put("command", confedit.Array(words...))
	} else {
		r.put("command", words[0])
		r.put("args", confedit.Array(words[1:]...))
	}
	var forwarded []string
	env := confedit.Object()
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if r.byName && l.Env[name] == variable(name) {
			forwarded = append(forwarded, name)
		} else {
			env.Items = append(env.Items, confedit.Member(name, r.text(l.Env[name])))
		}
	}
	r.put("env_vars", confedit.Strings(forwarded...))
	r.put(r.envKey, env)

	switch {
	case l.Cwd == "" || l.Cwd == "." || l.Cwd == "${"+lock.WorkspaceFolder+"}":
	case !r.cwd:
		r.lacks("setting for a server's working directory")
	case !r.folders && slices.ContainsFunc(l.Args, func(arg string) bool { return strings.Contains(arg, lock.WorkspaceFolder+"}") }):
		r.lacks("way to name the project's folder from another one")
	default:
		r.put("cwd", r.text(l.Cwd))
	}
	if r.put("envFile", r.text(l.EnvFile)); l.EnvFile != "" && !r.envFile {
		r.lacks("setting for a file of variables")
	}
}

func (r *renderer) remote(l Launch) {
	kind, key := r.http, r.httpKey
	if l.Transport == lock.SSE {
		kind, key = r.sse, r.sseKey
	}
	if key == "" {
		r.lacks(fmt.Sprintf("entry for a remote server over %s", cmp.Or(l.Transport, lock.StreamableHTTP)))
	}
	r.put("type", confedit.String(kind))
	r.put(key, r.text(l.URL))
	fixed, named := confedit.Object(), confedit.Object()
	for _, header := range slices.Sorted(maps.Keys(l.Headers)) {
		value := l.Headers[header]
		token, isBearer := strings.CutPrefix(value, bearer)
		switch name := soleVariable(token); {
		case r.byName && name != "" && isBearer && strings.EqualFold(header, authorization):
			r.put("bearer_token_env_var", confedit.String(name))
		case r.byName && name != "" && !isBearer:
			named.Items = append(named.Items, confedit.Member(header, confedit.String(name)))
		default:
			fixed.Items = append(fixed.Items, confedit.Member(header, r.text(value)))
		}
	}
	if r.byName {
		r.put("http_headers", fixed)
	} else {
		r.put("headers", fixed)
	}
	r.put("env_http_headers", named)
}

// soleVariable returns NAME for the template ${NAME}, and "" for any other.
func soleVariable(template string) string {
	if t := lock.ParseTemplate(template); len(t) == 1 && t[0].Scope == lock.Environment && t[0].Default == nil {
		return t[0].Name
	}
	return ""
}

// differing returns the launch fields in which an entry is not what is wanted.
func differing(have, want *confedit.Node) []string {
	fields := slices.Concat(launchFields, helperFields)
	if want.Get("command") != nil {
		fields = append(fields, signInFields...)
	}
	return slices.DeleteFunc(fields, func(key string) bool {
		h, w := have.Get(key), want.Get(key)
		switch {
		case key == "type" || key == "transport":
			return transportOf(h) == transportOf(w)
		case w != nil:
			return w.Equal(h)
		}
		return empty(h) || key == "enabled" && h.Text == "true" || key == "disabled" && h.Text == "false"
	})
}
