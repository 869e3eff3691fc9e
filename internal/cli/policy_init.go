package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

func init() {
	register(underPolicy, policyInitCommand)
	register(underPolicy, policySchemaCommand)
}

func policyInitCommand(a *app) *cobra.Command {
	var template string
	var force, dryRun bool
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write protect.cedar from a template",
		Example: "  mcpgate policy init\n  mcpgate policy init --template development --force",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			data, err := policy.Template(template)
			if err != nil {
				return err
			}
			root, settings, err := a.policySettings()
			if err != nil {
				return err
			}
			name := path.Clean(cmp.Or(settings.Cedar, lock.PolicyName))
			if path.Ext(name) != ".cedar" {
				name = path.Join(name, lock.PolicyName)
			}
			switch old, err := workspace.Dir(root).ReadFile(name); {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return err
			case bytes.Equal(text.LF(old), data):
				a.printf("%s is the %s template already", name, template)
				return nil
			case !force:
				return fmt.Errorf("%s exists\nhint: add --force to replace it, and --dry-run to read the template first", name)
			}
			if dryRun {
				a.progressf("would write %s:", name)
				_, err := a.stdout.Write(data)
				return err
			}
			if err := safefile.Apply(root, []safefile.Change{{Path: name, Data: data}}); err != nil {
				return err
			}
			a.printf("wrote %s from the %s template", name, template)
			a.progressf("agents are held to it once 'mcpgate hooks install' has run")
			return nil
		},
	}
	cmd.Flags().StringVar(&template, "template", "starter", "the template's `NAME`: "+strings.Join(policy.Templates(), ", "))
	cmd.Flags().BoolVar(&force, "force", false, "replace a policy that exists")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the policy, and write nothing")
	return cmd
}

func policySchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the Cedar schema of what rules can read",
		Example: "  mcpgate policy schema > protect.cedarschema",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(a.stdout, policy.Schema)
			return err
		},
	}
}
