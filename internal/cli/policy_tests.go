package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/policy"
)

func init() { register(underPolicy, policyTestCommand) }

func policyTestCommand(a *app) *cobra.Command {
	var choice policyChoice
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "test [FILE]",
		Short: "Check that the calls in protect.test.yaml get the decisions it expects",
		Long: `Check that the calls in a file get the decisions it expects. Nothing is run.
The file is protect.test.yaml beside protect.cedar, or policy.test.yaml in a policy folder:

  version: "1"
  tests:
    - {command: git status, expect: allow}
    - {tool: Write, path: protect.cedar, expect: deny, rule: own-guard}`,
		Example: "  mcpgate policy test\n  mcpgate policy test --policy next.cedar protect.test.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			p, root, err := choice.load(a)
			if err != nil {
				return err
			}
			name, files := p.Sources().TestsPath(), choice.files(root)
			if len(args) > 0 {
				name, files = a.path(args[0]), policy.Anywhere{}
			}
			data, err := files.ReadFile(name)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("no %s\nhint: write one; 'mcpgate policy test --help' shows how", name)
			} else if err != nil {
				return err
			}
			count, failures, err := p.Test(name, data)
			if err != nil {
				return err
			}
			return a.printPolicyCheck(report.PolicyCheck{Checked: count, Noun: "test", Findings: failures, Files: files}, asJSON)
		},
	}
	choice.flags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
