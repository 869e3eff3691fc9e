package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() {
	register(underSecrets, secretsSetCommand)
	register(underSecrets, secretsGetCommand)
	register(underSecrets, secretsListCommand)
	register(underSecrets, secretsRemoveCommand)
	register(underSecrets, secretsMigrateCommand)
}

// maxSecret is what Linux allows one variable, less room for its name.
const maxSecret = 127 << 10

var errEmptySecret = errors.New("the value is empty, so nothing was stored\nhint: type it, or pipe it to standard input")

// onSecrets gives a command its project, and the manifest's name for the server in its first argument.
func (a *app) onSecrets(cmd *cobra.Command, run func(p *project.Project, args []string) error) *cobra.Command {
	var file string
	fileFlag(cmd, &file)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		p, err := a.stack(file)
		if err == nil {
			if len(args) > 0 {
				args[0] = p.ServerName(args[0])
			}
			err = run(p, args)
		}
		if errors.Is(err, project.ErrNoSecret) {
			return failure{err}
		}
		return err
	}
	return cmd
}

// readSecret asks for a value without showing it or, with no terminal, reads standard input.
func (a *app) readSecret(name string) (string, error) {
	var data []byte
	var err error
	if a.interactive() {
		data, err = a.askMasked(name + ":")
	} else {
		data, err = io.ReadAll(io.LimitReader(a.stdin, maxSecret+1))
	}
	value := strings.TrimRight(string(text.Decode(data)), "\r\n")
	switch {
	case err != nil:
		return "", err
	case value == "":
		return "", errEmptySecret
	case len(data) > maxSecret || strings.ContainsRune(value, 0):
		return "", fmt.Errorf("a variable cannot hold a NUL byte, or more than %d KiB\nhint: keep it in a file, and give the server its path", maxSecret>>10)
	}
	return value, nil
}

func secretsSetCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := a.onSecrets(&cobra.Command{
		Use:     "set SERVER NAME",
		Short:   "Store a variable's value for one server, from a masked prompt or standard input",
		Example: "  mcpgate secrets set notes NOTES_TOKEN\n  pass show notes | mcpgate secrets set notes NOTES_TOKEN",
		Args:    cobra.ExactArgs(2),
	}, func(p *project.Project, args []string) error {
		labels, err := p.SecretLabels(args[0], args[1])
		if err != nil {
			return err
		}
		verb := "would store"
		if !dryRun {
			value, err := a.readSecret(args[1])
			if err == nil {
				verb, err = "stored", p.SetSecret(value, labels)
			}
			if err != nil {
				return err
			}
		}
		for _, l := range labels {
			a.printf("%s %s for %s", verb, l.Name, l.Target)
		}
		return nil
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what it would be stored for")
	return cmd
}

func secretsGetCommand(a *app) *cobra.Command {
	var reveal bool
	cmd := a.onSecrets(&cobra.Command{
		Use:     "get SERVER NAME --reveal",
		Short:   "Print a stored value",
		Example: "  mcpgate secrets get notes NOTES_TOKEN --reveal",
		Args:    cobra.ExactArgs(2),
	}, func(p *project.Project, args []string) error {
		labels, err := p.Secrets(args[0], args[1])
		if err != nil {
			return err
		}
		if !reveal {
			return failure{errors.New("this would print a secret\nhint: add --reveal")}
		}
		value, err := secrets.Get(labels[0].Binding)
		if err == nil {
			_, err = fmt.Fprintln(a.stdout, value)
		}
		return err
	})
	cmd.Flags().BoolVar(&reveal, "reveal", false, "do print it")
	return cmd
}

func secretsListCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := a.onSecrets(&cobra.Command{
		Use:     "list [SERVER]",
		Short:   "List the stored secrets, without their values",
		Example: "  mcpgate secrets list",
		Args:    cobra.MaximumNArgs(1),
	}, func(p *project.Project, args []string) error {
		labels, err := p.Secrets(strings.Join(args, ""), "")
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(a, labels)
		case len(labels) == 0:
			a.printf("no secrets are stored")
			return nil
		}
		table := [][]string{{"SERVER", "NAME", "ONLY FOR"}}
		for _, l := range labels {
			table = append(table, []string{l.Server, l.Name, l.Target})
		}
		return a.printTable(table)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func secretsRemoveCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := a.onSecrets(&cobra.Command{
		Use:     "rm SERVER NAME",
		Aliases: []string{"remove"},
		Short:   "Delete a stored value",
		Example: "  mcpgate secrets rm notes NOTES_TOKEN --yes",
		Args:    cobra.ExactArgs(2),
	}, func(p *project.Project, args []string) error {
		labels, err := p.Secrets(args[0], args[1])
		switch {
		case err != nil:
			return err
		case dryRun:
			a.printf("would delete %s of %s", args[1], args[0])
		case !yes && !a.interactive():
			return errUnasked
		case a.confirm(yes, fmt.Sprintf("Delete %s of %s?", args[1], args[0])):
			if err = secrets.Remove(labels...); err == nil {
				a.printf("deleted %s of %s", args[1], args[0])
			}
		}
		return err
	})
	confirmFlags(cmd, &yes, &dryRun)
	return cmd
}

func secretsMigrateCommand(a *app) *cobra.Command {
	var yes, dryRun bool
	cmd := a.onSecrets(&cobra.Command{
		Use:     "migrate",
		Short:   "Copy these servers' secrets from mcpm's store, and move the key to the system's keychain",
		Example: "  mcpgate secrets migrate --dry-run",
		Args:    cobra.NoArgs,
	}, func(p *project.Project, _ []string) error {
		// mcpm's secrets go by name alone, which any repository or branch can claim.
		if !p.Global && !yes && !dryRun {
			switch claimed, err := a.takeMCPMSecrets(p, true); {
			case err != nil:
				return err
			case claimed && !a.interactive():
				return errUnasked
			case claimed && !a.confirm(false, "Give these to this project's servers?"):
				return nil
			}
		}
		if _, err := a.takeMCPMSecrets(p, dryRun); err != nil || dryRun {
			return err
		}
		place, err := secrets.MoveKey()
		if place == "" {
			a.printf("no secrets are stored")
		} else {
			a.printf("the key is in %s", place)
		}
		return err
	})
	confirmFlags(cmd, &yes, &dryRun)
	return cmd
}

// takeMCPMSecrets reports whether there were any to take.
func (a *app) takeMCPMSecrets(p *project.Project, dryRun bool) (bool, error) {
	taken, err := p.TakeMCPMSecrets(dryRun)
	for _, l := range taken {
		a.printf("%s %s/%s from mcpm's store, for %s", either(dryRun, "would copy", "copied"), l.Server, l.Name, l.Target)
	}
	return taken != nil, err
}
