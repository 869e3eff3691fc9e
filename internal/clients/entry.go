package clients

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

// A Launch is how a server is started or reached, in no client's dialect. Every string is a [lock.Template].
type Launch struct {
	Command      string
	Args         []string
	Env          map[string]string
	Cwd, EnvFile string

	URL       string
	Headers   map[string]string
	Transport lock.Transport
}

// An Entry is one server in a client's config.
type Entry struct {
	Config *Config
	Name   string
	// Folder is set for an entry of a user's config that applies in that folder alone.
	Folder string
	// Span is that of the name.
	Span finding.Span
	Launch
	// Unheeded names the launch fields that the client ignores, and that Launch so leaves out.
	Unheeded []string
	// Disabled is set if the entry says so, whether or not the client heeds that.
	Disabled bool
	// Parked is set for an entry that mcpm disabled by moving it out of the client's sight.
	Parked bool
	// SignIn is set if the entry configures the client's own OAuth.
	SignIn bool
	// Ignored says why the client does not read the entry, if it does not.
	Ignored string
	// Private names what, in the entry, only the client can carry out, if anything.
	Private string

	path []string
	node *confedit.Node
}

// launches reports whether n looks like an entry.
func launches(n *confedit.Node) bool {
	return first(n, "command", "httpUrl", "serverUrl", "url") != nil
}

// first returns the first of the named members that has a value.
func first(n *confedit.Node, keys ...string) *confedit.Node {
	for _, key := range keys {
		if m := n.Get(key); !empty(m) {
			return m
		}
	}
	return nil
}

func empty(n *confedit.Node) bool { return n.Scalar() == "" && len(n.Children()) == 0 }

func (c *Config) entry(n *confedit.Node, under ...string) *Entry {
	client := c.Clients[0]
	e := &Entry{Config: c, Name: n.Key, Span: c.doc.KeySpan(n), path: append(under, n.Key), node: n}
	e.Parked = slices.Equal(under, []string{parked})
	if !e.Parked && !slices.Equal(under, []string{client.root}) {
		e.Ignored = fmt.Sprintf("%s reads only the servers under %q", client.Name, client.root)
	}
	e.Disabled = e.Parked || n.Get("disabled").Scalar() == "true" || n.Get("enabled").Scalar() == "false"
	if address := first(n, "httpUrl", "serverUrl", "url"); address != nil {
		e.readRemote(address)
	} else {
		e.readLocal()
	}
	if helper := first(n, helperFields...); helper != nil {
		e.Private = helper.Key
	}
	return e
}

func (e *Entry) template(n *confedit.Node) string {
	d := e.Config.Clients[0].dialect
	if n.Is(confedit.ArrayKind) || n.Is(confedit.ObjectKind) {
		e.Private = "a list or map where text belongs"
	}
	e.Private = cmp.Or(e.Private, d.private(n.Scalar()))
	return d.read(n.Scalar())
}

func (e *Entry) templates(key string) map[string]string {
	values := map[string]string{}
	for _, m := range e.list(key, confedit.ObjectKind) {
		if m.Kind != confedit.NullKind { // VS Code unsets such a variable
			values[m.Key] = e.template(m)
		}
	}
	return values
}

// list returns the items of a field that should be of that kind.
func (e *Entry) list(key string, kind confedit.Kind) []*confedit.Node {
	n := e.node.Get(key)
	if !empty(n) && n.Kind != kind {
		e.Private = fmt.Sprintf("%q in a form that is not known", key)
		return nil
	}
	return n.Children()
}

func (e *Entry) readLocal() {
	client, words := e.Config.Clients[0], []*confedit.Node{e.node.Get("command")}
	if words[0].Is(confedit.ArrayKind) && len(words[0].Items) > 0 {
		words = words[0].Items
	}
	e.Command = e.template(words[0])
	for _, arg := range slices.Concat(words[1:], e.list("args", confedit.ArrayKind)) {
		e.Args = append(e.Args, e.template(arg))
	}
	e.Env = e.templates(client.envKey)
	for _, item := range e.list("env_vars", confedit.ArrayKind) {
		name := cmp.Or(item.Scalar(), item.Get("name").Scalar())
		if _, fixed := e.Env[name]; !fixed {
			e.Env[name] = variable(name)
		}
	}
	e.skip("headers", "http_headers", map[string]string{"env": "environment", "environment": "env"}[client.envKey])
	if client.ignoresCwd {
		e.skip("cwd")
	} else {
		e.Cwd = e.template(e.node.Get("cwd"))
	}
	if client.envFile {
		e.EnvFile = e.template(e.node.Get("envFile"))
	} else {
		e.skip("envFile")
	}
}

// skip notes those of the fields that the entry has, which its client does not heed.
func (e *Entry) skip(fields ...string) {
	for _, field := range fields {
		if !empty(e.node.Get(field)) {
			e.Unheeded = append(e.Unheeded, field)
		}
	}
}

func (e *Entry) readRemote(address *confedit.Node) {
	if e.skip("args", "env", "environment", "envFile", "cwd"); !empty(e.node.Get("command")) {
		e.Private = "both a command and a URL"
	}
	e.URL = e.template(address)
	e.Headers = e.templates(cmp.Or(first(e.node, "http_headers"), &confedit.Node{Key: "headers"}).Key)
	for _, m := range e.list("env_http_headers", confedit.ObjectKind) {
		e.Headers[m.Key] = variable(m.Scalar())
	}
	if name := e.node.Get("bearer_token_env_var").Scalar(); name != "" {
		e.Headers[authorization] = bearer + variable(name)
	}
	client := e.Config.Clients[0]
	// Given no type, clients try both transports, and the address tells which will answer.
	path, _, _ := strings.Cut(e.URL, "?")
	path = strings.TrimSuffix(path, "/")
	switch kind := transportOf(first(e.node, "type", "transport")); {
	case kind == "ws":
		e.Private = "the WebSocket transport"
	case kind == "sse" || kind == "http":
		e.Transport = lock.Transport(kind)
	case address.Key == "httpUrl" || client.sseKey == "":
		e.Transport = lock.StreamableHTTP
	case strings.HasSuffix(path, "/sse"), client.httpKey != client.sseKey && address.Key == client.sseKey && !strings.HasSuffix(path, "/mcp"):
		e.Transport = lock.SSE
	default:
		e.Transport = lock.StreamableHTTP
	}
	signIn := first(e.node, signInFields...)
	e.SignIn = signIn != nil && signIn.Text != "false"
}

const (
	authorization = "Authorization"
	bearer        = "Bearer "
)

func variable(name string) string { return lock.Part{Scope: lock.Environment, Name: name}.String() }

// transportOf reads the many spellings of "type".
func transportOf(n *confedit.Node) string {
	switch kind := strings.ToLower(n.Scalar()); {
	case strings.HasPrefix(kind, "streamable"):
		return "http"
	case kind == "stdio":
		return ""
	default:
		return kind
	}
}

// A value is a string in an entry, as the file has it.
type value struct {
	*confedit.Node
	// field is the entry's field that holds it, and name the key or the option that it stands under.
	field, name string
}

// values returns every string in the entry, those of unknown fields too.
func (e *Entry) values() []value {
	var values []value
	var visit func(field, name string, n *confedit.Node)
	visit = func(field, name string, n *confedit.Node) {
		if n.Kind == confedit.StringKind {
			values = append(values, value{n, field, name})
		}
		option := ""
		for _, item := range n.Items {
			visit(field, cmp.Or(item.Key, option), item)
			if option = ""; n.Kind == confedit.ArrayKind && strings.HasPrefix(item.Text, "-") && !strings.Contains(item.Text, "=") {
				option = item.Text
			}
		}
	}
	for _, field := range e.node.Children() {
		// These hold the names of variables, under keys that say "token".
		if field.Key != "bearer_token_env_var" && field.Key != "env_http_headers" {
			visit(field.Key, field.Key, field)
		}
	}
	return values
}

// Unusable says why the client starts nothing from the entry, whether or not it is disabled.
func (e *Entry) Unusable() error {
	switch {
	case e.Ignored != "":
		return errors.New(e.Ignored)
	case e.Command == "" && e.URL == "":
		return errors.New("it has neither a command nor a URL")
	}
	return nil
}

// Settings returns the names of the fields that hold something, and are not launch fields.
func (e *Entry) Settings() []string {
	var names []string
	for _, m := range e.node.Items {
		if !empty(m) && !slices.Contains(launchFields, m.Key) {
			names = append(names, m.Key)
		}
	}
	return names
}

// Written returns a string of the entry's [Launch] as the file spells it.
func (e *Entry) Written(template string) string {
	for _, v := range e.values() {
		if e.Config.Clients[0].read(v.Text) == template {
			return v.Text
		}
	}
	return template
}

// Guards returns the server and the pin of an entry that is 'mcpgate run NAME --pin DIGEST'.
func (e *Entry) Guards() (server, pin string, ok bool) {
	if ProgramName(e.Command) != program || len(e.Args) < 4 || e.Args[0] != "run" || e.Args[2] != "--pin" {
		return "", "", false
	}
	return e.Args[1], e.Args[3], true
}

// ProgramName returns the name by which a program is known on any system: "npx" for C:\node\NPX.cmd.
func ProgramName(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".cmd"), ".exe")
}
