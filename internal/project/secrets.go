package project

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/keychain"
	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// ErrNoSecret means that the project has no secret of that server and name.
var ErrNoSecret = errors.New("no such secret")

// readers returns each form of the server, as far as it is known without a current lock.
func readers(stack lock.Stack, name string) ([]*lock.Pinned, error) {
	server, err := stack.Manifest.Server(name)
	if err != nil {
		return nil, err
	}
	entry := &lock.Entry{Artifact: lock.Artifact{RegistryType: server.Kind(), Identifier: server.Target(), URL: server.URL}}
	if server.Unmanaged != "" || server.Kind() == lock.Registry {
		if _, err := stack.Pinned(name, ""); err != nil {
			return nil, err
		}
		entry = stack.Entry(name)
	}
	var forms []*lock.Pinned
	for _, client := range append([]string{""}, server.Variants()...) {
		forms = append(forms, stack.Manifest.Pin(name, client, entry))
	}
	return forms, nil
}

// variablesOf returns, sorted, the variables that a server reads in any client. One that cannot be started reads none.
func variablesOf(stack lock.Stack, server string) (variables []string) {
	forms, _ := readers(stack, server)
	for _, form := range forms {
		variables = append(variables, form.Variables()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(variables)))
}

// Variables returns those that a secret can be stored for, as far as the project can be read.
func (p *Project) Variables(server string) []string {
	stack, _ := p.Load()
	if stack.Manifest == nil {
		return nil
	}
	return variablesOf(stack, server)
}

// SecretLabels returns what a value of the server's variable would be stored under.
func (p *Project) SecretLabels(server, variable string) ([]secrets.Label, error) {
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	if s := stack.Manifest.Servers[server]; s != nil && !s.Guarded() {
		return nil, fmt.Errorf("server %q has 'guard: false', and only 'mcpgate run' can hand it a secret\nhint: remove that line, or set %s in your environment", server, variable)
	}
	return p.secretLabels(stack, server, variable)
}

func (p *Project) secretLabels(stack lock.Stack, server, variable string) ([]secrets.Label, error) {
	forms, err := readers(stack, server)
	if err != nil {
		return nil, err
	}
	var labels []secrets.Label
	var known []string
	for _, form := range forms {
		label := secrets.Label{Binding: launch.SecretBinding(p.Root, form, variable), Server: server}
		if known = append(known, form.Variables()...); slices.Contains(form.Variables(), variable) && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	if labels != nil {
		return labels, nil
	}
	hint := "declare it under the server's env:, and run 'mcpgate up'"
	if known != nil {
		hint = fmt.Sprintf("did you mean %s? Otherwise %s", text.Nearest(variable, known), hint)
	}
	// The word that was typed may be the secret itself, in the wrong place.
	return nil, fmt.Errorf("server %q reads no variable of that name\nhint: %s", server, hint)
}

// Secrets describes the project's stored secrets: all, or a server's, or one variable's.
func (p *Project) Secrets(server, variable string) ([]secrets.Label, error) {
	labels, err := secrets.List(home.Identity(p.Root))
	labels = slices.DeleteFunc(labels, func(l secrets.Label) bool {
		return server != "" && l.Server != server || variable != "" && l.Name != variable
	})
	if err == nil && variable != "" && len(labels) == 0 {
		return nil, fmt.Errorf("%w\nhint: 'mcpgate secrets list' shows those of this project", ErrNoSecret)
	}
	return labels, err
}

// TakeMCPMSecrets copies from mcpm's store the values of the variables that the servers read and that
// have none here. It returns what they are stored under.
func (p *Project) TakeMCPMSecrets(dryRun bool) (taken []secrets.Label, err error) {
	old, err := secrets.LoadMCPM()
	if err != nil || len(old) == 0 {
		return nil, err
	}
	stack, err := p.Load()
	if err != nil {
		return nil, err
	}
	var errs []error
	for _, server := range stack.Manifest.Names() {
		for _, variable := range variablesOf(stack, server) {
			name := old.Find(server, variable)
			if _, err := p.Secrets(server, variable); name == "" || !errors.Is(err, ErrNoSecret) {
				continue
			}
			labels, err := p.secretLabels(stack, server, variable)
			if err == nil && !dryRun {
				err = p.storeSecret(stack, server, variable, secrets.MCPMPrefix+name)
			}
			if errs = append(errs, err); err == nil {
				taken = append(taken, labels...)
			}
		}
	}
	return taken, errors.Join(errs...)
}

// storeValues stores values, given by server and variable.
func (p *Project) storeValues(stack lock.Stack, values map[string]map[string]string) error {
	for _, server := range slices.Sorted(maps.Keys(values)) {
		for _, variable := range slices.Sorted(maps.Keys(values[server])) {
			if err := p.storeSecret(stack, server, variable, values[server][variable]); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeSecret stores a value, or the one in mcpm's store that it names.
func (p *Project) storeSecret(stack lock.Stack, server, variable, value string) error {
	labels, err := p.secretLabels(stack, server, variable)
	if err != nil {
		return err
	}
	if name, ok := strings.CutPrefix(value, secrets.MCPMPrefix); ok {
		old, err := secrets.LoadMCPM()
		if err == nil {
			value, err = old.Open(name)
		}
		if err != nil {
			return err
		}
	}
	return p.SetSecret(value, labels)
}

// SetSecret stores a value, and tells the user if its key is not in the system's keychain.
func (p *Project) SetSecret(value string, labels []secrets.Label) error {
	place, err := secrets.Set(value, labels...)
	if err == nil && place != keychain.System {
		p.Progress("note: no keychain is in reach, so the key that encrypts %s is in %s", labels[0].Name, place)
	}
	return err
}
