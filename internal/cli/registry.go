package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/internal/web"
)

func init() { register(inServers, registryCommand) }

func registryCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "registry",
		Short:   "Show or choose the MCP registry that you use, in every project",
		Example: "  mcpgate registry\n  mcpgate registry set https://mcp.example.com --token",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return needsSubcommand(cmd, args)
			}
			return a.printRegistry(asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(registrySetCommand(a), registryResetCommand(a))
	return cmd
}

func (a *app) printRegistry(asJSON bool) error {
	s, err := registry.Current()
	if err != nil {
		return err
	}
	token, err := s.Token()
	if err != nil {
		return err
	}
	// The variable may hold a password.
	if u, _ := url.Parse(s.URL); u == nil || u.User != nil || u.RawQuery != "" {
		s.URL = web.Host(s.URL)
	}
	if asJSON {
		return printJSON(a, struct {
			registry.Setting
			Token bool `json:"token"`
		}{s, token != ""})
	}
	a.printf("The registry is %s (%s)%s.", s.URL, s.Source, either(token != "", ", with a token", ""))
	return nil
}

func registrySetCommand(a *app) *cobra.Command {
	var withToken, dryRun bool
	cmd := &cobra.Command{
		Use:     "set URL",
		Short:   "Use a private registry in the place of the public one",
		Example: "  mcpgate registry set https://mcp.example.com\n  pass show registry | mcpgate registry set https://mcp.example.com --token",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := registry.CheckAddress(args[0]); err != nil {
				return fmt.Errorf("%w\nhint: write it as in https://mcp.example.com, and give a token with --token", err)
			}
			if withToken && !dryRun {
				if err := a.storeRegistryToken(args[0]); err != nil {
					return err
				}
			}
			return a.chooseRegistry(args[0], dryRun)
		},
	}
	cmd.Flags().BoolVar(&withToken, "token", false, "store a bearer token for it, from a masked prompt or standard input")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func (a *app) storeRegistryToken(address string) error {
	token, err := a.readSecret("Token")
	if err != nil {
		return err
	}
	if token = strings.TrimSpace(token); strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return errors.New("a token is one word of ASCII\nhint: give it without \"Bearer\"")
	}
	return (&project.Project{Progress: a.progressf}).SetSecret(token, []secrets.Label{registry.TokenLabel(address)})
}

func registryResetCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "reset",
		Short:   "Use the public registry again, and forget the tokens",
		Example: "  mcpgate registry reset",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.chooseRegistry("", dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "write nothing")
	return cmd
}

func (a *app) chooseRegistry(address string, dryRun bool) error {
	if dryRun {
		a.printf("would use %s", cmp.Or(address, registry.Public))
		return nil
	}
	if err := registry.Choose(address); err != nil {
		return err
	}
	if os.Getenv("MCPGATE_REGISTRY") != "" {
		a.warn("the setting is saved, but MCPGATE_REGISTRY comes first wherever it is set")
	}
	return a.printRegistry(false)
}
