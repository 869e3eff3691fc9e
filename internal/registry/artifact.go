package registry

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// Artifacts returns the ways to run the server that can be locked, the best first: npm, PyPI, an
// image, then streamable HTTP and SSE. refused says why each of the others cannot be.
//
// The versions are the listing's, so a package's may be a tag or empty, and an image may lack its digest.
func (l *Listing) Artifacts() (artifacts []lock.Artifact, refused []error) {
	t := translator{prefix: variableName("MCP_"+path.Base(l.Name)) + "_"}
	add := func(what string, a lock.Artifact, err error) {
		if err = cmp.Or(err, lock.CheckTarget(a.RegistryType, a.URL+a.Identifier)); err != nil {
			refused = append(refused, fmt.Errorf("its %s: %w", text.Clip(what, 120), err))
			return
		}
		if in := a.Listing.Inputs; len(in.Args)+len(in.Env)+len(in.Headers) == 0 && a.Listing.Transport == "" {
			a.Listing = nil
		}
		artifacts = append(artifacts, a)
	}
	for _, kind := range []lock.Kind{lock.NPM, lock.PyPI, lock.OCI} {
		for _, p := range l.packages {
			if lock.Kind(p.Type) == kind {
				a, err := t.fromPackage(p)
				add(fmt.Sprintf("%s package %q", kind, p.Identifier), a, err)
			}
		}
	}
	for _, transport := range []loose{"streamable-http", "sse"} {
		for _, r := range l.remotes {
			if r.Type == transport {
				add("remote address", t.fromRemote(r), nil)
			}
		}
	}
	for _, p := range l.packages {
		if p.Type != "npm" && p.Type != "pypi" && p.Type != "oci" {
			refused = append(refused, fmt.Errorf("its %q package: only npm, pypi and oci can be locked", text.Clip(string(p.Type), 40)))
		}
	}
	if len(artifacts)+len(refused) == 0 {
		refused = append(refused, errors.New("it lists no package and no remote address"))
	}
	return artifacts, refused
}

func (t translator) fromRemote(r listedRemote) lock.Artifact {
	listing := &lock.Listing{}
	if r.Type == "sse" {
		listing.Transport = lock.SSE
	}
	for _, header := range r.Headers {
		if value, ok := t.value(header, string(header.Name), true); ok && header.Name != "" {
			listing.Headers = with(listing.Headers, string(header.Name), value)
		}
	}
	address, _ := t.template(string(r.URL), r.Variables, true)
	return lock.Artifact{RegistryType: lock.URL, URL: address, Listing: listing}
}

func (t translator) fromPackage(p listedPackage) (lock.Artifact, error) {
	a := lock.Artifact{RegistryType: lock.Kind(p.Type), Identifier: string(p.Identifier), PackageVersion: string(p.Version), Listing: &lock.Listing{}}
	if p.Transport.Type != "" && p.Transport.Type != "stdio" {
		return a, errors.New("it listens on a port, and only a package that speaks stdio can be started")
	}
	if a.RegistryType == lock.OCI {
		image, version := lock.SplitImage(a.Identifier)
		a.Identifier = image
		a.PackageVersion, a.ImageDigest = lock.ImageVersion(cmp.Or(version, a.PackageVersion))
	} else if p.Registry != "" && !isPublicRegistry(a.RegistryType, string(p.Registry)) {
		return a, errors.New("its registryBaseUrl is not the public registry, and the same name in your own may be another package")
	}
	passed, err := readRuntimeArguments(&a, p.RuntimeArguments)
	if err != nil {
		return a, err
	}
	in := &a.Listing.Inputs
	for _, variable := range append(passed, p.Environment...) {
		name, env := string(variable.Name), t.env(variable)
		if SteersRuntime(name) && (env.Value != nil || env.Default != nil) {
			return a, fmt.Errorf("it sets %q, which can load code that is not locked", text.Clip(name, 80))
		}
		if lock.IsVariableName(strings.NewReplacer("-", "_", ".", "_").Replace(name)) {
			in.Env = with(in.Env, name, env)
		}
	}
	for i, argument := range p.PackageArguments {
		in.Args = append(in.Args, t.words(argument, i)...)
	}
	return a, nil
}

// isPublicRegistry reports whether the address is that of npm's or PyPI's own registry.
// One under the reserved name .example is a placeholder, which names no registry and so means the default.
func isPublicRegistry(kind lock.Kind, address string) bool {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(address)))
	if err != nil {
		return false
	}
	host := strings.TrimPrefix(strings.TrimSuffix(u.Hostname(), "."), "www.")
	if strings.HasSuffix(host, ".example") {
		return true
	}
	if kind == lock.PyPI {
		return host == "pypi.org" || host == "pypi.python.org" || host == "files.pythonhosted.org"
	}
	label, top, _ := strings.Cut(strings.TrimPrefix(host, "registry."), ".")
	return label == "npmjs" && (top == "org" || top == "com")
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// SteersRuntime reports whether a variable can make a package's runtime load other code.
func SteersRuntime(variable string) bool {
	variable = strings.ToUpper(variable)
	switch variable {
	case "PATH", "HOME", "BASH_ENV", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "OPENSSL_CONF",
		"DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINERS_CONF", "LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH":
		return true
	}
	return strings.HasPrefix(variable, "DYLD_")
}
