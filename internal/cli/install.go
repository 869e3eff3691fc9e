package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/lock"
)

func init() { register(inServers, installCommand) }

func installCommand(a *app) *cobra.Command {
	var f editFlags
	var opts project.InstallOptions
	var secrets string
	cmd := &cobra.Command{
		Use:   "install [SOURCE] [-- ARG…]",
		Short: "Add a server to the manifest, lock it, and write it into the clients' configs",
		Long: "SOURCE is a name in the MCP Registry, npm:PACKAGE or pypi:PACKAGE (each with @VERSION if you like),\n" +
			"oci:IMAGE or a URL. The words after -- are its arguments or, without a SOURCE, a whole command.\n" +
			"The server is started once, to show its tools, trust and provenance before anything is written.\n" +
			"Secrets go to your own store, never into a file.",
		Example: "  mcpgate install io.github.example/notes\n" +
			"  mcpgate install npm:@modelcontextprotocol/server-filesystem --confine -- '${workspaceFolder}'\n" +
			"  mcpgate install https://mcp.example.com/mcp --header 'Authorization: Bearer ${EXAMPLE_TOKEN}'\n" +
			"  mcpgate install --name tools --env API_TOKEN -- node tools/server.js",
		ValidArgsFunction: completeListed,
		RunE: func(cmd *cobra.Command, args []string) error {
			sources := len(args)
			if cmd.ArgsLenAtDash() >= 0 {
				sources = cmd.ArgsLenAtDash()
			}
			switch {
			case sources > 1 || len(args) == 0:
				return errors.New("name one server\nhint: its arguments, or a whole command, go after --")
			case opts.MinTrust < 0 || opts.MinTrust > 100 || opts.MinReleaseAge < 0:
				return errors.New("--min-trust takes 0 to 100 points, and --min-release-age 0 or more hours\nhint: see 'mcpgate install --help'")
			case !slices.Contains([]string{"", "keychain", "plaintext"}, secrets):
				return errors.New("--secrets takes keychain or plaintext\nhint: leave it out")
			case secrets == "plaintext":
				a.warn("--secrets plaintext is not followed: secrets go to your encrypted store")
			}
			opts.Spec, opts.Args = strings.Join(args[:sources], ""), args[sources:]
			p, err := a.stack(f.file)
			if err != nil {
				return err
			}
			opts.EditOptions = f.options(a, "Install it?")
			if opts.Ask != nil {
				opts.OfferConfine = a.offerConfine
			}
			e, err := p.Install(cmd.Context(), opts)
			if refusal, ok := errors.AsType[*project.Refusal](err); ok && f.asJSON {
				return errors.Join(printJSON(a, refusal), err)
			} else if err != nil {
				return err
			}
			result := e.Installation()
			if err := f.conclude(a, e, "Installed "+strings.TrimSpace(result.Name+" "+result.Version)+"."+restart(e)); err != nil || !f.asJSON {
				return err
			}
			return printJSON(a, result)
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringSliceVarP(&opts.Clients, "client", "c", nil, "only for the client of this `ID`; may be repeated")
	flags.StringVar(&opts.Name, "name", "", "call the server `NAME`")
	flags.StringArrayVarP(&opts.Env, "env", "e", nil, "pass the variable `NAME`, or set it with NAME=VALUE; may be repeated")
	flags.StringArrayVarP(&opts.Headers, "header", "H", nil, "send a remote server the `HEADER` 'NAME: VALUE'; may be repeated")
	flags.StringVar(&opts.Bin, "bin", "", "start this `PROGRAM` of a package that has several")
	flags.StringVar((*string)(&opts.Transport), "transport", "", "speak to a remote server by `TRANSPORT`: http or sse")
	flags.StringVar((*string)(&opts.Confine), "confine", "", "run it in the sandbox; `SETTING` is true, required or false")
	flags.Lookup("confine").NoOptDefVal = string(lock.ConfineOn)
	flags.BoolVarP(&opts.Force, "force", "f", false, "replace a server or an entry of the same name")
	flags.IntVar(&opts.MinTrust, "min-trust", 0, "refuse a server with fewer `POINTS`")
	flags.IntVar(&opts.MinReleaseAge, "min-release-age", 0, "refuse a release that is younger than `HOURS`")
	flags.BoolVar(&opts.AllowFresh, "allow-fresh", false, "take a young release, with a waiver if the policy needs one")
	flags.BoolVar(&opts.SkipHealthCheck, "skip-health-check", false, "install a server that does not start here")
	flags.BoolVar(&f.Offline, "offline", false, "open no socket; only a command or a URL can be installed so")
	flags.StringVar(&secrets, "secrets", "", "mcpm's `MODE`; secrets always go to your encrypted store")
	flags.Bool("allow-unguarded", false, "mcpm's flag; not needed, since remote servers are guarded too")
	return cmd
}

func (a *app) askVariable(server, name string, secret bool) (string, error) {
	prompt := name + " for " + server + " (Enter to set it later)"
	if !secret {
		return a.ask(prompt + ":"), nil
	}
	value, err := a.readSecret(prompt)
	if errors.Is(err, errEmptySecret) {
		return "", nil
	}
	return value, err
}

func (a *app) offerConfine(name string) bool {
	return a.confirm(false, "Confine "+name+"? It could then read this folder and use the network, and write only its own data.")
}
