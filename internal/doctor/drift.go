package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/project"
)

// CrossClient says how the clients' configs differ from each other.
type CrossClient struct {
	Consistent  bool    `json:"consistent"`
	ClientCount int     `json:"clientCount"`
	ServerCount int     `json:"serverCount"`
	Drift       []Drift `json:"drift"`
}

// A Drift is a server on which the clients disagree.
type Drift struct {
	Name string `json:"name"`
	// Kind is "conflict", "absent" or "unreadable".
	Kind      string   `json:"kind"`
	Present   []string `json:"present"`
	Absent    []string `json:"absent"`
	Fields    []string `json:"fields,omitempty"`
	Malformed []string `json:"malformed,omitempty"`
}

// A comparison is what 'sync' gives for one stack.
type comparison struct {
	report *project.SyncReport
	err    error
}

// checkDrift sums up how the project's configs differ from each other, and the user's from each other.
func (e *exam) checkDrift(stacks []*project.Project, syncs []comparison) {
	sum, compared := &CrossClient{}, map[string]bool{}
	for i, p := range stacks {
		drift, err := syncs[i].report, syncs[i].err
		if e.unreadable(err); err != nil || len(drift.Clients) < 2 {
			continue
		}
		for _, id := range drift.Clients {
			compared[id] = true
		}
		sum.ServerCount += len(drift.Servers)
		for _, s := range slices.DeleteFunc(drift.Servers, project.ServerDrift.InSync) {
			sum.Drift = append(sum.Drift, e.judgeDrift(p, s))
		}
	}
	if sum.ClientCount, sum.Consistent = len(compared), len(sum.Drift) == 0; sum.ClientCount > 0 {
		e.CrossClient = sum
	}
}

// judgeDrift takes a server that only some clients have for the user's choice, and not for a problem.
func (e *exam) judgeDrift(p *project.Project, s project.ServerDrift) Drift {
	d := Drift{s.Name, "absent", s.Present, s.Absent, s.Fields, s.Malformed}
	switch global := map[bool]string{true: " --global"}[p.Global]; {
	case len(s.Malformed) > 0:
		d.Kind = "unreadable"
	case s.Conflict:
		d.Kind = "conflict"
		// The gate holds the entries of a locked server to the lock.
		if slices.Contains(e.Servers, Server{s.Name, scopeOf(p.Global), NotStarted, startedByClient}) {
			e.warn(Problem{
				clientDrift, fmt.Sprintf("server %q differs in %s between %s", s.Name, strings.Join(s.Fields, ", "), strings.Join(s.Present, ", ")),
				"compare the entries with 'mcpgate list" + global + "', and make them the same",
			})
		}
	}
	return d
}
