package sandbox

import (
	"fmt"
	"os"
)

// Support is what this machine can enforce.
type Support struct {
	// Backend is "landlock" or "seatbelt". If there is none, Missing says why.
	Backend string `json:"backend,omitzero"`
	Missing string `json:"missing,omitzero"`
	// ABI is the version of Landlock.
	ABI      int       `json:"abi,omitzero"`
	Controls []Control `json:"controls"`
}

// A Control is one thing that a sandbox may keep a program from.
type Control struct {
	ID       string `json:"id"`
	What     string `json:"what"`
	Enforced bool   `json:"enforced"`
	// Needs says what would enforce it, if anything.
	Needs string `json:"needs,omitzero"`
}

// The controls that 'network: false' rests on.
const (
	TCP = "tcp"
	UDP = "udp"
)

// The versions of Landlock from which its rules can speak of these.
const (
	abiRefer   = 2
	abiSignals = 6
	abiSockets = 9
)

// Probe returns what this machine can enforce.
func Probe() Support {
	if os.Getenv("MCPM_DISABLE_CONFINE") == "1" {
		return Support{Missing: "MCPM_DISABLE_CONFINE is set"}
	}
	return probe()
}

// Enforces reports whether the control with that id is enforced.
func (s Support) Enforces(id string) bool {
	for _, c := range s.Controls {
		if c.ID == id {
			return c.Enforced
		}
	}
	return false
}

// supportOf describes a backend. abi counts for Landlock alone.
func supportOf(backend string, abi int) Support {
	s := Support{Backend: backend, ABI: abi}
	for _, c := range []struct {
		id, what string
		landlock int
		seatbelt bool
	}{
		{"files", "reading and writing files outside the grants", 1, true},
		{"truncate", "emptying files outside the grants", 3, true},
		{"attributes", "changing the mode or times of files outside the grants", 0, true},
		{"metadata", "learning that a file exists, and its size", 0, false},
		{TCP, "TCP, under network: false", 4, true},
		{UDP, "UDP and so DNS, under network: false", 10, true},
		{"other-protocols", "other protocols (ICMP, SCTP, multipath TCP), under network: false", 0, true},
		{"unix-sockets", "UNIX sockets outside the grants (Docker, D-Bus, ssh-agent)", abiSockets, true},
		{"abstract-sockets", "abstract UNIX sockets (X11)", abiSignals, true},
		{"signals", "signals to processes outside the sandbox", abiSignals, true},
	} {
		control := Control{ID: c.id, What: c.what, Enforced: c.seatbelt}
		if backend == "landlock" {
			if control.Enforced = c.landlock > 0 && abi >= c.landlock; c.landlock > abi {
				control.Needs = fmt.Sprint("Landlock ABI ", c.landlock)
			}
		}
		s.Controls = append(s.Controls, control)
	}
	return s
}
