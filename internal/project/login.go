package project

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/oauth"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Remote is a declared server that is reached over HTTP.
type Remote struct {
	// Address has its variables expanded, so it may hold a secret.
	Address string
	// Next is what is left to do, after a sign-in, before the server is guarded. It may be empty.
	Next string

	pinned *lock.Pinned
}

// Remote returns the named server, which need not be locked if the manifest gives its address.
func (p *Project) Remote(ctx context.Context, name string) (*Remote, error) {
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	server, err := stack.Manifest.Server(name)
	if err != nil {
		return nil, err
	}
	pinned, err := stack.Pinned(name, "")
	switch kind := server.Kind(); {
	case err != nil && kind == lock.Registry:
		return nil, err
	case err != nil:
		pinned = stack.Manifest.Pin(name, "", &lock.Entry{Artifact: lock.Artifact{RegistryType: kind, URL: server.URL}})
	}
	if pinned.Artifact.RegistryType != lock.URL {
		return nil, fmt.Errorf("server %q is not a remote one, so there is nothing to sign in to\nhint: a local server takes its credentials from 'env'", name)
	}
	ready, err := launch.Prepare(ctx, launch.Request{Root: p.Root, Files: p.Files(), Pinned: pinned})
	if err != nil {
		return nil, err
	}
	var steps []string
	if !server.Guarded() {
		steps = append(steps, "remove 'guard: false' from "+text.ShellWord(name)+" in "+p.Manifest)
	}
	if pinned.Surface == "" {
		steps = append(steps, "run 'mcpgate lock' to capture its surface")
	}
	if steps != nil {
		steps = append(steps, "run 'mcpgate up'")
	}
	return &Remote{Address: ready.Target.URL, Next: strings.Join(steps, ", then "), pinned: pinned}, nil
}

// Provider asks the server how to sign in to it.
func (r *Remote) Provider(ctx context.Context) (*oauth.Provider, error) {
	return oauth.Discover(ctx, r.Address, r.pinned.Source.Transport, *cmp.Or(r.pinned.OAuth, &lock.OAuth{}))
}
