package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// An Origin says where a call that was tried comes from.
type Origin string

// The origins, from the most telling.
const (
	FromHistory Origin = "history"
	FromTests   Origin = "test"
	FromTools   Origin = "tool"
	FromSamples Origin = "sample"
)

// A Shift is a call whose decision changes.
type Shift struct {
	// Call is the tool and its command, file or address. It may hold foreign text.
	Call   string `json:"call"`
	Origin Origin `json:"origin"`
	From   Effect `json:"from"`
	To     Effect `json:"to"`
	// Reason is that of the stricter of the two decisions, where it is known: it names the rule.
	Reason string `json:"reason"`
	// Count is how often the call was tried.
	Count int `json:"count"`
}

// Loosens reports whether the call gets further than it did.
func (s Shift) Loosens() bool { return s.To.rank() < s.From.rank() }

// Shifts gathers what a change of policy does to calls. It shows effects, and proves nothing of calls
// that were not tried. The zero value is ready for use.
type Shifts struct {
	// Tried counts the calls.
	Tried int
	found map[string]*Shift
}

// Add notes the decisions on one call, before and after.
func (s *Shifts) Add(origin Origin, call Call, before, after Decision) {
	if s.Tried++; before.Effect == after.Effect {
		return
	}
	shift := Shift{Call: describeCall(call), Origin: origin, From: before.Effect, To: after.Effect, Reason: after.Reason}
	if shift.Loosens() {
		shift.Reason = cmp.Or(before.Reason, after.Reason)
	}
	key := string(shift.From+shift.To) + shift.Call
	if s.found == nil {
		s.found = map[string]*Shift{}
	}
	if s.found[key] == nil {
		s.found[key] = &shift
	}
	s.found[key].Count++
}

// List returns the shifts: those that loosen first, and among them the most telling.
func (s *Shifts) List() []Shift {
	var list []Shift
	for shift := range maps.Values(s.found) {
		list = append(list, *shift)
	}
	origins := []Origin{FromHistory, FromTests, FromTools, FromSamples}
	slices.SortFunc(list, func(a, b Shift) int {
		return cmp.Or(
			cmp.Compare(a.To.rank()-a.From.rank(), b.To.rank()-b.From.rank()),
			cmp.Compare(slices.Index(origins, a.Origin), slices.Index(origins, b.Origin)),
			cmp.Compare(b.Count, a.Count),
			cmp.Compare(len(a.Call), len(b.Call)),
			cmp.Compare(a.Call, b.Call),
			cmp.Compare(a.From, b.From),
		)
	})
	return list
}

// A Change is two versions of a policy, to be tried on calls without touching the disk.
type Change struct {
	Before, After *Policy
	Shifts
}

func (c *Change) try(origin Origin, call Call) {
	c.Add(origin, call, c.Before.Decide(call), c.After.Decide(call))
}

// TrySamples tries a built-in set of everyday and dangerous calls.
func (c *Change) TrySamples() {
	for line := range samples() {
		c.try(FromSamples, callOf(line))
	}
}

// TryTool tries a call, with no arguments, of a tool in the surface of the server that clients know by that name.
func (c *Change) TryTool(server string, tool lock.Item) {
	var definition struct {
		Annotations jsontext.Value `json:"annotations"`
	}
	_ = json.Unmarshal(tool.JSON, &definition) // an item is valid JSON
	c.try(FromTools, Call{Server: server, MCPTool: tool.Name, Annotations: definition.Annotations, Input: jsontext.Value("{}"), Root: testRoot, Disk: NoDisk{}})
}

// TryTests tries the calls in a file of tests, whatever it expects of them.
func (c *Change) TryTests(file string, data []byte) error {
	tests, _, err := readTests(file, data)
	for _, test := range tests {
		var decisions [2]Decision
		for i, p := range []*Policy{c.Before, c.After} {
			if decisions[i], err = test.decide(p); err != nil {
				return err
			}
		}
		c.Add(FromTests, test.call(), decisions[0], decisions[1])
	}
	return err
}

// describeCall names a call in one line.
func describeCall(call Call) string {
	t := toolOf(&call)
	input, err := newObject(call.Input)
	if err != nil {
		return t.name
	}
	subject, _ := input.text(mainMember(t))
	if t.name == "Bash" {
		subject = commandLine(input)
	} else if subject == "" && len(input.members) > 0 {
		subject = string(call.Input)
	}
	if rest, inside := cutFolder(subject, call.Root, false); inside && call.Root != "" && t.name != "Bash" {
		subject = cmp.Or(rest, ".")
	}
	return strings.TrimSpace(t.name + " " + text.Clip(subject, 160))
}
