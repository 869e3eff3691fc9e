package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(underGuard, guardAcceptCommand) }

type acceptOptions struct {
	server, hash                string
	tools                       []string
	remove, yes, dryRun, asJSON bool
}

func guardAcceptCommand(a *app) *cobra.Command {
	var opts acceptOptions
	var file string
	cmd := &cobra.Command{
		Use:   "accept-drift SERVER",
		Short: "Show what a server has changed, and accept it",
		Long: "Show, word by word, what relays have seen a server change, and accept it tool by tool.\n" +
			"For a locked server that writes its surface, the lock and the clients' pins, for review.\n" +
			"It exits 1 if there are changes and none is accepted.",
		Example: "  mcpgate guard accept-drift notes\n  mcpgate guard accept-drift notes --tool read --yes",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.projectOrFolder(file)
			if err != nil {
				return err
			}
			if opts.server = p.ServerName(args[0]); opts.remove {
				return a.removePins(p, opts)
			}
			return a.acceptDrift(cmd.Context(), p, opts)
		},
	}
	fileFlag(cmd, &file)
	flags := cmd.Flags()
	flags.StringArrayVar(&opts.tools, "tool", nil, "only the tool or prompt of this `NAME`, or 'instructions'; may be repeated")
	flags.StringVar(&opts.hash, "new-hash", "", "only the change that has this `DIGEST`, as shown here or by mcpm")
	flags.BoolVar(&opts.remove, "remove", false, "delete the first-use pin, so that whatever comes next is pinned")
	flags.BoolVar(&opts.asJSON, "json", false, "print JSON")
	confirmFlags(cmd, &opts.yes, &opts.dryRun)
	cmd.MarkFlagsMutuallyExclusive("remove", "new-hash")
	cmd.MarkFlagsMutuallyExclusive("remove", "json")
	return cmd
}

func (a *app) acceptDrift(ctx context.Context, p *project.Project, opts acceptOptions) error {
	if !opts.dryRun {
		if err := p.Resume(); err != nil {
			return err
		}
	}
	drifts, err := p.Drifts(opts.server, opts.tools, opts.hash)
	if errors.Is(err, project.ErrNoDrift) {
		return failure{err}
	} else if err != nil {
		return err
	}
	var accepted []project.Drift
	for _, d := range drifts {
		if !opts.asJSON {
			a.printDrift(d)
		}
		if !opts.dryRun && (opts.yes || !opts.asJSON && a.confirm(false, "Accept "+d.Title()+"?")) {
			accepted = append(accepted, d)
		}
	}
	written, err := p.AcceptDrift(ctx, opts.server, accepted)
	switch {
	case err != nil:
	case opts.asJSON:
		err = printJSON(a, struct {
			Changes  []project.Drift `json:"changes"`
			Accepted bool            `json:"accepted"`
			Files    []string        `json:"files"`
		}{drifts, accepted != nil, written})
	case len(drifts) == 0:
		a.printf("no change has been seen in %s", opts.server)
	case written != nil:
		a.printf("accepted %s; wrote %s", text.Count(len(accepted), "change"), strings.Join(written, ", "))
		a.progressf("Restart the server in your client, and commit these files for review.")
	case accepted != nil:
		a.printf("accepted %s", text.Count(len(accepted), "change"))
	}
	if err == nil && len(drifts) > 0 && accepted == nil && !opts.dryRun {
		return errUnconfirmed
	}
	return err
}

func (a *app) printDrift(d project.Drift) {
	effect := "the approved form is served"
	if d.Withheld {
		effect = "it is withheld"
	} else if d.Part == "capabilities" {
		effect = "they are passed on"
	}
	a.printf("%s: %s, seen %s; %s", d.Title(), d.Kind, d.SeenAt, effect)
	for _, f := range d.Fields {
		fmt.Fprintf(a.stdout, "  %s: %s\n", text.Inert(cmp.Or(f.Path, "all")), f.Words().Brief().Terminal(a.colour()))
	}
	for _, f := range d.Findings {
		a.printf("  SUSPICIOUS (%s): %s", f.Signature, f.Excerpt)
	}
	a.printf("  --new-hash %s", d.Hash)
}

func (a *app) removePins(p *project.Project, opts acceptOptions) error {
	all, err := p.FirstUsePins(opts.server)
	if err != nil {
		return failure{err}
	}
	what := opts.server
	if opts.tools != nil {
		what = strings.Join(opts.tools, ", ") + " in " + what
	}
	if opts.dryRun {
		a.printf("would remove the pins of %s", what)
		return nil
	}
	if !a.confirm(opts.yes, "Remove the pins of "+what+", and trust what it says next?") {
		return errUnconfirmed
	}
	for _, pins := range all {
		if err := pins.Remove(opts.tools...); err != nil {
			return err
		}
	}
	a.printf("removed the pins of %s; what it says next is pinned", what)
	return nil
}
