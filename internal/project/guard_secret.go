package project

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/secrets"
)

// MCPMSecret returns what a placeholder of mcpm's stands for, if one of the user's own configs gives it to
// this command. Any repository's config could name a secret too, for a command of its choosing.
func MCPMSecret(command []string, placeholder string) (string, error) {
	configs, err := clients.ReadUser()
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(configs.Wrappable(), func(e *clients.Entry) bool {
		wrap, _ := clients.SplitWrap(e.Words())
		return slices.Equal(wrap.Command, command) && slices.Contains(mcpmPlaceholders(e), placeholder)
	}) {
		return "", errors.New("none of your own configs gives that secret of mcpm's to this command\n" +
			"hint: run 'mcpgate init --move-secrets', which binds it to this project's server")
	}
	return openMCPMSecret(placeholder)
}

func openMCPMSecret(placeholder string) (string, error) {
	store, err := secrets.LoadMCPM()
	if err != nil {
		return "", err
	}
	return store.Open(strings.TrimPrefix(placeholder, secrets.MCPMPrefix))
}

// mcpmPlaceholders returns those in an entry's variables, and in the one into which mcpm packs others.
func mcpmPlaceholders(e *clients.Entry) (placeholders []string) {
	for _, value := range e.Env {
		for part := range strings.SplitSeq(value, `"`) {
			if strings.HasPrefix(part, secrets.MCPMPrefix) {
				placeholders = append(placeholders, part)
			}
		}
	}
	slices.Sort(placeholders)
	return placeholders
}
