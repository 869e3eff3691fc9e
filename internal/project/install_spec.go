package project

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/adopt"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// runner spells a package as a client's entry would, so that one reader serves both.
func runner(kind lock.Kind) []string {
	return map[lock.Kind][]string{lock.NPM: {"npx", "-y"}, lock.PyPI: {"uvx"}, lock.OCI: {"docker", "run", "-i", "--rm"}}[kind]
}

// kind returns what the options ask for, and the spec without its prefix.
func (o InstallOptions) kind() (lock.Kind, string) {
	prefix, rest, _ := strings.Cut(o.Spec, ":")
	switch {
	case o.Spec == "":
		return lock.Command, ""
	case runner(lock.Kind(prefix)) != nil:
		return lock.Kind(prefix), rest
	case strings.HasPrefix(rest, "//"):
		return lock.URL, o.Spec
	}
	return lock.Registry, o.Spec
}

// launch returns what the options start. For a name in the MCP Registry that is only the inputs.
func (o InstallOptions) launch() (clients.Launch, error) {
	l := clients.Launch{Args: o.Args, Env: map[string]string{}, Headers: map[string]string{}}
	// What was typed is not repeated: it may be a secret in the wrong place.
	for _, pair := range o.Env {
		name, value, fixed := strings.Cut(pair, "=")
		if l.Env[name] = value; !lock.IsVariableName(name) {
			return l, errors.New("--env takes NAME or NAME=VALUE\nhint: a name has letters, digits and _")
		} else if !fixed {
			l.Env[name] = "${" + name + "}"
		}
	}
	for _, header := range o.Headers {
		name, value, found := strings.Cut(header, ":")
		if l.Headers[name] = strings.TrimSpace(value); !found || name == "" || strings.ContainsAny(name, " =") {
			return l, errors.New("--header takes 'NAME: VALUE'\nhint: write --header 'Authorization: Bearer ${TOKEN}'")
		}
	}
	switch kind, target := o.kind(); {
	case kind == lock.Registry:
	case kind == lock.URL:
		l.URL = target
	case kind == lock.Command && len(o.Args) > 0:
		l.Command, l.Args = o.Args[0], o.Args[1:]
	case target == "" || target[0] == '-':
		return l, errors.New("no server is named\nhint: give a name in the MCP Registry, npm:NAME, pypi:NAME, oci:IMAGE, a URL, or -- COMMAND")
	default:
		l.Command, l.Args = runner(kind)[0], slices.Concat(runner(kind)[1:], []string{target}, o.Args)
	}
	return l, nil
}

// declaration returns the manifest's entry for what the options name, and the secrets that were typed.
func (p *Project) declaration(o InstallOptions) (name string, server *lock.Server, values map[string]string, err error) {
	l, err := o.launch()
	if err != nil {
		return "", nil, nil, err
	}
	kind, target := o.kind()
	at := p.place()
	if kind != lock.Command {
		at.Files = nil // the prefix says that it is the registry's, whatever the project has installed
	}
	if name = o.Name; kind == lock.Registry {
		name, _, _ = strings.Cut(target, "@")
	} else if name == "" {
		// The name is part of the names of the variables that stand for secrets.
		if server, _, err = adopt.Typed("server", l, at); err != nil {
			return "", nil, nil, err
		}
		name = defaultName(server)
	}
	if err := lock.CheckName(name); err != nil {
		return "", nil, nil, fmt.Errorf("%q cannot name a server: %w\nhint: choose a name with --name", text.Clip(name, 80), err)
	}
	if server, values, err = adopt.Typed(path.Base(name), l, at); err != nil {
		return "", nil, nil, err
	}
	if kind == lock.Registry {
		_, version, _ := strings.Cut(target, "@")
		server.Version, server.As = cmp.Or(version, lock.Latest), o.Name
	} else if kind != lock.Command && server.Kind() != kind {
		return "", nil, nil, fmt.Errorf("%q is not the name of a package or an image\nhint: to start it as it is, put its command after --", detect.Redact(target))
	}
	for variable, env := range server.Env {
		// What the user names, the server is meant to have.
		env.Required = env.Value == nil && env.Default == nil
		env.Secret = env.Secret || values[variable] != ""
		server.Env[variable] = env
	}
	server.Bin, server.Confine, server.Transport = cmp.Or(o.Bin, server.Bin), o.Confine, o.Transport
	return name, server, values, nil
}

// defaultName names a server after its package, its host or its script.
func defaultName(s *lock.Server) string {
	plain := func(name string) string {
		words := strings.FieldsFunc(name, func(r rune) bool { return !lock.IsVariableName("_" + string(r)) })
		return strings.Join(slices.DeleteFunc(words, func(w string) bool {
			return slices.Contains([]string{"mcp", "server", "www", "api", "index", "main"}, strings.ToLower(w))
		}), "-")
	}
	target := s.Target()
	switch s.Kind() {
	case lock.URL:
		if u, err := url.Parse(target); err == nil {
			if target = strings.TrimSuffix(u.Hostname(), path.Ext(u.Hostname())); strings.Trim(u.Hostname(), "0123456789.:") == "" {
				return "local"
			}
		}
	case lock.Command:
		if i := slices.IndexFunc(s.Args, func(arg string) bool {
			return slices.Contains([]string{".js", ".mjs", ".ts", ".py", ".sh", ".jar"}, path.Ext(arg))
		}); i >= 0 {
			target = s.Args[i]
		}
		target = strings.TrimSuffix(clients.ProgramName(target), path.Ext(target))
	}
	return cmp.Or(plain(path.Base(target)), plain(path.Base(path.Dir(target))), "server")
}

// place says where the stack's entries are used. The personal stack's are used in every folder.
func (p *Project) place() adopt.Place {
	home, _ := os.UserHomeDir() // without one, no path is taken to be under it
	if p.Global {
		return adopt.Place{Home: home}
	}
	return adopt.Place{Files: p.Files(), Root: p.Root, Home: home}
}
