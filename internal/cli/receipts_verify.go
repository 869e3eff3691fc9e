package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() { register(underReceipts, receiptsVerifyCommand) }

func receiptsVerifyCommand(a *app) *cobra.Command {
	const bare = "-" // --replay-chain, with its file as an argument
	var (
		check            receiptCheck
		previous, replay string
		mode             string
		stdin            bool
	)
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Check the signatures, links and seals of receipts in files or folders",
		Long: "Check the signatures, links and seals of receipts: mcpgate's, protect-mcp's and older shapes.\n" +
			"With no key given it trusts the project's signers and your own key, never one in a receipt.\n\n" +
			"Exit codes: 0 valid, 1 tampered with, 2 malformed or not checkable.",
		Example: "  mcpgate receipts verify receipts\n  mcpgate receipts verify --jwks keys.json --replay-chain receipts.jsonl",
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if mode != "receipt" {
				return fmt.Errorf("--mode %q is not supported\nhint: only receipts are verified, in any shape, so leave the flag out", mode)
			}
			for _, name := range lenientFlags() {
				if cmd.Flags().Changed(name) {
					return fmt.Errorf("--%s would pass what proves nothing, and is not supported\nhint: leave it out, and give the signer's key with --key or --jwks", name)
				}
			}
			if check.chain = check.chain || replay != ""; replay != "" && replay != bare {
				paths = append(paths, replay)
			}
			if stdin {
				paths = append(paths, "-")
			}
			var files ledger.Selection
			for _, path := range paths {
				if path == "-" {
					files.Files = append(files.Files, receipts.File{Name: "stdin", Open: func() (io.ReadCloser, error) { return io.NopCloser(a.stdin), nil }})
				} else if err := files.Add(path, a.path(path)); err != nil {
					return err
				}
			}
			if len(files.Files) == 0 {
				return errors.New("no receipts to verify\nhint: name a file, or a folder with .json or .jsonl files; 'mcpgate receipts audit' checks this project's")
			}
			if previous != "" {
				if check.previous, err = ledger.ReadReceipt(a.path(previous)); err != nil {
					return err
				}
			}
			return check.run(cmd, a, &files)
		},
	}
	check.flags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&previous, "previous", "", "demand that the first receipt follows the one in `FILE`")
	flags.BoolVar(&check.chain, "chain", false, "demand that the files link up with each other, as the lines of each must")
	flags.StringVar(&replay, "replay-chain", "", "the same as --chain")
	flags.Lookup("replay-chain").NoOptDefVal = bare
	flags.BoolVar(&stdin, "stdin", false, "read receipts from standard input")
	flags.BoolVar(&check.window, "require-key-window", false, "demand that each key has a valid_from or a valid_until")
	// The other verifier's flags that ask for what always happens here, or never does.
	flags.StringVar(&mode, "mode", "receipt", "")
	flags.Lookup("mode").Hidden = true
	for _, name := range append(lenientFlags(), "bundle", "strict", "verbose") {
		flags.Bool(name, false, "")
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

func lenientFlags() []string {
	return []string{"allow-embedded-key", "trust-bundle-keys", "allow-payload-only-links", "allow-legacy-canonicalization"}
}

// A receiptCheck is what 'receipts verify' and 'receipts audit' share.
type receiptCheck struct {
	trust                 ledger.Trust
	keySet                string
	previous              *receipts.Receipt
	chain, window, asJSON bool
}

func (c *receiptCheck) flags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&c.trust.Key, "key", "k", "", "trust only the Ed25519 public key with these 64 `HEX` digits")
	cmd.Flags().StringVar(&c.keySet, "jwks", "", "trust only the JSON Web Key Set at `PATH`, a file or a URL")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print as JSON")
}

func (c *receiptCheck) run(cmd *cobra.Command, a *app, files *ledger.Selection) error {
	// An unset variable in a script must not widen the trust.
	for name, value := range map[string]string{"key": c.trust.Key, "jwks": c.keySet} {
		if value == "" && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s is empty\nhint: give a value, or leave the flag out", name)
		}
	}
	verifier, err := c.verifier(cmd.Context(), a)
	if errors.Is(err, finding.ErrNotChecked) {
		return errors.New(err.Error()) // here, 2 stands for all that could not be checked
	} else if err != nil {
		return err
	}
	verifier.Previous, verifier.Chain, verifier.RequireWindow = c.previous, c.chain, c.window
	summary, err := files.Verify(verifier)
	if err != nil {
		return err
	}
	summary.KeySource = c.trust.Source()
	if !c.asJSON {
		printReceiptSummary(a, summary)
	} else if err := printJSON(a, summary); err != nil {
		return err
	}
	switch summary.Verdict {
	case receipts.Invalid:
		return exitCode(exitFindings)
	case receipts.Undecidable:
		return exitCode(exitBadInput)
	}
	return nil
}

func (c *receiptCheck) verifier(ctx context.Context, a *app) (_ *receipts.Verifier, err error) {
	if c.keySet != "" && c.trust.Key == "" {
		data, err := a.readKeySet(ctx, c.keySet)
		if err != nil {
			return nil, err
		}
		c.trust.JWKS = append([]byte{}, data...) // never nil, or an empty reply would widen the trust
	}
	if c.trust.Root, err = a.rootIfAny(); err != nil {
		return nil, err
	}
	return c.trust.Verifier(ctx)
}

// readKeySet reads a file or a URL. It is not the ledger's job, since the hook imports that package
// and must not wait for net/http to start.
func (a *app) readKeySet(ctx context.Context, source string) ([]byte, error) {
	if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
		return safefile.Read(a.path(source))
	}
	if err := lock.CheckURL(source); err != nil {
		return nil, fmt.Errorf("--jwks: %w\nhint: give an https address, or a file", err)
	}
	response, err := web.Do(ctx, web.Request{URL: source})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// rootIfAny is [app.root] for a command that also works outside a project, where it gives "".
func (a *app) rootIfAny() (string, error) {
	root, err := a.root()
	if errors.Is(err, workspace.ErrNoProject) {
		return "", nil
	}
	return root, err
}

func printReceiptSummary(a *app, s *ledger.Summary) {
	const shown = 20
	list := func(problems []receipts.Problem) {
		for _, p := range problems[:min(len(problems), shown)] {
			kind := p.Code.Kind()
			if p.Verdict == receipts.Valid {
				kind = "note"
			}
			a.printf("%s: %s: %s (%s)", finding.Span{File: p.File, Line: p.Line}, kind, p.Message, p.Code)
		}
		if len(problems) > shown {
			a.printf("… and more; --json lists them")
		}
	}
	list(s.Remarks)
	list(s.Problems)
	counts := []string{fmt.Sprintf("%d of %s verified", s.Verified, text.Count(s.Total, "receipt"))}
	if s.Failed > 0 {
		counts = append(counts, fmt.Sprintf("%d failed", s.Failed))
	}
	if s.Undecidable > 0 {
		counts = append(counts, fmt.Sprintf("%d not checkable", s.Undecidable))
	}
	a.printf("%s: %s, in %s", s.Verdict, strings.Join(counts, ", "), text.Count(s.Chains, "chain"))
	if s.Code.Kind() == receipts.NoKey.Kind() {
		a.progressf("hint: give the signer's public key with --key or --jwks, from a source that you trust")
	}
}
