// Package cli is the command line. A command parses flags, calls one function and prints.
// Each lives in a file of its own, which adds it with [register].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
)

// The exit codes. Commands that stand in for another tool's keep that tool's.
const (
	exitFindings   = 1
	exitBadInput   = 2
	exitNotChecked = 3
)

// exitCode is returned by a command that has said all it has to say, to end with that code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A failure is an error that is the command's verdict, and not a wrong call. It exits 1.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Main runs the command that args name, and returns the process's exit code.
func Main(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	stopProgress := func() {}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// No client means all, which a script's unset variable must not.
		if f := cmd.Flags().Lookup("client"); f != nil && f.Changed && strings.Trim(f.Value.String(), "[]") == "" {
			return errors.New("--client is empty\nhint: name a client, or leave the flag out for all")
		}
		if cmd.GroupID == string(inServers) || cmd.GroupID == string(inProject) || cmd.HasParent() && cmd.Parent().GroupID == string(inServers) {
			a.outlastReader()
		}
		if streams(cmd) {
			debug.SetGCPercent(100) // in place of earlyhook's, since memory matters more to these
		}
		// Whatever reads a pipe writes to the same terminal, unseen by the spinner.
		if mayTakeLong(cmd) && styled(os.Stderr) && styled(os.Stdout) {
			stopProgress = a.showProgress()
		}
		return nil
	}
	cmd, err := root.ExecuteContextC(context.Background())
	stopProgress()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if wrong := cmd.ValidateArgs(cmd.Flags().Args()); wrong != nil && wrong.Error() == err.Error() && !strings.Contains(err.Error(), "hint:") {
		err = fmt.Errorf("%w\nhint: the form is '%s'; see '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
	}
	fmt.Fprintln(a.stderr, text.Red.If(coloured(os.Stderr), "error:"), text.InertLines(a.advise(strings.TrimSpace(safefile.Advise(err).Error()))))
	switch {
	case errors.As(err, new(failure)) || errors.Is(err, project.ErrRefused):
		return exitFindings
	case errors.Is(err, finding.ErrNotChecked):
		return exitNotChecked
	}
	return exitBadInput
}

// streams reports whether the command handles frames for as long as they come.
func streams(cmd *cobra.Command) bool {
	return slices.Contains([]string{"run", "guard run", "guard inspect", "serve"}, nameOf(cmd))
}

// nameOf returns the words that a user types for the command, after the program's name.
func nameOf(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// Command returns the whole command line, printing its results to stdout. The man pages are made from it.
func Command(stdout io.Writer) *cobra.Command {
	return (&app{stdin: os.Stdin, stdout: stdout, stderr: os.Stderr}).rootCommand()
}

// A place is where a command goes: under a heading of the top-level help, or under a parent command.
type place string

const (
	inProject place = "Project"
	inServers place = "Servers"
	inRuntime place = "Runtime"
	inPolicy  place = "Policy"
	inLedger  place = "Ledger"

	underGuard    place = "guard"
	underHooks    place = "hooks"
	underPolicy   place = "policy"
	underReceipts place = "receipts"
	underKeys     place = "keys"
	underSecrets  place = "secrets"
)

var parents = []struct {
	name, heading  place
	short, example string
}{
	{underSecrets, inServers, "Keep servers' secrets, encrypted, outside the repository", "secrets list"},
	{underGuard, inRuntime, "Inspect and control the relay between clients and servers", "guard status"},
	{underHooks, inPolicy, "Install or remove the git hook and the agents' hooks", "hooks install"},
	{underPolicy, inPolicy, "Write, check and explain the Cedar policy", "policy explain 'git push --force'"},
	{underReceipts, inLedger, "Verify, read and maintain the ledger of signed receipts", "receipts log --since 2h"},
	{underKeys, inLedger, "List, rotate and revoke signing keys", "keys list"},
}

var registered = map[place][]func(*app) *cobra.Command{}

// register adds a command. Call it from init, and do nothing else there: the hook starts on every tool call.
func register(at place, build func(*app) *cobra.Command) {
	registered[at] = append(registered[at], build)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mcpgate",
		Short:         "Declare, lock and enforce what AI agents may use and do in a repository",
		Example:       "  mcpgate init      # adopt the servers that this repository's clients have\n  mcpgate verify    # check them, as CI will\n  mcpgate doctor    # find out why something does not work",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nhint: see '%s --help'", err, cmd.CommandPath())
	})
	root.Flags().BoolP("version", "V", false, "print the version")
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "start in `DIR`, not in the working directory")

	add := func(cmd *cobra.Command, heading place) {
		if cmd.GroupID = string(heading); !root.ContainsGroup(cmd.GroupID) {
			root.AddGroup(&cobra.Group{ID: cmd.GroupID, Title: cmd.GroupID + ":"})
		}
		root.AddCommand(cmd)
	}
	for _, heading := range []place{inProject, inServers, inRuntime, inPolicy, inLedger} {
		for _, build := range registered[heading] {
			add(build(a), heading)
		}
	}
	for _, p := range parents {
		parent := &cobra.Command{Use: string(p.name), Short: p.short, Example: "  mcpgate " + p.example, RunE: needsSubcommand}
		if p.name == underGuard {
			parent.RunE = a.bareGuard
		}
		for _, build := range registered[p.name] {
			parent.AddCommand(build(a))
		}
		if parent.HasSubCommands() {
			add(parent, p.heading)
		}
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(completionsCommand(a))
	a.addCompletions(root)
	return root
}

// needsSubcommand makes a misspelt subcommand an error, where cobra would print help and exit 0.
func needsSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	return fmt.Errorf("unknown command %q\nhint: did you mean '%s %s'?", args[0], cmd.CommandPath(), text.Nearest(args[0], known))
}
