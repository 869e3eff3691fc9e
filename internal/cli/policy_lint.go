package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/policy"
)

func init() { register(underPolicy, policyLintCommand) }

func policyLintCommand(a *app) *cobra.Command {
	var choice policyChoice
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "lint [PATH]",
		Short:   "Find rules that can never match, would fail, or permit everything",
		Example: "  mcpgate policy lint\n  mcpgate policy lint policies/ --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				choice.path = args[0]
			}
			p, root, err := choice.load(a)
			check := report.PolicyCheck{Noun: "rule", Files: choice.files(root)}
			if f, ok := policy.Invalid(err); ok && !errors.Is(err, fs.ErrNotExist) {
				check.Findings = []finding.Finding{f}
			} else if err != nil {
				return err
			} else {
				check.Findings, check.Checked = p.Lint(), p.Len()
			}
			return a.printPolicyCheck(check, asJSON)
		},
	}
	choice.flags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
