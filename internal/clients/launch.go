package clients

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/lock"
)

const program = "mcpgate"

// guarded returns the launch that starts the server through mcpgate, with the variables that the
// client would not otherwise pass on.
func (c *Client) guarded(p *lock.Pinned, pin string, opts Options) Launch {
	l := Launch{
		Command: cmp.Or(opts.Program, program),
		Args:    append([]string{"run", p.Name, "--pin", pin}, opts.RunArgs...),
		Env:     map[string]string{},
	}
	names := p.Variables()
	for _, ref := range p.References() {
		if ref.Scope == lock.Input && c.input != "" {
			l.Env[lock.InputVariable(ref.Name)] = ref.String()
		} else if ref.Scope == lock.Input {
			names = append(names, lock.InputVariable(ref.Name))
		}
	}
	for _, name := range names {
		if !c.inherits && lock.IsVariableName(name) {
			l.Env[name] = variable(name)
		}
	}
	return l
}

// direct returns the launch that starts the pinned version without mcpgate.
func (c *Client) direct(p *lock.Pinned) Launch {
	in, a := p.Inputs, p.Artifact
	if a.RegistryType == lock.URL {
		return Launch{URL: a.URL, Headers: in.Headers, Transport: p.Source.Transport}
	}
	l := Launch{Env: map[string]string{}, Cwd: in.Cwd, EnvFile: in.EnvFile}
	for name, env := range in.Env {
		switch {
		case env.Value != nil:
			l.Env[name] = *env.Value
		case env.Default != nil && c.defaults && !strings.ContainsAny(*env.Default, "{}"):
			l.Env[name] = lock.Part{Scope: lock.Environment, Name: name, Default: env.Default}.String()
		case env.Default != nil:
			l.Env[name] = *env.Default
		case env.Required && c.env != "" || !c.inherits:
			// A client that inherits needs no mention of an optional variable, and would pass it
			// on unexpanded if it were unset.
			l.Env[name] = variable(name)
		}
	}
	var words []string
	switch a.RegistryType {
	case lock.NPM:
		words = npx(p)
	case lock.PyPI:
		words = uvx(p)
	case lock.OCI:
		words = containerRun(p)
	default:
		words = []string{cmp.Or(p.Source.Command, a.Identifier)}
	}
	l.Command, l.Args = words[0], append(words[1:], in.Args...)
	return l
}

func npx(p *lock.Pinned) []string {
	spec := p.Artifact.Identifier + "@" + p.Artifact.PackageVersion
	if p.Source.Bin == "" && len(p.Source.With) == 0 {
		return []string{"npx", "-y", spec}
	}
	words := []string{"npx", "-y", "--package", spec}
	for _, with := range p.Source.With {
		words = append(words, "--package", with)
	}
	return append(words, cmp.Or(p.Source.Bin, p.Artifact.Bin))
}

func uvx(p *lock.Pinned) []string {
	words, spec := []string{"uvx"}, p.Artifact.Identifier
	if p.Source.Python != "" {
		words = append(words, "--python", p.Source.Python)
	}
	for _, with := range p.Source.With {
		words = append(words, "--with", with)
	}
	if len(p.Source.Extras) > 0 {
		spec += "[" + strings.Join(p.Source.Extras, ",") + "]"
	}
	spec += "==" + p.Artifact.PackageVersion
	if bin := cmp.Or(p.Source.Bin, p.Artifact.Bin); bin != "" && bin != p.Artifact.Identifier {
		return append(words, "--from", spec, bin)
	}
	return append(words, spec)
}

func containerRun(p *lock.Pinned) []string {
	words := []string{cmp.Or(string(p.Source.Engine), "docker"), "run", "-i", "--rm"}
	for _, name := range slices.Sorted(maps.Keys(p.Inputs.Env)) {
		words = append(words, "-e", name)
	}
	return append(append(words, p.Inputs.EngineArgs...), p.Artifact.Identifier+"@"+p.Artifact.ImageDigest)
}
