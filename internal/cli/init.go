package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/adopt"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inProject, initCommand) }

func initCommand(a *app) *cobra.Command {
	var opts project.InitOptions
	var f editFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Adopt the MCP servers in this folder's client configs, lock them, and guard them",
		Long: "Read every client's config in this folder, show the plan, and ask. Then write the manifest and a starter\n" +
			"policy, lock each server, point its entries at mcpgate, and install the hooks. A server that cannot be\n" +
			"locked keeps its entry, and is recorded as unmanaged. If anything else fails, nothing is written.",
		Example: "  mcpgate init --dry-run\n  mcpgate init --yes\n  mcpgate init --force     # adopt the entries that were added since",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := a.start()
			if err == nil && !f.DryRun {
				err = project.CheckInstalled() // now, and not after the questions and the locking
			}
			if err != nil {
				return err
			}
			p := &project.Project{Root: root, Manifest: lock.ManifestName, Progress: a.progressf}
			plan, err := a.planInit(p, opts, f)
			if err != nil || f.asJSON && f.DryRun {
				return err
			}
			if plan.Starter && !f.yes && !f.DryRun && !a.interactive() {
				if err := p.WriteStarter(plan); err != nil {
					return err
				}
				a.printf("No client has a config here. Wrote a starter %s: add servers to it, and run 'mcpgate up'.", p.Manifest)
				a.printf("For a policy and its hooks, run 'mcpgate policy init' and 'mcpgate hooks install'.")
				return nil
			}
			_, err = a.carryOut(cmd.Context(), p, plan, f)
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "carry out the plan without asking")
	flags.BoolVarP(&opts.Force, "force", "f", false, "adopt into a manifest that exists, keeping its servers, policy and comments")
	flags.BoolVar(&opts.MoveSecrets, "move-secrets", false, "move literal secrets out of the configs, into your own encrypted store")
	flags.BoolVar(&opts.NoHooks, "no-hooks", false, "install neither the agents' hooks nor the git hook")
	flags.BoolVar(&opts.Offline, "offline", false, "open no socket; a server that needs a registry stays unmanaged")
	flags.BoolVar(&f.DryRun, "dry-run", false, "show the plan; write and start nothing")
	flags.BoolVar(&f.asJSON, "json", false, "print the servers that were found as JSON")
	return cmd
}

// planInit makes the plan of 'init' or 'import'. With --json it prints what was found, and all else goes to standard error.
func (a *app) planInit(p *project.Project, opts project.InitOptions, f editFlags) (*project.InitPlan, error) {
	if !f.DryRun {
		if err := p.Resume(); err != nil {
			return nil, err
		}
	}
	plan, err := p.PlanInit(opts)
	// Not under --yes: it takes the secret away from everyone else who uses these configs.
	if err == nil && plan.Movable && !f.yes && !f.DryRun && !f.asJSON &&
		a.confirm(false, "Some entries hold secrets. Move them out of the configs, into your own encrypted store?") {
		opts.MoveSecrets = true
		plan, err = p.PlanInit(opts)
	}
	if err == nil && f.asJSON {
		err = printJSON(a, map[string][]adopt.Row{"servers": plan.Found})
		a.stdout = a.stderr
	}
	return plan, err
}

// carryOut shows the plan, asks, and reports whether it was carried out.
func (a *app) carryOut(ctx context.Context, p *project.Project, plan *project.InitPlan, f editFlags) (bool, error) {
	a.printInitPlan(plan)
	switch {
	case f.DryRun:
		a.printf("Dry run: nothing was written.")
		return false, nil
	case !f.yes && !a.interactive():
		return false, errUnasked
	case !a.confirm(f.yes, "Go ahead?"):
		a.printf("Nothing was written.")
		return false, nil
	}
	result, err := p.Init(ctx, plan)
	if err != nil {
		return false, err
	}
	if a.printInit(plan, result); result.Up.Failed() {
		return true, exitCode(exitFindings)
	}
	return true, nil
}

func (a *app) printInitPlan(plan *project.InitPlan) {
	m, managed := plan.Manifest, false
	a.printf("%s to adopt, for %s.", text.Count(len(plan.Adopted), "server"), strings.Join(m.Clients, ", "))
	for _, name := range slices.Sorted(maps.Keys(plan.Adopted)) {
		s, where := m.Servers[name], ""
		if s.Clients != nil {
			where = " (" + strings.Join(s.Clients, ", ") + ")"
		}
		if s.Unmanaged != "" {
			a.printf("  %s%s: stays as it is, unmanaged: %s", name, where, s.Unmanaged)
		} else {
			managed = true
			a.printf("  %s%s: %s", name, where, describeServer(s, ""))
		}
		for _, client := range s.Variants() {
			a.printf("    in %s: %s", client, describeServer(s, client))
		}
		for _, note := range plan.Adopted[name] {
			a.printf("    %s", note)
		}
	}
	for i, name := range plan.Unaccepted {
		if i == 0 {
			a.printf("Declared already, and started and accepted too ('mcpgate import' leaves these alone):")
		}
		a.printf("  %s: %s", name, describeServer(m.Servers[name], ""))
		for _, client := range m.Servers[name].Variants() {
			a.printf("    in %s: %s", client, describeServer(m.Servers[name], client))
		}
	}
	a.printf("")
	if managed {
		a.printf("Each server is started once, to record what it tells the model, and its entries become 'mcpgate run'.")
		where := "in the project's root"
		if a.global {
			where = "where its client does"
		}
		a.printf("From then on it starts %s, with the variables named above and a base set (path, home,", where)
		a.printf("locale, proxy). If it reads others from your shell, declare them under its env: in %s.", lock.ManifestName)
	}
	writes := lock.ManifestName + " and its lock"
	if plan.Policy {
		writes += ", and a starter " + lock.PolicyName
	}
	if a.printf("This writes %s.", writes); plan.KeptPolicy {
		a.printf("Your %s will judge every call; try one with 'mcpgate policy explain'.", lock.PolicyName)
	}
	if !plan.NoHooks {
		a.printf("It installs the agents' hooks, for the project and for you, and a git hook (--no-hooks leaves them out).")
	}
}

// describeServer says in one line what a client will start. It names variables and headers without their values.
func describeServer(s *lock.Server, client string) string {
	setup := s.For(client)
	words := []string{string(s.Kind()), strings.TrimSuffix(s.Target()+"@"+s.Version, "@")}
	for _, with := range s.With {
		words = append(words, "+"+with)
	}
	for _, arg := range setup.Args {
		words = append(words, text.ShellWord(arg))
	}
	parts := []string{strings.Join(words, " ")}
	for _, part := range [][2]string{
		{"program", s.Bin},
		{"options", strings.Join(setup.EngineArgs, " ")},
		{"env", strings.Join(slices.Sorted(maps.Keys(setup.Env)), " ")},
		{"headers", strings.Join(slices.Sorted(maps.Keys(setup.Headers)), " ")},
		{"env file", setup.EnvFile},
		{"in", setup.Cwd},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	if setup.Off() {
		parts = append(parts, "disabled")
	}
	return strings.Join(parts, "; ")
}

func (a *app) printInit(plan *project.InitPlan, result *project.InitResult) {
	warn := func(format string, args ...any) { a.warn(fmt.Sprintf(format, args...)) }
	a.printf("")
	for _, o := range result.Locked {
		for _, warning := range o.Warnings {
			warn("%s: %s", o.Name, warning)
		}
		switch {
		case o.Err != nil:
			warn("%s keeps its entry and is unmanaged; 'mcpgate init --force' tries again: %v", o.Name, o.Err)
		case o.OAuth && !result.Manifest.Servers[o.Name].Guarded():
			warn("%s has 'guard: false', so that your client signs in to it as before; its calls are not relayed\n"+
				"hint: to guard it, run 'mcpgate login %s', remove that line, and run 'mcpgate lock' and 'mcpgate up'", o.Name, text.ShellWord(o.Name))
		case o.Action == project.Added || o.Action == project.Updated:
			a.printf("%s", strings.TrimSpace("locked "+o.Name+" "+o.Version))
		}
	}
	for _, warning := range result.Up.Warnings {
		warn("%s", warning)
	}
	for _, s := range result.Up.Servers {
		said := func(o project.Outcome) bool { return strings.Contains(strings.Join(o.Warnings, ""), s.Problem) }
		if s.Problem != "" && !slices.ContainsFunc(result.Locked, said) {
			warn("%s", s.Problem)
		}
	}
	for _, d := range result.Up.Entries {
		if d.Reason != "" {
			warn("%s: %q is left as it was: %s", d.File, d.Name, d.Reason)
		}
	}
	for _, path := range result.Written {
		if !strings.HasPrefix(path, lock.SurfaceDir) && !strings.HasPrefix(path, lock.DepsDir) {
			a.printf("wrote %s", path)
		}
	}
	if result.Hooks != nil {
		a.printHooks(result.Hooks, false)
	}
	if result.Overlooked != nil {
		warn("git ignores files that the project needs\nhint: run 'git add --force %s'", strings.Join(result.Overlooked, " "))
	}
	unmanaged := 0
	for _, s := range result.Up.Servers {
		if result.Manifest.Servers[s.Name].Unmanaged != "" {
			unmanaged++
		}
	}
	next := "Run 'mcpgate verify', review the changes, and commit them."
	if a.global {
		next = "Restart your clients."
	} else if plan.Exposed {
		next = "Move the secrets that are named above: until then 'mcpgate verify' fails."
	}
	a.printf("%s locked, %d unmanaged. %s", text.Count(len(result.Up.Servers)-unmanaged, "server"), unmanaged, next)
}
