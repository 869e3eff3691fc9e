package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

func completionsCommand(a *app) *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:     "completions SHELL",
		Aliases: []string{"completion"},
		Short:   "Print the completion script for bash, zsh, fish or powershell",
		Example: `  source <(mcpgate completions bash)    # in ~/.bashrc; needs the bash-completion package
  source <(mcpgate completions zsh)     # in ~/.zshrc, after compinit
  mcpgate completions fish > ~/.config/fish/completions/mcpgate.fish
  mcpgate completions powershell | Out-String | Invoke-Expression    # in $PROFILE`,
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); strings.Join(args, " ") {
			case "bash":
				return root.GenBashCompletionV2(a.stdout, true)
			case "zsh":
				return root.GenZshCompletion(a.stdout)
			case "fish":
				return root.GenFishCompletion(a.stdout, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.stdout)
			}
			// mcpm exits 1 here.
			return failure{fmt.Errorf("there are no completions for %q\nhint: name one of %s", strings.Join(args, " "), strings.Join(shells, ", "))}
		},
	}
}

// addCompletions goes by what the help says: an argument called NAME or SERVER is a server's name,
// unless the command has a completer of its own.
func (a *app) addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = a.completeArgument
	}
	for name, values := range map[string]func(*cobra.Command) []string{
		"server":   a.serverNames,
		"profile":  a.profileNames,
		"client":   func(*cobra.Command) []string { return lock.ClientIDs },
		"template": func(*cobra.Command) []string { return policy.Templates() },
		"format":   func(cmd *cobra.Command) []string { return choicesIn(cmd.Flag("format").Usage) },
	} {
		if cmd.Flags().Lookup(name) != nil {
			// The only error is that the flag has a completer already, which stays.
			_ = cmd.RegisterFlagCompletionFunc(name, func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return offer(values(cmd), typed)
			})
		}
	}
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch kinds := argumentKinds(cmd.Use, len(args)); {
	case slices.Contains(kinds, "NAME") && cmd.Parent().Name() == string(underSecrets) && len(args) > 0:
		return offer(a.variableNames(cmd, args[0]), typed)
	case len(args) == 0 && cmd.Parent() == cmd.Root() && slices.Contains([]string{"install", "info", "why"}, cmd.Name()):
		return offer(append(a.serverNames(cmd), listedNames(typed)...), typed)
	case slices.Contains(kinds, "NAME") || slices.Contains(kinds, "SERVER"):
		return offer(slices.DeleteFunc(a.serverNames(cmd), func(name string) bool { return slices.Contains(args, name) }), typed)
	case slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains([]string{"PATH", "FILE", "COMMAND", "ARG"}, kind) }):
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// argumentKinds returns what a usage line allows as its nth argument: NAME and URL, for the first of "logout NAME|URL".
func argumentKinds(use string, n int) []string {
	var kinds []string
	words := strings.Fields(strings.ReplaceAll(use, " | ", "|"))
	for i := 1; i < len(words); i++ {
		switch word := strings.Trim(words[i], "[]"); {
		case !strings.HasPrefix(word, "-"):
			kinds = append(kinds, strings.ReplaceAll(word, "...", "…"))
		case word != "--" && !strings.HasSuffix(words[i], "]") && i+1 < len(words) && words[i+1][0] != '[':
			i++ // the flag's value
		}
	}
	if n >= len(kinds) {
		if n = len(kinds) - 1; n < 0 || !strings.HasSuffix(kinds[n], "…") {
			return nil
		}
	}
	return strings.Split(strings.TrimSuffix(kinds[n], "…"), "|")
}

// choicesIn reads the list that ends a flag's help, as in "print as FORMAT: text, json or html".
func choicesIn(usage string) []string {
	_, list, _ := strings.Cut(usage, ": ")
	return strings.Split(strings.ReplaceAll(list, " or ", ", "), ", ")
}

// offer leaves out the names that a shell would read as more than a word, since they come from a
// repository and each shell's script quotes in its own way.
func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	var plain []string
	for _, name := range names {
		if strings.HasPrefix(name, typed) && text.ShellWord(name) == name && !strings.ContainsAny(name[:1], "-=") {
			plain = append(plain, name)
		}
	}
	slices.Sort(plain)
	return slices.Compact(plain), cobra.ShellCompDirectiveNoFileComp
}

// completedProject returns the stack that the line being completed would act on.
func (a *app) completedProject(cmd *cobra.Command) (*project.Project, error) {
	file, _ := cmd.Flags().GetString("file")
	if _, err := a.root(); cmd.Flags().Changed("global") || err != nil && file == "" {
		file = personalStack
	}
	return a.project(file)
}

// completedManifest returns that stack's manifest, or an empty one.
func (a *app) completedManifest(cmd *cobra.Command) *lock.Manifest {
	if p, err := a.completedProject(cmd); err == nil {
		if manifest, err := lock.LoadManifest(p.Files(), p.Manifest); err == nil {
			return manifest
		}
	}
	return &lock.Manifest{}
}

// serverNames returns the manifest's names and the aliases. It gives the guard's commands the names in the
// clients' configs too, since those need no manifest.
func (a *app) serverNames(cmd *cobra.Command) []string {
	names := a.completedManifest(cmd).Names()
	// Clients call 'run' with the name itself.
	if aliases, err := home.Aliases(); err == nil && cmd.Name() != "run" && cmd.Name() != "alias" {
		names = slices.AppendSeq(names, maps.Keys(aliases))
	}
	if cmd.Parent().Name() != string(underGuard) {
		return names
	}
	if status, err := a.guardStatus(project.GuardScope{}); err == nil {
		for _, entry := range status.Entries {
			names = append(names, entry.Name)
		}
	}
	return names
}

// listedNames returns the names in the copy of the registry's list that 'search' keeps. There are
// thousands, so it waits for a first letter.
func listedNames(typed string) []string {
	if typed == "" {
		return nil
	}
	return registry.LoadCatalogue().Names()
}

func (a *app) variableNames(cmd *cobra.Command, server string) []string {
	p, err := a.completedProject(cmd)
	if err != nil {
		return nil
	}
	return p.Variables(p.ServerName(server))
}

func (a *app) profileNames(cmd *cobra.Command) (names []string) {
	for _, server := range a.completedManifest(cmd).Servers {
		names = append(names, server.Profiles...)
	}
	return names
}
