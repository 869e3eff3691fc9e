package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/internal/web"
)

func init() { register(inServers, whyCommand) }

func whyCommand(a *app) *cobra.Command {
	var file string
	var asJSON, offline bool
	cmd := &cobra.Command{
		Use:     "why NAME",
		Short:   "Explain each point of a server's trust score",
		Long:    "Explain each point of the trust score of one of the project's servers, or of one in the MCP Registry.\nIt starts nothing.",
		Example: "  mcpgate why files\n  mcpgate why io.github.example/notes --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.gatedProject(file)
			if err != nil {
				return err
			}
			result, err := p.Assess(cmd.Context(), p.ServerName(args[0]), nil, offline)
			switch {
			case errors.Is(err, web.ErrNotFound):
				return failure{err}
			case err != nil:
				return err
			case asJSON:
				return printJSON(a, result)
			}
			a.printWhy(result)
			return nil
		},
	}
	fileFlag(cmd, &file)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&offline, "offline", false, "open no socket, and go by the lock")
	return cmd
}

func (a *app) printWhy(r *project.Assessment) {
	a.printf("%s: %s, %d of %d points (%d%%)", strings.TrimSpace(r.Name+" "+r.Version), r.Level, r.Points, r.MaxPossible, r.Percent())
	part := func(name string, points, of int, source string, lines ...string) {
		a.printf("%-14s %2d/%d", name, points, of)
		for _, f := range r.Findings {
			if f.Source == source {
				lines = append(lines, fmt.Sprintf("-%d %s (%s): %s [%s]", f.Cost(), f.Type, f.Severity, f.Message, f.Location))
			}
		}
		if lines == nil {
			lines = []string{"no findings"}
		}
		for _, line := range lines {
			a.printf("  %s", line)
		}
	}
	b := r.Breakdown
	part("health check", b.HealthCheck, trust.HealthPoints, "", r.Health)
	if b.HealthCheck == trust.HealthPoints {
		part("static scan", b.StaticScan, trust.StaticPoints, "static")
	} else {
		part("static scan", b.StaticScan, trust.StaticPoints, "static", "there is no surface to read")
	}
	if r.Scanned {
		part("external scan", b.ExternalScan, trust.ExternalPoints, "external")
	} else {
		part("external scan", 0, 0, "external", "not run: "+trust.ScannerVariable+" names no working scanner")
	}
	part("registry", b.RegistryMeta, trust.RegistryPoints, "", r.Registry...)
	a.printf("provenance: %s", r.Provenance)
	for _, f := range r.Objections {
		a.printf("%s[%s]: %s", f.Level, f.Rule.ID, detect.Redact(f.Message))
	}
	for _, line := range r.NotRun {
		a.printf("note: %s", line)
	}
}
