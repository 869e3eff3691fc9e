package cli

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/policy"
)

func init() { register(underPolicy, policyExplainCommand) }

func policyExplainCommand(a *app) *cobra.Command {
	var choice policyChoice
	var call policy.Call
	var input, annotations string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [COMMAND | PATH | URL]",
		Short: "Show why a call gets its decision, without running it",
		Example: `  mcpgate policy explain 'npm test && git push --force'
  mcpgate policy explain --tool Write .mcp.json
  mcpgate policy explain --tool mcp__shop__refund --input '{"amount": 120}'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			call.Input, call.Annotations = jsontext.Value(input), jsontext.Value(annotations)
			switch {
			case len(args) > 0 && input == "":
				call.Input = policy.InputOf(call.Tool, args[0])
			case len(args) > 0 || input == "" && !cmd.Flags().Changed("tool"):
				return errors.New("give either one command, in quotes, or --input\nhint: mcpgate policy explain 'git push --force'")
			}
			for _, given := range []string{input, annotations} {
				if given != "" && !jsontext.Value(given).IsValid() {
					return errors.New("--input and --annotations take JSON\nhint: put it in single quotes: '{\"path\": \"a.txt\"}'")
				}
			}
			explanation, err := choice.explain(a, call)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a, explanation)
			}
			a.printExplanation(explanation)
			return nil
		},
	}
	choice.flags(cmd)
	cmd.Flags().StringVar(&call.Tool, "tool", "Bash", "the tool's `NAME`: Read, Write, WebFetch, mcp__server__tool…")
	cmd.Flags().StringVar(&input, "input", "", "the tool's whole input, as `JSON`")
	cmd.Flags().StringVar(&annotations, "annotations", "", "an MCP tool's annotations, as `JSON`")
	cmd.Flags().StringVar(&call.Agent, "agent", "", "the agent's `ID`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// explain judges a call that is made in the start folder.
func (c policyChoice) explain(a *app, call policy.Call) (policy.Explanation, error) {
	p, root, err := c.load(a)
	if err == nil {
		call.Root = root
		call.Dir, err = a.start()
	}
	switch {
	case err != nil:
		return policy.Explanation{}, err
	case c.path != "":
		return p.Explain(call), nil
	}
	return enforce.Explain(p, call)
}

func (a *app) printExplanation(e policy.Explanation) {
	a.printf("%s: %s", e.Effect, e.Reason)
	for _, part := range e.Parts {
		a.printf("")
		a.printf("  %-5s  %s", part.Effect, part.Subject)
		a.printf("         %s", part.Reason)
		for _, rule := range part.Rules[min(1, len(part.Rules)):] {
			a.printf("         and by %s", rule)
		}
		if len(part.Attributes) > 0 {
			a.printf("         %s", strings.Join(part.Attributes, ", "))
		}
	}
}
