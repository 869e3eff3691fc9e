package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
)

func init() { register(underGuard, guardInspectCommand) }

func guardInspectCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect [FILE|-]",
		Short: "Judge MCP frames as the relay would, without running a server",
		Long: "Reads one JSON-RPC message, or one a line, and ignores pins, mutes and waivers.\n" +
			"Exits 2 if a frame would be blocked, 1 on a warning or on input that is no frame, and 0 otherwise.",
		Example: "  mcpgate guard inspect frames.ndjson\n  mcpgate guard inspect --json < frame.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && a.interactive() {
				return errors.New("no frames to inspect\nhint: name a file, or pipe them in")
			}
			if len(args) == 0 || args[0] == "-" {
				return a.inspectFrames(a.stdin, asJSON)
			}
			file, err := os.Open(a.path(args[0]))
			if err != nil {
				return err
			}
			defer file.Close()
			return a.inspectFrames(file, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each frame")
	return cmd
}

// flushingReader flushes before it waits, so that a program which sends a frame at a time gets each answer.
type flushingReader struct {
	io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (a *app) inspectFrames(input io.Reader, asJSON bool) error {
	out := bufio.NewWriter(a.stdout)
	var frames, unreadable int
	actions := map[detect.Action]int{}
	for j, err := range detect.Recording(flushingReader{input, out}) {
		if err != nil {
			return err
		}
		if frames++; j.Err != nil {
			unreadable++
		}
		actions[detect.Worst(j.Findings)]++
		if !asJSON {
			writeJudgement(out, j)
		} else if err := writeJudgementJSON(out, j); err != nil {
			return err
		}
	}
	if !asJSON {
		fmt.Fprintf(out, "%s: %d blocked, %d warned about, %d unreadable\n", text.Count(frames, "frame"), actions[detect.Block], actions[detect.Warn], unreadable)
	}
	switch err := out.Flush(); {
	case err != nil:
		return err
	case actions[detect.Block] > 0:
		return exitCode(2)
	case actions[detect.Warn]+unreadable > 0:
		return exitCode(1)
	}
	return nil
}

func writeJudgement(out io.Writer, j detect.Judgement) {
	if j.Err != nil {
		fmt.Fprintf(out, "line %d: error: %v\n", j.Line, j.Err)
	}
	for _, f := range j.Findings {
		where := string(f.Target)
		if f.Item != "" {
			where += " of " + text.Inert(text.Clip(f.Item, 128))
		}
		fmt.Fprintf(out, "line %d: %s: %s in %s\n  text: %s\n  help: %s\n", j.Line, f.Action, f.Signature, where, f.Excerpt, f.Remediation)
	}
}

func writeJudgementJSON(out *bufio.Writer, j detect.Judgement) error {
	if j.Err == nil && len(j.Findings) == 0 {
		_, err := out.WriteString(`{"action":"pass","findings":[]}` + "\n")
		return err
	}
	line := struct {
		Action   detect.Action    `json:"action"`
		Findings []detect.Finding `json:"findings,omitempty"`
		Error    string           `json:"error,omitempty"`
	}{Action: detect.Worst(j.Findings), Findings: j.Findings}
	if j.Err != nil {
		line.Action, line.Error = "error", j.Err.Error()
	}
	if err := json.MarshalWrite(out, line, jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	return out.WriteByte('\n')
}
