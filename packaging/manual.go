//go:build packaging

package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// manual returns a compressed page for the command, and for each under it that the help lists.
func manual(cmd *cobra.Command, version string, date time.Time) (pages []safefile.Change) {
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	_, _ = zipper.Write(page(cmd, version, date)) // a buffer takes everything
	_ = zipper.Close()
	for _, sub := range listed(cmd) {
		pages = append(pages, manual(sub, version, date)...)
	}
	return append(pages, safefile.Change{Path: "man/" + pageName(cmd) + ".1.gz", Data: data.Bytes()})
}

// page writes roff itself. Cobra's generator reads help as Markdown, which drops a <server>, and it
// shows neither a flag's argument nor what a subcommand does.
func page(cmd *cobra.Command, version string, date time.Time) []byte {
	out := fmt.Appendf(nil, ".TH %s 1 %s \"mcpgate %s\"\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), date.Format(time.DateOnly), version)
	out = fmt.Appendf(out, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", pageName(cmd), roff(cmd.Short), roff(cmd.UseLine()))
	out = fmt.Appendf(out, ".SH DESCRIPTION\n%s\n", roff(cmp.Or(cmd.Long, cmd.Short+".")))
	if cmd.HasAvailableSubCommands() {
		out = append(out, ".SH COMMANDS\n"...)
	}
	for _, sub := range listed(cmd) {
		out = fmt.Appendf(out, ".TP\n.BR %s (1)\n%s\n", pageName(sub), roff(sub.Short))
	}
	out = append(out, ".SH OPTIONS\n"...)
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			// Each is worded as the help words it.
			alone := pflag.NewFlagSet("", pflag.ContinueOnError)
			alone.AddFlag(flag)
			if name, usage, shown := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  "); shown {
				out = fmt.Appendf(out, ".TP\n\\fB%s\\fR\n%s\n", roff(name), roff(strings.TrimSpace(usage)))
			}
		})
	}
	out = fmt.Appendf(out, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	if cmd.HasParent() {
		out = fmt.Appendf(out, ".SH SEE ALSO\n.BR %s (1)\n", pageName(cmd.Parent()))
	}
	return out
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func listed(cmd *cobra.Command) (subs []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			subs = append(subs, sub)
		}
	}
	return subs
}

// roff escapes text, so that it is shown as it is and an example can be pasted.
func roff(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '.' && (i == 0 || text[i-1] == '\n'):
			out.WriteString(`\&.`)
		case r == '-':
			out.WriteString(`\-`)
		case strings.ContainsRune("\\'`~^", r):
			out.WriteString(map[rune]string{'\\': `\e`, '\'': `\(aq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}[r])
		case r > '~':
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
