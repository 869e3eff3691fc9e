package guard

import (
	"errors"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	eventsFile = "guard-events.jsonl"
	// maxEvents is the size at which the log becomes guard-events.jsonl.1, in place of the last one.
	maxEvents = 5 << 20

	maxFindings = 20
	maxExcerpt  = 200
)

// A Direction is the way that a message was going.
type Direction string

// The directions, in mcpm's words.
const (
	ToServer Direction = "parent->child"
	ToClient Direction = "child->parent"
)

// An Event is one line of the log: a message that was warned about or blocked.
type Event struct {
	Time      Instant        `json:"ts"`
	Server    string         `json:"server_name"`
	Direction Direction      `json:"direction"`
	Action    Action         `json:"action"`
	Findings  []EventFinding `json:"findings"`
}

// An EventFinding is what the log keeps of a finding.
type EventFinding struct {
	Signature string        `json:"signature_id"`
	Category  string        `json:"category"`
	Severity  string        `json:"severity"`
	Target    detect.Target `json:"target"`
	Excerpt   string        `json:"matched_text_excerpt"`
	OWASP     detect.OWASP  `json:"owasp,omitzero"`
}

// Log appends an event, without the secrets that its excerpts may hold.
func Log(server string, direction Direction, findings []detect.Finding) error {
	event := Event{Time: InstantOf(time.Now()), Server: server, Direction: direction, Action: Warn}
	if detect.Worst(findings) == detect.Block {
		event.Action = Block
	}
	for _, f := range findings[:min(len(findings), maxFindings)] {
		event.Findings = append(event.Findings, EventFinding{
			f.Signature, f.Category, f.Severity, f.Target, text.Clip(detect.Redact(f.Excerpt), maxExcerpt), f.OWASP,
		})
	}
	line, err := json.Marshal(event, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	path, err := home.Path(eventsFile)
	if err != nil {
		return err
	}
	unlock, err := lockState()
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(path); err == nil && info.Size() >= maxEvents {
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, safefile.Private)
	if err != nil {
		return err
	}
	_, err = log.Write(append(text.EscapeJSON(line), '\n'))
	return errors.Join(err, log.Close())
}

// lockState takes the lock under which all of this package's files change.
func lockState() (unlock func(), err error) {
	path, err := home.Path(recordsDir, ".lock")
	if err != nil {
		return nil, err
	}
	return safefile.Lock(path)
}
