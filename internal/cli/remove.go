package cli

import (
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
)

func init() {
	register(inServers, removeCommand)
	register(inServers, func(a *app) *cobra.Command { return switchCommand(a, true) })
	register(inServers, func(a *app) *cobra.Command { return switchCommand(a, false) })
}

func removeCommand(a *app) *cobra.Command {
	var f editFlags
	var client string
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a server out of the manifest, the lock and the clients' configs",
		Example: "  mcpgate remove notes\n  mcpgate remove notes --client cursor --yes",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.stack(f.file)
			if err != nil {
				return err
			}
			e, err := p.Remove(cmd.Context(), args[0], client, f.options(a, "Remove "+args[0]+"?"))
			if err != nil {
				return absent(err)
			}
			return f.concludeOne(a, e, "Removed "+e.Names[0]+"."+restart(e))
		},
	}
	f.add(cmd)
	cmd.Flags().StringVarP(&client, "client", "c", "", "only from the client of this `ID`")
	return cmd
}

func switchCommand(a *app, on bool) *cobra.Command {
	var f editFlags
	var client string
	verb, short := "disable", "Stop the clients from starting a server, and keep it locked"
	if on {
		verb, short = "enable", "Let the clients start a disabled server again"
	}
	cmd := &cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: "  mcpgate " + verb + " notes\n  mcpgate " + verb + " notes --client cursor",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.stack(f.file)
			if err != nil {
				return err
			}
			e, err := p.Switch(cmd.Context(), args[0], client, on, f.options(a, ""))
			if err != nil {
				return absent(err)
			}
			if len(e.Files) == 0 {
				return f.concludeOne(a, e, e.Names[0]+" is "+verb+"d already.")
			}
			// No question was asked, and a branch may have changed what the name starts.
			for _, s := range e.Up.Servers {
				if s.Accepted != "" {
					a.progressf("accepted %s: %s", s.Name, s.Accepted)
				}
			}
			return f.concludeOne(a, e, e.Names[0]+" is "+verb+"d."+restart(e))
		},
	}
	f.add(cmd)
	cmd.Flags().StringVarP(&client, "client", "c", "", "only in the client of this `ID`")
	if on {
		cmd.Flags().BoolVar(&f.Offline, "offline", false, "open no socket")
	}
	return cmd
}

func (f *editFlags) concludeOne(a *app, e *project.Edit, done string) error {
	if err := f.conclude(a, e, done); err != nil || !f.asJSON {
		return err
	}
	return printJSON(a, struct {
		Name    string   `json:"name"`
		Changed bool     `json:"changed"`
		Clients []string `json:"clients"`
		Files   []string `json:"files"`
	}{e.Names[0], e.Applied, e.Clients(), e.Files})
}
