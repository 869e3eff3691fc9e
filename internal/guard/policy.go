package guard

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

const policyFile = "guard-policy.yaml"

// A Policy is guard-policy.yaml: how this user has turned the guard up or down, for all servers.
// It has no say over Cedar or the gate.
type Policy struct {
	Overrides   []Override `yaml:"signature_overrides,omitempty"`
	PausedUntil Instant    `yaml:"paused_until,omitempty"`
}

// An Override replaces the action of one signature, for good or until it expires.
type Override struct {
	ID        string  `yaml:"id"`
	Action    Action  `yaml:"action"`
	ExpiresAt Instant `yaml:"expires_at,omitempty"`
}

// An Action is what an override does with a finding.
type Action string

// The actions. A finding under LogOnly is logged only beside one that warns or blocks.
const (
	Ignore  Action = "ignore"
	LogOnly Action = "log_only"
	Warn    Action = "warn"
	Block   Action = "block"
)

// Choices lists the actions.
func (Action) Choices() []string { return []string{"ignore", "log_only", "warn", "block"} }

// An Instant is a time in RFC 3339 form, or "" for none.
type Instant string

// InstantOf writes t as mcpm does.
func InstantOf(t time.Time) Instant { return Instant(t.UTC().Format("2006-01-02T15:04:05.000Z")) }

// UnmarshalYAML refuses a time without a zone, which would be a different one on each machine.
func (i *Instant) UnmarshalYAML(node *yaml.Node) error {
	value := strings.Replace(node.Value, " ", "T", 1) // as 'date --rfc-3339' and PyYAML write it
	if _, err := time.Parse(time.RFC3339, value); err != nil {
		return errors.New("not a time of the form 2027-06-30T12:00:00Z")
	}
	*i = Instant(value)
	return nil
}

func (i Instant) after(now time.Time) bool {
	if i == "" {
		return false
	}
	t, err := time.Parse(time.RFC3339, string(i))
	return err == nil && t.After(now)
}

// LoadPolicy reads the user's policy. With an error it returns the empty one, under which the guard is fully on.
func LoadPolicy() (Policy, error) {
	path, data, err := readChecked(policyFile, "mcpgate guard reset-integrity --policy --yes")
	if err != nil || data == nil {
		return Policy{}, err
	}
	var p Policy
	doc, err := lock.DecodeYAML(path, data, &p)
	if err != nil {
		return Policy{}, err
	}
	for i, o := range p.Overrides {
		if o.ID == "" || o.Action == "" {
			return Policy{}, finding.BadInput(doc.Value("signature_overrides", strconv.Itoa(i)), "an override needs an id and an action", "add the one that is missing")
		}
	}
	return p, nil
}

// Paused reports whether the guard is paused.
func (p Policy) Paused(now time.Time) bool { return p.PausedUntil.after(now) }

// Action returns what becomes of a finding of the signature, or "" if it is left to its default.
func (p Policy) Action(signature string, now time.Time) Action {
	if p.Paused(now) {
		return Ignore
	}
	for _, o := range slices.Backward(p.Overrides) {
		if o.ID == signature && (o.ExpiresAt == "" || o.ExpiresAt.after(now)) {
			return o.Action
		}
	}
	return ""
}

// Note says, for a receipt, how the guard is turned down: "paused", "muted:" and the signatures, or "".
func (p Policy) Note(now time.Time) string {
	if p.Paused(now) {
		return "paused"
	}
	var muted []string
	for _, o := range p.Overrides {
		if action := p.Action(o.ID, now); action != "" && action != Block {
			muted = append(muted, o.ID)
		}
	}
	if muted == nil {
		return ""
	}
	slices.Sort(muted)
	return "muted:" + strings.Join(slices.Compact(muted), ",")
}
