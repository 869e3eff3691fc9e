package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/launch"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(underGuard, doctorConfineCommand) }

// confineFlags adds the flags of 'guard run' that describe a sandbox.
func confineFlags(cmd *cobra.Command, box *launch.WrapSandbox) {
	flags := cmd.Flags()
	flags.BoolVar(&box.On, "confine", false, "run the server in a sandbox, or warn where there is none")
	flags.BoolVar(&box.Required, "confine-required", false, "confine it, and refuse to start where there is no sandbox")
	flags.StringArrayVar(&box.Read, "confine-read", nil, "confine it, and let it read `PATH`")
	flags.StringArrayVar(&box.Write, "confine-write", nil, "confine it, and let it read and write `PATH`")
	flags.BoolVar(&box.Offline, "confine-offline", false, "confine it, with no network")
	flags.StringVar(&box.Profile, "confine-profile-hash", "", "confine it, as mcpm did with the profile of this `DIGEST`")
}

// tierFlag adds mcpm's --confine [standard|off], whose value may be the next word.
func tierFlag(cmd *cobra.Command, tier *string) {
	cmd.Flags().StringVar(tier, "confine", "off", "also run them in a sandbox; the `TIER` is standard or off")
	cmd.Flag("confine").NoOptDefVal = "standard"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && cmd.Flag("confine").Changed {
			*tier, args = args[0], args[1:]
		}
		if *tier != "standard" && *tier != "off" {
			return fmt.Errorf("--confine cannot be %q\nhint: write standard or off", *tier)
		}
		return cobra.NoArgs(cmd, args)
	}
}

func doctorConfineCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "doctor-confine",
		Short:   "Show what the sandbox enforces on this machine, and which servers use it",
		Example: "  mcpgate guard doctor-confine --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := a.projectOrFolder("")
			if err != nil {
				return err
			}
			report, err := p.DiagnoseSandbox()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a, report)
			}
			return a.printConfinement(report)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) printConfinement(r *project.Diagnosis) error {
	switch {
	case !r.BackendAvailable:
		a.printf("No sandbox: %s.", r.Missing)
	case r.ABI > 0:
		a.printf("Sandbox: Landlock, ABI %d.", r.ABI)
	default:
		a.printf("Sandbox: Seatbelt.")
	}
	var controls, servers [][]string
	for _, c := range r.Controls {
		switch {
		case c.Enforced:
			controls = append(controls, []string{"  stops", c.What})
		case c.Needs != "":
			controls = append(controls, []string{"  does not stop", c.What + "; needs " + c.Needs})
		default:
			controls = append(controls, []string{"  does not stop", c.What})
		}
	}
	if err := a.printTable(controls); err != nil {
		return err
	}
	if r.StoreError != nil {
		a.progressf("warning: %s", text.FirstLine(*r.StoreError))
	}
	for _, s := range r.Servers {
		row := []string{"  " + s.Name, "network: " + s.Net, "from " + s.From}
		if s.RequireConfine {
			row = append(row, "required")
		}
		servers = append(servers, row)
	}
	a.printf("%s set to be confined.", text.Count(len(servers), "server"))
	return a.printTable(servers)
}
