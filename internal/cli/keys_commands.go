package cli

import (
	"cmp"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() {
	register(underKeys, keysListCommand)
	register(underKeys, keysRotateCommand)
	register(underKeys, keysRevokeCommand)
}

func keysListCommand(a *app) *cobra.Command {
	var asJSON, asJWKS bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's signers and your own key",
		Example: "  mcpgate keys list\n  mcpgate keys list --jwks > keys.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			view, err := ledgerView(cmd.Context(), a.rootIfAny)
			if err != nil {
				return err
			}
			defer view.Close()
			keys := view.Keys(cmd.Context())
			switch {
			case asJSON:
				return printJSON(a, keys)
			case asJWKS:
				var signers []receipts.Signer
				for _, key := range keys {
					signers = append(signers, key.Signer)
				}
				_, err := a.stdout.Write(text.EscapeJSON(receipts.JWKS(signers)))
				return err
			case len(keys) == 0:
				a.progressf("no keys yet: yours is made for the first receipt")
				return nil
			}
			return printKeys(a, keys)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print as JSON")
	cmd.Flags().BoolVar(&asJWKS, "jwks", false, "print as a JSON Web Key Set, for another verifier")
	cmd.MarkFlagsMutuallyExclusive("json", "jwks")
	return cmd
}

func printKeys(a *app, keys []ledger.KnownKey) error {
	rows := [][]string{{"NAME", "ID", "SEGMENTS", "ADDED BY", "STATE"}}
	for _, key := range keys {
		state := "trusted"
		if key.Revoked != nil {
			state = "revoked on " + key.Revoked.At.Format(time.DateOnly)
		} else if !key.InProject {
			state = "local"
		}
		if key.Mine {
			state += ", yours"
		}
		rows = append(rows, []string{key.Name, key.ID, strconv.Itoa(key.Segments), cmp.Or(key.AddedBy, "-"), state})
	}
	return a.printTable(rows)
}

func keysRotateCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "rotate",
		Short:   "Replace your signing key; what the old one signed stays valid",
		Example: "  mcpgate keys rotate",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.rotateKey(dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would happen, and change nothing")
	return cmd
}

func (a *app) rotateKey(dryRun bool) error {
	r, err := ledger.Rotate(dryRun)
	switch {
	case err != nil:
		return err
	case dryRun && r.Old != "":
		a.printf("would replace your key %s", r.Old)
	case dryRun:
		a.printf("would make you a new key")
	default:
		a.printf("your key is now %s; the next commit with receipts adds it to the project", r.New)
		if r.SetAside != "" {
			a.printf("the corrupt key is kept as %s", r.SetAside)
		}
	}
	return nil
}

func keysRevokeCommand(a *app) *cobra.Command {
	var (
		reason string
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "revoke KEY",
		Short: "Stop trusting a key in this project; the segments that are here now stay valid",
		Long: "Stop trusting a key in this project; the segments that are here now stay valid.\n" +
			"If the key is your own, it is rotated too.",
		Example: "  mcpgate keys revoke 4cb5abf6ad79fbf5 --reason 'laptop lost'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			view, err := ledgerView(cmd.Context(), a.root)
			if err != nil {
				return err
			}
			defer view.Close()
			signer, mine, err := view.Revoke(args[0], reason, dryRun)
			if err != nil {
				return err
			}
			name, kept := signer.Key.Name(), text.Count(len(signer.Revoked.Keep), "segment")
			if dryRun {
				a.printf("would revoke %s, keeping %s", name, kept)
			} else {
				a.printf("revoked %s, keeping %s; commit %s", name, kept, receipts.SignerPath(name))
			}
			if mine {
				return a.rotateKey(dryRun)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "record `TEXT` as the reason")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would happen, and change nothing")
	return cmd
}
