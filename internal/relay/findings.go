package relay

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/lock"
)

// The relay's own findings, under mcpm's ids.
const (
	idDrift      = "schema-drift"
	idReworded   = "schema-drift-cosmetic"
	idCapability = "handshake-drift-capability"
	idIdentity   = "handshake-drift-identity"
	idMalformed  = "malformed-frame"
	idTooLarge   = "frame-too-large"
	idNotStarted = "spawn-failure"
)

var errNoGreeting = errors.New("not a greeting that can be read")

// ownFinding returns a finding that the detector has no signature for. owasp is "" if no entry fits.
func ownFinding(id, category, owasp string, action detect.Action, what, remediation string) detect.Finding {
	f := detect.Refused(errors.New(what))
	f.Signature, f.Action, f.Remediation = id, action, remediation
	if category != "" {
		f.Category, f.OWASP.Status = category, "unknown"
	}
	if owasp != "" {
		f.OWASP.Status, f.OWASP.ID = "pinned", owasp
	}
	if action == detect.Warn {
		f.Severity = "high"
	}
	return f
}

func (k *keeper) remediation() string {
	return fmt.Sprintf("The user can see the change, and accept it, with 'mcpgate guard accept-drift %s'.", k.teller.word())
}

// drifted returns the finding for an item that is not the approved one.
func (k *keeper) drifted(list mcp.List, name string, how change) []detect.Finding {
	id, action, remediation := idDrift, detect.Block, k.remediation()
	switch how {
	case reworded:
		id, action = idReworded, detect.Warn
	case unreadable:
		remediation = "Report the definition to the server's authors."
	case unknown:
		remediation = fmt.Sprintf("Use a %s that the server lists.", list)
	}
	what := [...]string{
		reworded:   "has been reworded, and the approved words are served",
		reshaped:   "has another schema or other annotations than were approved",
		added:      "is new",
		unlikeMCPM: "differs from mcpm's pin",
		unreadable: "cannot be read",
		unknown:    "is neither approved nor listed",
	}[how]
	f := ownFinding(id, "OWASP-MCP-1", "MCP03", action, fmt.Sprintf("%s %.80q %s", list, name, what), remediation)
	f.Target, f.Item = detect.ToolDescription, name
	return []detect.Finding{f}
}

func (k *keeper) greetingDrift(id, what string) detect.Finding {
	category, owasp := "OWASP-MCP-1", "MCP03"
	switch id {
	case idCapability:
		category, owasp = "OWASP-MCP-8", "MCP02"
	case idIdentity:
		owasp = ""
	}
	f := ownFinding(id, category, owasp, detect.Warn, what, k.remediation())
	f.Target = detect.Instructions
	return f
}

// malformed reports a message that is refused unread. No mute or pause lets one through, since the
// policy could not be sure what it asks.
func (r *relay) malformed(why error, direction guard.Direction) *detect.Finding {
	f := ownFinding(idMalformed, "", "", detect.Block, why.Error(), "Report the message to the authors of the program that sent it: "+why.Error()+".")
	if errors.Is(why, frame.ErrTooLarge) {
		f.Signature, f.Remediation = idTooLarge, "Ask for less at a time: the message is "+why.Error()+"."
	}
	r.teller.report(direction, []detect.Finding{f})
	return &f
}

func (r *relay) notStarted(why error) error {
	r.teller.log(guard.ToServer, []detect.Finding{ownFinding(idNotStarted, "", "", detect.Block, why.Error(), "")})
	return fmt.Errorf("server %q was not started: %w\nhint: check its command, and the PATH that the client gives it", r.Name, why)
}

// inspect scans a message, and returns the finding that blocks it, if any.
func (r *relay) inspect(m frame.Message, direction guard.Direction) *detect.Finding {
	return r.act(detect.Inspect(m, detect.Options{Tools: r.keeper.ownTools()}), direction)
}

// act reports findings as the user has set them, and returns the one that blocks, if any.
func (r *relay) act(findings []detect.Finding, direction guard.Direction) *detect.Finding {
	findings = r.weigh(findings)
	r.teller.report(direction, findings)
	return blocking(findings)
}

// weigh returns the findings that no waiver excuses, with the actions that the user has given them.
func (r *relay) weigh(findings []detect.Finding) []detect.Finding {
	if len(findings) == 0 {
		return nil
	}
	now := time.Now()
	policy := r.policy(now, 0)
	var kept []detect.Finding
	for _, f := range findings {
		switch policy.Action(f.Signature, now) {
		case guard.Ignore:
			continue
		case guard.LogOnly:
			f.Action = detect.Pass
		case guard.Warn:
			f.Action = detect.Warn
		case guard.Block:
			f.Action = detect.Block
		}
		if !r.waived(f, now) {
			kept = append(kept, f)
		}
	}
	return kept
}

// waived is false for drift, which is accepted by a review of the change.
func (r *relay) waived(f detect.Finding, now time.Time) bool {
	_, detected := detect.Lookup(f.Signature)
	return detected && slices.ContainsFunc(r.Waivers, func(w lock.Waiver) bool { return !w.Expired(now) && w.Covers(f.ForGate(r.Name)) })
}

func blocking(findings []detect.Finding) *detect.Finding {
	for i := range findings {
		if findings[i].Action == detect.Block {
			return &findings[i]
		}
	}
	return nil
}

// settled is how old the user's settings may be when they only label a receipt. They are read afresh
// whenever they decide something, which clean traffic never asks of them.
const settled = 50 * time.Millisecond

// settings caches guard-policy.yaml.
type settings struct {
	mu     sync.Mutex
	policy guard.Policy
	read   time.Time
}

func (r *relay) policy(now time.Time, maxAge time.Duration) guard.Policy {
	s := &r.settings
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.read) >= maxAge {
		var err error
		if s.policy, err = guard.LoadPolicy(); err != nil {
			r.teller.once(err.Error(), "no mute or pause applies: %v", err)
		}
		s.read = now
	}
	return s.policy
}

func (r *relay) paused() bool {
	now := time.Now()
	return r.policy(now, 0).Paused(now)
}
