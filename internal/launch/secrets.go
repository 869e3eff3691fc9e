package launch

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/lock"
)

// SecretBinding says under what a variable of the server is stored: the project, and what receives the
// value. The server's name plays no part, since any branch can give a name to anything.
func SecretBinding(root string, p *lock.Pinned, name string) secrets.Binding {
	target := p.Artifact.Identifier
	switch p.Artifact.RegistryType {
	case lock.URL:
		target = origin(p)
	case lock.Command:
		// The program alone says little: it may be node.
		target = strings.Join(append([]string{p.Source.Command}, p.Inputs.Args...), " ")
	}
	return secrets.Binding{Project: home.Identity(root), Target: string(p.Artifact.RegistryType) + ":" + target, Name: name}
}

// origin returns a remote server's scheme, host and port. Where variables make those, it returns the
// address as it is written, with what the manifest gives those variables.
func origin(p *lock.Pinned) string {
	address := p.Artifact.URL
	fixed, _, varies := strings.Cut(address, "${")
	if u, err := url.Parse(fixed); err == nil && u.Host != "" && (!varies || u.Path != "" || u.RawQuery != "" || u.ForceQuery) {
		return u.Scheme + "://" + strings.ToLower(u.Host)
	}
	for _, ref := range lock.ParseTemplate(address) {
		if env, declared := p.Inputs.Env[ref.Name]; declared && ref.Scope == lock.Environment {
			address += " " + ref.Name + "=" + strings.Join(lock.Inputs{Env: map[string]lock.Env{ref.Name: env}}.Templates(), "")
		}
	}
	return address
}

// stored returns the variable's value in the secret store, or "".
func (v *variables) stored(name string) (string, error) {
	value, err := secrets.Get(SecretBinding(v.Root, v.Pinned, name))
	if value = cmp.Or(v.Given[name], value); value != "" {
		v.secret[name] = value
	}
	return value, err
}
