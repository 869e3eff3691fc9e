package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inServers, infoCommand) }

func infoCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "info NAME",
		Short:             "Show a server's listing in the MCP Registry, and how it would be installed",
		Example:           "  mcpgate info io.github.example/notes\n  mcpgate info io.github.example/notes@1.2.0 --json",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeListed,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.gatedProject("")
			if err != nil {
				return err
			}
			listing, err := project.Info(cmd.Context(), p.ServerName(args[0]))
			switch {
			case errors.Is(err, web.ErrNotFound):
				return failure{err}
			case err != nil:
				return err
			case asJSON:
				return printJSON(a, listing.Details())
			}
			a.printInfo(listing)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) printInfo(l *registry.Listing) {
	line := func(label, value string) {
		if value != "" {
			a.printf("%-12s %s", label, text.Clip(value, 600))
		}
	}
	repository, website := l.Links()
	line("name", l.Name)
	line("title", l.Title)
	line("description", l.Description)
	line("version", l.Version)
	line("status", strings.TrimSuffix(l.Status+": "+l.StatusMessage, ": "))
	if !l.Published.IsZero() {
		line("published", l.Published.UTC().Format(time.DateOnly))
	}
	line("repository", repository)
	line("website", website)
	artifacts, refused := l.Artifacts()
	for i, artifact := range artifacts {
		label := "also"
		if i == 0 {
			label = "installs"
		}
		line(label, change.Release(&lock.Entry{Artifact: artifact}))
		if i > 0 || artifact.Listing == nil {
			continue
		}
		pinned := lock.Pinned{Artifact: artifact, Inputs: artifact.Listing.Inputs}
		line("  arguments", strings.Join(pinned.Inputs.Args, " "))
		line("  headers", strings.Join(slices.Sorted(maps.Keys(pinned.Inputs.Headers)), ", "))
		for _, name := range pinned.Variables() {
			env, declared := pinned.Inputs.Env[name]
			if declared && (!env.Required || env.Default != nil) {
				name += ", optional"
			}
			if env.Secret {
				name += ", secret"
			}
			line("  variable", name)
		}
	}
	for _, err := range refused {
		line("cannot use", err.Error())
	}
}
