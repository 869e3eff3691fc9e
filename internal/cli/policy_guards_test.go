package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/policy"
)

// Every command that writes has --dry-run, so a new one cannot be left out of the templates' guards unnoticed.
func TestTheStarterKeepsAgentsFromCommandsThatWrite(t *testing.T) {
	// These only tighten the guard, or write nothing that it rests on.
	harmless := []string{"hooks install", "hooks pre-commit", "guard enable", "guard unmute", "receipts seal", "receipts repair", "alias", "export", "publish scaffold"}
	data, err := policy.Template("starter")
	if err != nil {
		t.Fatal(err)
	}
	p, err := policy.Compile(policy.Sources{Files: []policy.Source{{Name: "starter", Data: data}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := func(line string, effect policy.Effect) {
		t.Helper()
		if d := p.Decide(policy.Call{Tool: "Bash", Input: policy.InputOf("Bash", line), Root: t.TempDir()}); d.Effect != effect {
			t.Errorf("%s: want %s, got %s; see own-commands in policy/templates/guards.cedar", line, effect, d.Effect)
		}
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		line := cmd.CommandPath()
		if cmd.Flags().Lookup("fix") != nil {
			want(line, policy.Allow)
			line += " --fix"
		}
		if cmd.Flags().Lookup("dry-run") != nil && !slices.Contains(harmless, strings.TrimPrefix(line, "mcpgate ")) {
			want(line, policy.Deny)
		}
		want(line+" --dry-run", policy.Allow)
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(new(app).rootCommand())
}
