package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/oauth"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(inRuntime, loginCommand)
	register(inRuntime, logoutCommand)
}

func loginCommand(a *app) *cobra.Command {
	var file string
	var noBrowser, dryRun bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a remote server, so that the relay and 'lock' can reach it",
		Long: "Sign in to a remote server in the browser. To guard a server that has 'guard: false', sign in,\n" +
			"remove that line, and run 'mcpgate lock' and 'mcpgate up'. A server that does not register\n" +
			"clients by itself needs 'oauth: {clientId: ID, callbackPort: PORT}' in the manifest.",
		Example: "  mcpgate login tracker\n  mcpgate login tracker --dry-run    # only say where the sign-in would be",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			remote, err := a.remote(ctx, file, args[0])
			if err != nil {
				return err
			}
			provider, err := remote.Provider(ctx)
			if err != nil {
				return err
			}
			a.printf("%s is at %s, and signs in through %s (scopes: %s)",
				args[0], web.Host(remote.Address), provider.Issuer, cmp.Or(strings.Join(provider.Scopes, " "), "its default"))
			if len(provider.Unasked) > 0 {
				a.progressf("warning: it has refused calls for want of %s, which its oauth.scopes leave out", strings.Join(provider.Unasked, " "))
			}
			if dryRun {
				return nil
			}
			place, err := provider.Login(ctx, func(address string) {
				a.progressf("Open this address to sign in: %s", address)
				if !noBrowser && oauth.OpenBrowser(address) != nil {
					a.progressf("No browser could be started; $BROWSER names one.")
				}
			})
			if err != nil {
				return err
			}
			a.printf("signed in to %s; the tokens are in %s", args[0], place)
			if remote.Next != "" {
				a.progressf("next: %s", remote.Next)
			}
			return nil
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address to open")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "ask the server how to sign in, and stop there")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "give up after this `DURATION`")
	return cmd
}

func logoutCommand(a *app) *cobra.Command {
	var file string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "logout NAME|URL",
		Short:   "Delete and revoke the tokens of a remote server",
		Example: "  mcpgate logout tracker\n  mcpgate logout https://mcp.example.com/mcp    # one that is no longer declared",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, address := web.Host(args[0]), args[0]
			if lock.CheckURL(address) != nil {
				remote, err := a.remote(cmd.Context(), file, args[0])
				if err != nil {
					return err
				}
				name, address = args[0], remote.Address
			}
			switch signedIn, err := oauth.SignedIn(address); {
			case err != nil:
				return err
			case !signedIn:
				a.printf("not signed in to %s", name)
				return nil
			case dryRun:
				a.printf("would sign out of %s", name)
				return nil
			}
			revoked, err := oauth.Logout(cmd.Context(), address)
			if err != nil {
				return err
			}
			if a.printf("signed out of %s", name); !revoked {
				a.progressf("The server has not revoked the tokens; withdraw mcpgate's access in your account there.")
			}
			return nil
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say whether there is a sign-in")
	return cmd
}

func (a *app) remote(ctx context.Context, file, name string) (*project.Remote, error) {
	p, err := a.project(file)
	if err != nil {
		return nil, err
	}
	return p.Remote(ctx, p.ServerName(name))
}
