package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// A policyChoice is the flags by which the policy commands pick a policy other than the project's.
type policyChoice struct {
	path, context string
	// optional lets a project have no policy.
	optional bool
}

func (c *policyChoice) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.path, "policy", "", "use the Cedar file or folder at `PATH`, not the project's")
	cmd.Flags().StringVar(&c.context, "context", "", "add the operator's attributes in this `JSON` object")
}

// policySettings returns the project's root and settings or, outside a project, the start folder and none.
func (a *app) policySettings() (root string, settings lock.Policy, err error) {
	if root, err = a.root(); errors.Is(err, workspace.ErrNoProject) {
		root, err = a.start()
		return root, settings, err
	} else if err != nil {
		return "", settings, err
	}
	manifest, err := lock.LoadManifest(workspace.Dir(root), lock.ManifestName)
	if err == nil {
		settings = manifest.Policy
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return root, settings, err
}

// load compiles the chosen policy, and returns it with the project's root.
func (c policyChoice) load(a *app) (*policy.Policy, string, error) {
	root, settings, err := a.policySettings()
	if err != nil {
		return nil, "", err
	}
	context := maps.Collect(maps.All(settings.Context))
	if c.context != "" {
		var given map[string]jsontext.Value
		if err := json.Unmarshal([]byte(c.context), &given); err != nil {
			return nil, "", fmt.Errorf("--context: %w\nhint: give an object, such as '{\"trust_tier\":\"evidenced\"}'", err)
		}
		for name, raw := range given {
			context[name] = lock.Attribute(raw)
		}
	}
	var sources policy.Sources
	if c.path != "" {
		sources, err = policy.ReadPath(a.path(c.path))
	} else if sources, err = policy.Read(workspace.Dir(root), settings.Cedar); err == nil && len(sources.Files) == 0 && !c.optional {
		err = fmt.Errorf("no %s here, so agents may do anything\nhint: run 'mcpgate policy init'", lock.PolicyName)
	}
	if err != nil {
		return nil, root, err
	}
	p, err := policy.Compile(sources, context)
	return p, root, err
}

// files reads the chosen policy's files by the names that its findings give them.
func (c policyChoice) files(root string) lock.Files {
	if c.path != "" {
		return policy.Anywhere{}
	}
	return workspace.Dir(root)
}

// printPolicyCheck ends lint and test.
func (a *app) printPolicyCheck(check report.PolicyCheck, asJSON bool) error {
	format := report.Text
	if asJSON {
		format = report.JSON
	}
	if err := check.Write(a.stdout, format); err != nil {
		return err
	}
	if finding.Fails(check.Findings) {
		return exitCode(exitFindings)
	}
	return nil
}
