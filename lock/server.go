package lock

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A Kind says where a server comes from.
type Kind string

// The kinds of source. A Registry name resolves to one of the others.
const (
	Registry Kind = "registry"
	NPM      Kind = "npm"
	PyPI     Kind = "pypi"
	OCI      Kind = "oci"
	URL      Kind = "url"
	Command  Kind = "command"
)

// A Server is one entry of the manifest's servers.
type Server struct {
	Source `yaml:",inline"`
	Setup  `yaml:",inline"`

	// AllowScripts lets the locked packages run their install scripts.
	AllowScripts bool         `yaml:"allowScripts,omitempty"`
	Confine      Confine      `yaml:"confine,omitempty"`
	Permissions  *Permissions `yaml:"permissions,omitempty"`
	OAuth        *OAuth       `yaml:"oauth,omitempty"`
	// Guard, when false, has clients start the pinned command or URL without mcpgate.
	Guard *bool `yaml:"guard,omitempty"`
	// Unmanaged is the reason why the server is not locked. Its client entries are left as they are.
	Unmanaged string `yaml:"unmanaged,omitempty"`

	Profiles Words `yaml:"profiles,omitempty,flow"`
	// Clients, where set, are the only clients that get the server.
	Clients Words `yaml:"clients,omitempty,flow"`
	// Overrides holds, by client id, what differs for that client.
	Overrides map[string]Setup `yaml:"overrides,omitempty"`
}

// A Source says which code a server is. At most one of its first five fields is set; with none,
// the server's name is looked up in the MCP Registry.
type Source struct {
	NPM     string `yaml:"npm,omitempty" json:"npm,omitzero"`
	PyPI    string `yaml:"pypi,omitempty" json:"pypi,omitzero"`
	OCI     string `yaml:"oci,omitempty" json:"oci,omitzero"`
	URL     string `yaml:"url,omitempty" json:"url,omitzero"`
	Command string `yaml:"command,omitempty" json:"command,omitzero"`

	// Version is a version, range or tag, in the grammar of the source. Empty means the latest.
	Version string `yaml:"version,omitempty" json:"version,omitzero"`
	// Bin names the package's program, where it has several.
	Bin string `yaml:"bin,omitempty" json:"bin,omitzero"`
	// With lists further requirements to lock and install beside an npm or PyPI package.
	With []string `yaml:"with,omitempty,flow" json:"with,omitempty"`
	// Extras and Python are a PyPI package's extras and the Python version to run it on.
	Extras []string `yaml:"extras,omitempty,flow" json:"extras,omitempty"`
	Python string   `yaml:"python,omitempty" json:"python,omitzero"`
	// Engine runs an OCI image. Empty means docker.
	Engine Engine `yaml:"engine,omitempty" json:"engine,omitzero"`
	// Transport is how a URL is spoken to. Empty means streamable HTTP.
	Transport Transport `yaml:"transport,omitempty" json:"transport,omitzero"`
}

// Kind returns the kind of the source.
func (s Source) Kind() Kind {
	if kinds := s.kinds(); len(kinds) > 0 {
		return kinds[0]
	}
	return Registry
}

// Target returns the package, image, URL or program. It is "" for a Registry name.
func (s Source) Target() string { return cmp.Or(s.NPM, s.PyPI, s.OCI, s.URL, s.Command) }

func (s Source) kinds() []Kind {
	var kinds []Kind
	for i, target := range []string{s.NPM, s.PyPI, s.OCI, s.URL, s.Command} {
		if target != "" {
			kinds = append(kinds, []Kind{NPM, PyPI, OCI, URL, Command}[i])
		}
	}
	return kinds
}

// A Setup is the part of a server that can differ between clients.
type Setup struct {
	Inputs `yaml:",inline"`
	// As is the entry's name in client configs, where that is not the server's.
	As string `yaml:"as,omitempty"`
	// Disabled keeps the server locked, but stops clients from starting it.
	Disabled *bool `yaml:"disabled,omitempty"`
}

// Inputs are what a server is started with. Every string is a [Template].
type Inputs struct {
	Args Words `yaml:"args,omitempty,flow" json:"args,omitzero"`
	// EngineArgs are the container engine's options, which go before the image.
	EngineArgs Words             `yaml:"engineArgs,omitempty,flow" json:"engineArgs,omitzero"`
	Env        map[string]Env    `yaml:"env,omitempty" json:"env,omitempty"`
	EnvFile    string            `yaml:"envFile,omitempty" json:"envFile,omitzero"`
	Cwd        string            `yaml:"cwd,omitempty" json:"cwd,omitzero"`
	Headers    map[string]string `yaml:"headers,omitempty" json:"headers,omitempty"`
}

// over returns in with what top sets in its place. Variables and headers merge by name.
func (in Inputs) over(top Inputs) Inputs {
	if top.Args != nil {
		in.Args = top.Args
	}
	if top.EngineArgs != nil {
		in.EngineArgs = top.EngineArgs
	}
	in.Env, in.Headers = merged(in.Env, top.Env), merged(in.Headers, top.Headers)
	in.EnvFile, in.Cwd = cmp.Or(top.EnvFile, in.EnvFile), cmp.Or(top.Cwd, in.Cwd)
	return in
}

func merged[V any](base, top map[string]V) map[string]V {
	if len(top) == 0 {
		return base
	}
	all := maps.Collect(maps.All(base))
	maps.Copy(all, top)
	return all
}

// Templates returns every string in which a variable can stand.
func (in Inputs) Templates() []string {
	all := slices.Concat(in.Args, in.EngineArgs, Words{in.EnvFile, in.Cwd})
	for _, name := range slices.Sorted(maps.Keys(in.Env)) {
		for _, t := range []*string{in.Env[name].Value, in.Env[name].Default} {
			if t != nil {
				all = append(all, *t)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		all = append(all, in.Headers[name])
	}
	return all
}

// For returns the server's setup for one client, or for none in particular if client is "".
func (s *Server) For(client string) Setup {
	top := s.Overrides[client]
	return Setup{Inputs: s.over(top.Inputs), As: cmp.Or(top.As, s.As), Disabled: cmp.Or(top.Disabled, s.Disabled)}
}

// Off reports whether the setup is disabled.
func (s Setup) Off() bool { return s.Disabled != nil && *s.Disabled }

// Guarded reports whether clients start the server through mcpgate.
func (s *Server) Guarded() bool { return s.Guard == nil || *s.Guard }

// Serves reports whether the server is meant for the client.
func (s *Server) Serves(client string) bool {
	return s.Clients == nil || slices.Contains(s.Clients, client)
}

// InProfile reports whether a profile takes the server. No profile takes all.
func (s *Server) InProfile(profile string) bool {
	return profile == "" || s.Profiles == nil || slices.Contains(s.Profiles, profile)
}

// Spec returns the digest of what, in this entry, decides the lock's: the source and all inputs.
func (s *Server) Spec() string {
	overrides := map[string]Inputs{}
	for _, client := range s.Variants() {
		overrides[client] = s.Overrides[client].Inputs
	}
	return digestOf(struct {
		Source       Source            `json:"source"`
		Inputs       Inputs            `json:"inputs"`
		AllowScripts bool              `json:"allowScripts,omitzero"`
		Overrides    map[string]Inputs `json:"overrides,omitempty"`
	}{s.Source, s.Inputs, s.AllowScripts, overrides})
}

// Variants returns, sorted, the clients whose override changes how the server is started.
func (s *Server) Variants() []string {
	var clients []string
	for _, client := range slices.Sorted(maps.Keys(s.Overrides)) {
		if digestOf(s.For(client).Inputs) != digestOf(s.Inputs) {
			clients = append(clients, client)
		}
	}
	return clients
}

// An Env declares one variable of a server. In YAML, a plain string is short for its Value.
type Env struct {
	// Value fixes the variable. Without it, the value comes from the process's environment,
	// then from .env, then from Default.
	Value    *string `yaml:"value,omitempty" json:"value,omitzero"`
	Required bool    `yaml:"required,omitempty" json:"required,omitzero"`
	Secret   bool    `yaml:"secret,omitempty" json:"secret,omitzero"`
	Default  *string `yaml:"default,omitempty" json:"default,omitzero"`
}

type longEnv Env

// UnmarshalYAML reads both forms.
func (e *Env) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		e.Value = &node.Value
		return nil
	}
	return node.Decode((*longEnv)(e))
}

// MarshalYAML writes the short form where it says the same, and the long one on one line.
func (e Env) MarshalYAML() (any, error) {
	// Flow style quotes every string that needs it, where yaml.v3's block style loses a leading line break.
	var node yaml.Node
	err := node.Encode(struct {
		Env longEnv `yaml:"env,flow"`
	}{longEnv(e)})
	if err != nil {
		return nil, err
	}
	long := node.Content[1]
	if e.Value != nil && e == (Env{Value: e.Value}) {
		if !strings.Contains(*e.Value, "\n") {
			return *e.Value, nil
		}
		return long.Content[1], nil
	}
	return long, nil
}

// Permissions widen or narrow what a confined server can reach. Paths are [Template]s.
type Permissions struct {
	Read    Words `yaml:"read,omitempty,flow" json:"read,omitzero"`
	Write   Words `yaml:"write,omitempty,flow" json:"write,omitzero"`
	Network *bool `yaml:"network,omitempty" json:"network,omitzero"`
}

// OAuth configures the sign-in to a remote server that has no dynamic registration.
type OAuth struct {
	ClientID     string   `yaml:"clientId,omitempty" json:"clientId,omitzero"`
	CallbackPort int      `yaml:"callbackPort,omitempty" json:"callbackPort,omitzero"`
	Scopes       []string `yaml:"scopes,omitempty,flow" json:"scopes,omitempty"`
}

// An Engine is a program that runs containers.
type Engine string

// Choices lists the engines.
func (Engine) Choices() []string { return []string{"docker", "podman"} }

// A Transport is the way in which a remote server is spoken to.
type Transport string

// The transports.
const (
	StreamableHTTP Transport = "http"
	SSE            Transport = "sse"
)

// Choices lists the transports.
func (Transport) Choices() []string { return []string{"http", "sse"} }
