package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/doctor"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(inServers, doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	var file string
	var offline, noStart, asJSON, asReport bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find out why a server or a hook does not work, and how to mend it",
		Long: "Check the clients' configs, runtimes and secrets, start each server that 'mcpgate run' would start,\n" +
			"and put a forbidden call to each hook that is as 'mcpgate hooks install' wrote it.\n\n" +
			"Exit codes: 0 no errors, though there may be warnings; 1 something does not work.",
		Example: "  mcpgate doctor\n  mcpgate doctor --no-start --json\n  mcpgate doctor --report    # for a bug report: no names, paths or values",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.projectOrFolder(file)
			if err == nil {
				err = os.Setenv("PATH", project.ClientsPath()) // or under npx all would seem well
			}
			if err != nil {
				return err
			}
			if asReport {
				p.Progress = func(string, ...any) {} // it names servers, and would be pasted along
			}
			d, err := doctor.Diagnose(cmd.Context(), p, doctor.Options{Start: !noStart, Offline: offline})
			switch {
			case err != nil:
			case asJSON:
				err = printJSON(a, d)
			case asReport:
				_, err = io.WriteString(a.stdout, d.Report(version()))
			default:
				if err = a.printDiagnosis(d); err == nil {
					err = a.offerToMoveSecrets(cmd, p, d.Secrets, offline)
				}
			}
			if err == nil && !d.OK {
				return exitCode(exitFindings)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.BoolVar(&asReport, "report", false, "print a summary that holds no name, path or value")
	flags.BoolVar(&noStart, "no-start", false, "start no server and run no hook")
	flags.BoolVar(&offline, "offline", false, "dial no remote server")
	globalFlag(cmd, &file)
	cmd.MarkFlagsMutuallyExclusive("json", "report")
	return cmd
}

func (a *app) printDiagnosis(d *doctor.Diagnosis) error {
	for _, rows := range [][][]string{clientRows(d), serverRows(d), hookRows(d)} {
		if len(rows) > 1 {
			if err := a.printTable(rows); err != nil {
				return err
			}
			a.printf("")
		}
	}
	if !slices.ContainsFunc(d.Clients, func(c doctor.Client) bool { return c.Exists }) {
		a.printf("clients: none has a config")
	}
	var runtimes []string
	for _, r := range d.Runtimes {
		runtimes = append(runtimes, either(r.Available, "", "no ")+r.Name)
	}
	a.printf("runtimes: %s", strings.Join(runtimes, ", "))
	if c := d.CrossClient; c != nil && c.Consistent {
		a.printf("drift: none between %d clients", c.ClientCount)
	} else if c != nil {
		a.printf("drift: the clients differ on %s; see 'mcpgate sync' and 'mcpgate sync --global'", text.Count(len(c.Drift), "server"))
	}
	if d.Receipts != nil {
		a.printf("receipts: %s", either(d.Receipts.Waiting, "some wait, unsealed, for your next commit", "none waiting"))
	}
	a.printf("")
	a.printProblems(finding.Error, d.Issues)
	a.printProblems(finding.Warning, d.Warnings)
	a.printf("%s, %s", text.Count(len(d.Issues), "error"), text.Count(len(d.Warnings), "warning"))
	return nil
}

func (a *app) printProblems(level finding.Level, problems []doctor.Problem) {
	for _, p := range problems {
		// The bar keeps a server's output from passing for a line of ours, or for a CI runner's command.
		message := strings.ReplaceAll(text.InertLines(p.Message), "\n", "\n  | ")
		fmt.Fprintf(a.stdout, "%s: %s\n  = help: %s\n\n", report.Label(level, p.Kind, a.colour()), message, text.Inert(p.Fix))
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func clientRows(d *doctor.Diagnosis) [][]string {
	rows := [][]string{{"CLIENT", "CONFIG", "SERVERS", "GUARDED"}}
	for _, c := range d.Clients {
		if c.Exists {
			rows = append(rows, []string{c.ID, either(c.Malformed, "malformed", "ok"), strconv.Itoa(c.ServerCount), strconv.Itoa(c.GuardedCount)})
		}
	}
	return rows
}

func serverRows(d *doctor.Diagnosis) [][]string {
	rows := [][]string{{"SCOPE", "SERVER", "STATE", "DETAIL"}}
	for _, s := range d.Servers {
		rows = append(rows, []string{string(s.Scope), s.Name, string(s.State), s.Detail})
	}
	return rows
}

func hookRows(d *doctor.Diagnosis) [][]string {
	rows := [][]string{{"HOOK", "SCOPE", "STATE", "TRUST", "DENIAL", "LAST RAN"}}
	for _, h := range d.Hooks {
		ran := either(h.LastRan.IsZero(), "never", h.LastRan.Local().Format(time.DateTime))
		rows = append(rows, []string{h.Client, string(h.Scope), string(h.State), string(h.Trust), string(h.Denial), ran})
	}
	return rows
}

// offerToMoveSecrets hands over to the command that the fix names. That shows its plan and asks
// again, as it must: it adopts the entries, and so starts them.
func (a *app) offerToMoveSecrets(cmd *cobra.Command, p *project.Project, secrets []doctor.Secret, offline bool) error {
	var offered []string
	for _, s := range secrets {
		if slices.Contains(offered, s.Move) {
			continue
		}
		if offered = append(offered, s.Move); !a.confirm(false, "Move the secrets into your own encrypted store, with 'mcpgate "+s.Move+"'?") {
			continue
		}
		root := (&app{stdin: a.stdin, stdout: a.stdout, stderr: a.stderr}).rootCommand()
		args := strings.Fields(s.Move + either(offline, " --offline", ""))
		if !p.Global {
			args = append(args, "-C", p.Root)
		}
		root.SetArgs(args)
		if err := root.ExecuteContext(cmd.Context()); err != nil {
			return err
		}
	}
	return nil
}
