package enforce

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// keptCalls is more than an agent has running at once.
const keptCalls = 64

// callID returns the client's id for the call, and makes one for a client that gives none. Such a
// call is known by its session and input. Another hook entry that sees it with the same time stamp
// gets the same id, and so does its outcome; the same entry seeing it again means a second call.
//
// Cursor announces an MCP call in two events, and only one has an id, so there it is made too.
//
// The file holds a line for each recent call: "key time id", then a word for each sighting. Its
// format's version is in its name, so that two versions of mcpgate leave each other's alone.
// Losing it can only repeat a receipt, so it is not written atomically, which would cost an fsync.
func (e *Enforcer) callID(event *hooks.Event, req *request, entry string) string {
	tool, input := req.parts[0].Tool, event.Input
	if event.Client == hooks.Cursor && event.MCP != nil {
		// The two events differ in whether they name the server, and in how they lay out the input.
		tool = event.MCP.Tool
		input, _ = canon.JSON(input)
	} else if event.CallID != "" {
		return event.CallID
	}
	path, err := home.Project(e.root, "sightings.v1")
	if err != nil {
		return ""
	}
	unlock, err := safefile.Lock(path + ".lock")
	if err != nil {
		return ""
	}
	defer unlock()

	key, at, sighting := brief(event.Session, tool, string(input)), brief(event.Time), "<"+brief(entry, event.Name)
	if event.Phase == hooks.After {
		sighting = ">" + brief(entry)
	}
	data, _ := safefile.Read(path)
	lines := strings.SplitN(string(data), "\n", keptCalls+1)
	lines = lines[:len(lines)-1]
	i := slices.IndexFunc(lines, func(line string) bool {
		words := strings.Fields(line)
		return len(words) > 3 && words[0] == key && (words[1] == at || event.Phase == hooks.After) && !slices.Contains(words[3:], sighting)
	})
	if i < 0 {
		i, lines = 0, slices.Insert(lines, 0, key+" "+at+" "+rand.Text())
	}
	lines[i] += " " + sighting
	_ = os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), safefile.Private)
	return strings.Fields(lines[i])[2]
}

func brief(fields ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(fields, "\x00")))
	return hex.EncodeToString(sum[:6])
}
