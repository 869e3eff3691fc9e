package doctor

import "github.com/mcpgate/mcpgate/internal/project"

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

func (e *exam) checkDrift(*project.Project) {}
