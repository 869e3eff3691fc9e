package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/policy"
)

func init() {
	register(underPolicy, policyReplayCommand)
	register(underPolicy, policySuggestCommand)
}

var errNoHistory = errors.New("this machine has no calls of this project to go by\nhint: run 'mcpgate hooks install', and let an agent work for a while")

// A replay is the result of deciding this machine's history again.
type replay struct {
	Calls   int            `json:"calls"`
	Skipped int            `json:"skipped"`
	Shifts  []policy.Shift `json:"shifts"`
}

func newReplay(history *enforce.History, shifts *policy.Shifts) (replay, error) {
	r := replay{Calls: shifts.Tried, Skipped: history.Skipped, Shifts: shifts.List()}
	for i := range r.Shifts {
		r.Shifts[i].Call = detect.Redact(r.Shifts[i].Call)
	}
	if r.Calls == 0 {
		return r, errNoHistory
	}
	return r, nil
}

func (r replay) print(printf func(format string, args ...any)) {
	changed := 0
	for _, s := range r.Shifts {
		changed += s.Count
		printf("%s → %s  %s  (%s)", s.From, s.To, s.Call, text.Count(s.Count, "call"))
		printf("    %s", s.Reason)
	}
	printf("%d of %s would be decided otherwise", changed, text.Count(r.Calls, "call"))
	if r.Skipped > 0 {
		printf("%s not judged: too large to keep, or never decided by a policy", text.Count(r.Skipped, "other call"))
	}
}

func policyReplayCommand(a *app) *cobra.Command {
	var choice policyChoice
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "replay",
		Short:   "Show which of this machine's past calls the policy would now decide otherwise",
		Example: "  mcpgate policy replay\n  mcpgate policy replay --policy next.cedar",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, root, err := choice.load(a)
			if err != nil {
				return err
			}
			history := &enforce.History{Root: root}
			shifts, err := history.Replay(p)
			if err != nil {
				return err
			}
			result, err := newReplay(history, shifts)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a, result)
			}
			result.print(a.printf)
			return nil
		},
	}
	choice.flags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func policySuggestCommand(a *app) *cobra.Command {
	choice := policyChoice{optional: true}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Draft the tightest readable allow-list that permits this machine's past calls",
		Long: "Print the tightest readable allow-list that permits the calls that agents made on this machine,\n" +
			"followed by the policy's own forbids. No file is written.",
		Example: "  mcpgate policy suggest > next.cedar",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, root, err := choice.load(a)
			if err != nil {
				return err
			}
			history := &enforce.History{Root: root}
			cedar, shifts, err := history.Suggest(p)
			if err != nil {
				return err
			}
			result, err := newReplay(history, shifts)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a, struct {
					Policy string `json:"policy"`
					Replay replay `json:"replay"`
				}{string(cedar), result})
			}
			fmt.Fprint(a.stdout, string(cedar))
			result.print(a.progressf)
			return nil
		},
	}
	choice.flags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
