package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

// callsIn returns the arguments of each call of mcpgate in a shell script.
func callsIn(t *testing.T, script string) (calls [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "mcpgate" {
			continue
		}
		args, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(func(name string) string { return "$" + name })}, call.Args[1:]...)
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, args)
	}
	return calls
}

// parse does all that cobra does before it runs a command, and returns that command's path.
func parse(args []string) (string, error) {
	cmd, rest, err := new(app).rootCommand().Find(args)
	for _, step := range []func() error{
		func() error { return cmd.ParseFlags(rest) },
		func() error { return cmd.ValidateArgs(cmd.Flags().Args()) },
		cmd.ValidateRequiredFlags, cmd.ValidateFlagGroups,
	} {
		if err == nil {
			err = step()
		}
	}
	return cmd.CommandPath(), err
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range allCommands(new(app).rootCommand()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			shown := false
			for _, args := range callsIn(t, cmd.Example) {
				path, err := parse(args)
				if err != nil {
					t.Errorf("mcpgate %q: %v", args, err)
				}
				shown = shown || strings.HasPrefix(path+" ", cmd.CommandPath()+" ")
			}
			if !shown {
				t.Error("no example calls it")
			}
		})
	}
}

func TestAWrongExampleDoesNotParse(t *testing.T) {
	for _, line := range []string{"verify --ofline", "verify extra", "run files", "verify --json --sarif", "verfy"} {
		if _, err := parse(strings.Fields(line)); err == nil {
			t.Errorf("%q parses", line)
		}
	}
}

func TestArgumentKinds(t *testing.T) {
	for _, c := range []struct {
		use  string
		n    int
		want []string
	}{
		{"up", 0, nil},
		{"why NAME", 0, []string{"NAME"}},
		{"why NAME", 1, nil},
		{"logout NAME|URL", 0, []string{"NAME", "URL"}},
		{"lock [--update [NAME…]]", 3, []string{"NAME"}},
		{"run NAME --pin DIGEST", 1, nil},
		{"run [--server-name NAME] -- COMMAND [ARG…]", 0, []string{"COMMAND"}},
		{"explain [COMMAND | PATH | URL]", 0, []string{"COMMAND", "PATH", "URL"}},
		{"verify PATH...", 2, []string{"PATH"}},
		{"alias [ALIAS SERVER]", 1, []string{"SERVER"}},
	} {
		if got := argumentKinds(c.use, c.n); !slices.Equal(got, c.want) {
			t.Errorf("argument %d of %q is %q, want %q", c.n, c.use, got, c.want)
		}
	}
}

func TestUsageListsEveryCommand(t *testing.T) {
	page := string(testkit.Read(t, filepath.Join(testkit.Root(), "docs", "usage.md")))
	for _, cmd := range new(app).rootCommand().Commands() {
		if !cmd.Hidden && !strings.Contains(page, "`"+cmd.Name()+"`") && !strings.Contains(page, "`"+cmd.Name()+" ") {
			t.Errorf("docs/usage.md does not list %q", cmd.Name())
		}
	}
}
