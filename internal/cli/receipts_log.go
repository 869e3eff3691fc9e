package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() { register(underReceipts, receiptsLogCommand) }

func receiptsLogCommand(a *app) *cobra.Command {
	var (
		filter       ledger.Filter
		since, until momentFlag
		asJSON       bool
	)
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List the recorded calls, with their inputs where this machine has them",
		Example: "  mcpgate receipts log --since 2h\n  mcpgate receipts log --decision deny --tool 'mcp__*' --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if filter.Decision = strings.ToLower(filter.Decision); filter.Decision == "ask" {
				filter.Decision = receipts.Ask
			}
			if !slices.Contains([]string{"", receipts.Allow, receipts.Deny, receipts.Ask}, filter.Decision) {
				return fmt.Errorf("unknown decision %q\nhint: choose from allow, deny and ask", filter.Decision)
			}
			view, err := ledgerView(cmd.Context(), a.root)
			if err != nil {
				return err
			}
			defer view.Close()
			filter.Since, filter.Until = since.Time, until.Time
			calls, err := view.Log(filter)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a, calls)
			case len(calls) == 0:
				a.progressf("no recorded call matches")
				return nil
			}
			return printCalls(a, calls)
		},
	}
	flags := cmd.Flags()
	flags.Var(&since, "since", "only calls from `WHEN` on"+momentHelp)
	flags.Var(&until, "until", "only calls before `WHEN`")
	flags.StringVar(&filter.Tool, "tool", "", "only calls of the tool `NAME`, in which * stands for any text")
	flags.StringVar(&filter.Decision, "decision", "", "only calls with the decision `WORD`: allow, deny or ask")
	flags.StringVar(&filter.Signer, "signer", "", "only calls signed by the key `NAME`")
	flags.IntVarP(&filter.Last, "last", "n", 0, "only the latest `N` calls")
	flags.BoolVar(&asJSON, "json", false, "print as JSON")
	return cmd
}

// ledgerView opens the ledger of the project that find gives.
func ledgerView(ctx context.Context, find func() (string, error)) (*ledger.View, error) {
	root, err := find()
	if err != nil {
		return nil, err
	}
	return ledger.OpenView(ctx, root)
}

func printCalls(a *app, calls []ledger.Call) error {
	rows := [][]string{{"TIME", "DECISION", "TOOL", "OUTCOME", "SIGNER", "STATE", "RULES", "INPUT"}}
	for _, c := range calls {
		state := "waiting"
		if c.Problem != "" {
			state = strings.ToUpper(c.Problem.Kind())
		} else if c.Sealed {
			state = "sealed"
		}
		if c.Guard != "" {
			state += " (guard " + text.Clip(c.Guard, 60) + ")"
		}
		rows = append(rows, []string{
			c.Time.Local().Format(time.DateTime), c.Decision, text.Clip(c.Tool, 60), cmp.Or(c.Outcome, "-"), c.Signer, state,
			cmp.Or(text.Clip(strings.Join(c.Rules, ","), 40), "-"), text.Clip(c.Input, 100),
		})
	}
	return a.printTable(rows)
}

const momentHelp = ": a date, an RFC 3339 time, or an age such as 2h or 30d"

// A momentFlag is a point in time. A date is midnight in the user's time zone.
type momentFlag struct {
	time.Time
	typed string
}

func (m *momentFlag) String() string { return m.typed }
func (m *momentFlag) Type() string   { return "time" }

func (m *momentFlag) Set(typed string) error {
	m.typed = typed
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, typed, time.Local); err == nil {
			m.Time = at
			return nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(typed, "d"), 10, 16); err == nil && strings.HasSuffix(typed, "d") {
		m.Time = time.Now().AddDate(0, 0, -int(days))
		return nil
	}
	if age, err := time.ParseDuration(typed); err == nil && age >= 0 {
		m.Time = time.Now().Add(-age)
		return nil
	}
	return errors.New("expected" + momentHelp[1:])
}
