package lock

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/finding"
)

// Policy is the manifest's trust policy, and its settings for the Cedar policy and the ledger.
type Policy struct {
	// Cedar names the policy file or folder. If it is set, the policy must exist.
	Cedar string `yaml:"cedar,omitempty"`
	// Context holds the attributes that the operator sets for Cedar.
	Context map[string]Attribute `yaml:"context,omitempty"`
	// RequireHook denies every call on a machine that lacks mcpgate.
	RequireHook bool `yaml:"requireHook,omitempty"`
	// Ledger, when false, switches the recording of receipts off.
	Ledger *bool `yaml:"ledger,omitempty"`

	// MinTrustScore is a percentage of the highest possible score.
	MinTrustScore       int      `yaml:"minTrustScore,omitempty"`
	BlockOnScoreDrop    bool     `yaml:"blockOnScoreDrop,omitempty"`
	MinReleaseAgeHours  *int     `yaml:"minReleaseAgeHours,omitempty"`
	BlockInstallScripts bool     `yaml:"blockInstallScripts,omitempty"`
	AllowURLServers     *bool    `yaml:"allowUrlServers,omitempty"`
	CheckShadowing      bool     `yaml:"checkShadowing,omitempty"`
	Frozen              bool     `yaml:"frozen,omitempty"`
	RequireProvenance   bool     `yaml:"requireProvenance,omitempty"`
	MaxSeverity         Severity `yaml:"maxSeverity,omitempty"`
	// Allow and Deny are patterns over server names, packages and hosts.
	Allow   Words   `yaml:"allow,omitempty"`
	Deny    Words   `yaml:"deny,omitempty"`
	Confine Confine `yaml:"confine,omitempty"`
}

// Records reports whether calls leave receipts.
func (p Policy) Records() bool { return p.Ledger == nil || *p.Ledger }

// An Attribute is the value of a Cedar context attribute, as JSON.
type Attribute jsontext.Value

// UnmarshalYAML turns any YAML value into JSON.
func (a *Attribute) UnmarshalYAML(node *yaml.Node) error {
	var value any
	err := node.Decode(&value)
	if err == nil {
		*a, err = json.Marshal(value, json.Deterministic(true))
	}
	return err
}

// MarshalYAML writes the value back.
func (a Attribute) MarshalYAML() (any, error) {
	var value any
	return value, yaml.Unmarshal(a, &value)
}

// A Severity grades a vulnerability.
type Severity string

// Choices lists the severities, from the mildest.
func (Severity) Choices() []string { return []string{"none", "low", "medium", "high", "critical"} }

// Exceeds reports whether s is graver than other. What is no severity is milder than all.
func (s Severity) Exceeds(other Severity) bool {
	return slices.Index(s.Choices(), string(s)) > slices.Index(s.Choices(), string(other))
}

// Tolerated returns the worst severity that passes.
func (p Policy) Tolerated() Severity { return cmp.Or(p.MaxSeverity, "medium") }

// Confine says whether a server runs in the sandbox.
type Confine string

// The settings of confine. The zero value leaves it to the policy, and then means off.
const (
	ConfineOff      Confine = "false"
	ConfineOn       Confine = "true"
	ConfineRequired Confine = "required"
)

// Choices lists the settings, from the loosest.
func (Confine) Choices() []string { return []string{"false", "true", "required"} }

// MarshalYAML leaves true and false unquoted.
func (c Confine) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(c)}, nil
}

// A Waiver excuses the findings of one rule, until a date.
type Waiver struct {
	Rule string `yaml:"rule"`
	// Server and ID, where set, narrow the waiver to the findings that have them.
	Server  string `yaml:"server,omitempty"`
	ID      string `yaml:"id,omitempty"`
	Reason  string `yaml:"reason"`
	Expires Date   `yaml:"expires"`
}

// Covers reports whether the waiver names f. It does not look at the date.
func (w Waiver) Covers(f finding.Finding) bool {
	return w.Rule == f.Rule.ID && !f.Rule.Unwaivable &&
		(w.Server == "" || w.Server == f.Server) && (w.ID == "" || w.ID == f.ID || slices.Contains(strings.Fields(f.Aliases), w.ID))
}

// Waives reports whether a waiver that is in force names f.
func (m *Manifest) Waives(f finding.Finding, now time.Time) bool {
	return slices.ContainsFunc(m.Waivers, func(w Waiver) bool { return w.Covers(f) && !w.Expired(now) })
}

// Expired reports whether the waiver's last day, in UTC, is over.
func (w Waiver) Expired(now time.Time) bool {
	return now.UTC().Format(time.DateOnly) > string(w.Expires)
}

// A Date is a day, written 2027-06-30.
type Date string

// UnmarshalYAML refuses every other form, since 01/02/2027 is two different days.
func (d *Date) UnmarshalYAML(node *yaml.Node) error {
	if _, err := time.Parse(time.DateOnly, node.Value); err != nil {
		return errors.New("not a date of the form YYYY-MM-DD")
	}
	*d = Date(node.Value)
	return nil
}
