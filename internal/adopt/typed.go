package adopt

import (
	"fmt"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// Typed returns the server for a launch that a user typed, and by variable the secrets that it took
// out. A launch with neither a command nor an address gives a server with no source.
func Typed(name string, l clients.Launch, at Place) (*lock.Server, map[string]string, error) {
	clean, moved, _ := withoutSecrets(&clients.Entry{Name: name, Launch: l})
	c := &candidate{entry: clean}
	if l.Command != "" {
		c.local(at)
		c.inputs.Headers = clean.Headers
	} else {
		c.verbatim()
		c.relocate(at)
	}
	if c.source.Target() != "" {
		c.validate()
	}
	if c.problem != "" {
		return nil, nil, fmt.Errorf("it cannot be installed: %s\nhint: see 'mcpgate install --help' for the forms that can be locked", c.problem)
	}
	return &lock.Server{Source: c.source, Setup: lock.Setup{Inputs: c.inputs}}, moved, nil
}

// verbatim takes the entry's launch as it stands, with no runner read.
func (c *candidate) verbatim() {
	e := c.entry
	c.source = lock.Source{Command: e.Command, URL: e.URL}
	c.inputs = lock.Inputs{Args: append(lock.Words(nil), e.Args...), Env: map[string]lock.Env{}, Cwd: e.Cwd, EnvFile: e.EnvFile, Headers: e.Headers}
	if e.Transport == lock.SSE {
		c.source.Transport = lock.SSE
	}
	for name, value := range e.Env {
		c.setEnv(name, value)
	}
}

// keepWhole is for a manifest that must stand without the entry: even one that cannot be managed
// keeps its launch. Its secrets are not kept anywhere.
func (c *candidate) keepWhole(at Place) {
	if c.whole, c.secrets = true, nil; c.problem == "" {
		return
	}
	e, _, _ := withoutSecrets(c.entry)
	e.Command, e.URL = clients.Mask("", e.Command), clients.Mask("", e.URL)
	for i, arg := range e.Args {
		e.Args[i] = clients.Mask("", arg)
	}
	for _, values := range []map[string]string{e.Env, e.Headers} {
		for name, value := range values {
			values[name] = clients.Mask(name, value)
		}
	}
	c.entry = e
	c.verbatim()
	c.relocate(at)
}
