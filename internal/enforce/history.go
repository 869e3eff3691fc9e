package enforce

import (
	"cmp"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/policy"
)

// local is what, beside the input, it takes to judge a call again. It stays on this machine.
type local struct {
	// Effect is the policy's. There is none if the guard stopped the call, or the policy could not be read.
	Effect policy.Effect `json:"effect"`
	Dir    string        `json:"dir"`
	Agent  string        `json:"agent"`
	Alias  string        `json:"alias"`
	Calls  []struct {
		// Tool is the true name. A lone call has no input here, since the receipt's is its own.
		Tool        string         `json:"tool"`
		Input       jsontext.Value `json:"input"`
		Annotations jsontext.Value `json:"annotations"`
	} `json:"calls"`
}

// appendLocal writes a [local] without reflection, since it is on every call's path.
func appendLocal(dst []byte, effect policy.Effect, parts []policy.Call) []byte {
	field := func(name, value string) {
		dst, _ = jsontext.AppendQuote(append(dst, name...), value) // the error only says that it replaced invalid UTF-8
	}
	field(`{"effect":`, string(effect))
	field(`,"dir":`, parts[0].Dir)
	field(`,"agent":`, parts[0].Agent)
	field(`,"alias":`, parts[0].Alias)
	before := `,"calls":[{"tool":`
	for _, part := range parts {
		field(before, part.Tool)
		if before = `},{"tool":`; len(parts) > 1 {
			dst = append(append(dst, `,"input":`...), part.Input...)
		}
		if len(part.Annotations) > 0 {
			dst = append(append(dst, `,"annotations":`...), part.Annotations...)
		}
	}
	return append(dst, "}]}"...)
}

// A pastCall is one that the policy decided on this machine.
type pastCall struct {
	effect policy.Effect
	parts  []policy.Call
}

// A History is what this machine keeps of a project's calls.
type History struct {
	Root string
	// Skipped counts the calls read so far that cannot be judged again, such as those whose input was too large to keep.
	Skipped int
}

func (h *History) calls() iter.Seq2[pastCall, error] {
	return func(yield func(pastCall, error) bool) {
		for detail, err := range ledger.Details(h.Root) {
			if err != nil {
				yield(pastCall{}, err)
				return
			}
			if detail.Decision == "" {
				continue // an outcome
			}
			var l local
			if json.Unmarshal([]byte(detail.Local), &l) != nil || l.Effect == "" || len(l.Calls) == 0 || len(l.Calls) == 1 && detail.Input == "" {
				h.Skipped++
				continue
			}
			past := pastCall{effect: l.Effect}
			for _, c := range l.Calls {
				if len(l.Calls) == 1 {
					c.Input = jsontext.Value(detail.Input)
				}
				past.parts = append(past.parts, policy.Call{
					Tool: c.Tool, Alias: l.Alias, Input: c.Input, Annotations: c.Annotations, Root: h.Root, Dir: cmp.Or(l.Dir, h.Root), Agent: l.Agent,
				})
			}
			if !yield(past, nil) {
				return
			}
		}
	}
}

// Replay decides each call again by p, and compares that with what was decided at the time.
func (h *History) Replay(p *policy.Policy) (*policy.Shifts, error) {
	r := &rules{root: h.Root, own: p}
	if err := r.loadEnclosing(); err != nil {
		return nil, err
	}
	shifts := &policy.Shifts{}
	for past, err := range h.calls() {
		if err != nil {
			return nil, err
		}
		shifts.Add(policy.FromHistory, past.parts[0], policy.Decision{Effect: past.effect}, r.decideParts(past.parts))
	}
	return shifts, nil
}

// Suggest drafts an allow-list for the calls that were not denied, with the forbids of current.
// It also returns those of them that the draft would deny all the same.
func (h *History) Suggest(current *policy.Policy) (cedar []byte, left *policy.Shifts, err error) {
	draft := policy.NewDraft(current)
	for past, err := range h.calls() {
		if err != nil {
			return nil, nil, err
		}
		for _, part := range past.parts {
			if past.effect != policy.Deny {
				draft.Add(part)
			}
		}
	}
	cedar = draft.Cedar()
	drafted, err := current.Replace(cedar)
	if err != nil {
		return nil, nil, err
	}
	h.Skipped = 0
	left, err = h.Replay(drafted)
	return cedar, left, err
}
