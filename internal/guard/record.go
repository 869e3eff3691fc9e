package guard

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	recordsDir    = "guard"
	recordVersion = 1
	// These bound the drift that is kept for a server that keeps inventing tools.
	maxDrift      = 2000
	maxDriftBytes = 4 << 20
)

// A Key says which server a record is for.
type Key struct {
	Name string `json:"name"`
	// Project and SurfacePath locate the committed surface, if the server has one.
	Project     string `json:"project,omitzero"`
	SurfacePath string `json:"surfacePath,omitzero"`
	// Command is, for any other server, a digest of what is started or dialled.
	Command string `json:"command,omitzero"`
}

// A Record is what relays have learnt of one server.
type Record struct {
	Version int `json:"recordVersion"`
	Key
	// Pinned stands in for a committed surface: it is what the server said at first use.
	Pinned *lock.Surface `json:"pinned,omitzero"`
	// Folders are what Pinned's references stood for then.
	Folders mcp.Placeholders `json:"folders,omitempty"`
	// Settled names the parts of Pinned whose first use is over. Whatever comes later is drift.
	Settled []string `json:"settled,omitempty"`
	Drift   []Drift  `json:"drift,omitempty"`
}

// The parts of a surface that are not lists. A list's part is its [mcp.List.Key].
const (
	Instructions = "instructions"
	ServerInfo   = "server"
	Capabilities = "capabilities"
)

// A Drift is the latest form of one item, or of one other part, that differs from the approved surface.
type Drift struct {
	Part string `json:"part"`
	// Name is the item's, in a list.
	Name string `json:"name,omitzero"`
	// Seen is as a surface would hold it, with references in the place of paths and secrets.
	Seen jsontext.Value `json:"seen"`
	// Withheld is false where only prose differs, and the approved prose was served.
	Withheld bool    `json:"withheld,omitzero"`
	At       Instant `json:"at"`
}

// Apply makes what was seen part of the surface.
func (d Drift) Apply(s *lock.Surface) error {
	switch d.Part {
	case Instructions:
		return json.Unmarshal(d.Seen, &s.Instructions)
	case ServerInfo:
		s.Server = d.Seen
	case Capabilities:
		s.Capabilities = d.Seen
	}
	for _, list := range mcp.Lists {
		if items := list.In(s); list.Key() == d.Part {
			*items = append(slices.DeleteFunc(*items, func(old lock.Item) bool { return old.Name == d.Name }), lock.Item{})
			return (*items)[len(*items)-1].UnmarshalJSON(d.Seen)
		}
	}
	return nil
}

// Note keeps d in the place of any earlier drift of its item, and reports whether it is news.
func (r *Record) Note(d Drift) bool {
	size := len(d.Seen)
	for _, old := range r.Drift {
		if size += len(old.Seen); old.Part == d.Part && old.Name == d.Name {
			if seen, err := canon.JSON(old.Seen); err == nil && bytes.Equal(seen, d.Seen) {
				return false
			}
		}
	}
	if r.Forget(d.Part, d.Name); size <= maxDriftBytes && len(r.Drift) < maxDrift {
		d.At = InstantOf(time.Now())
		r.Drift = append(r.Drift, d)
	}
	return true
}

// Forget drops the drift of one item.
func (r *Record) Forget(part, name string) {
	r.Drift = slices.DeleteFunc(r.Drift, func(d Drift) bool { return d.Part == part && d.Name == name })
}

// Path returns the file of the key's record.
func (k Key) Path() (string, error) {
	slug := strings.Map(func(r rune) rune {
		if lock.IsVariableName("_" + string(r)) {
			return r
		}
		return '-'
	}, k.Name)
	digest := canon.Digest([]byte(strings.Join([]string{k.Name, k.Project, k.SurfacePath, k.Command}, "\x00")))
	return home.Path(recordsDir, fmt.Sprintf("%.60s-%s.json", slug, digest[len(digest)-24:]))
}

// Load returns the key's record, which is blank if there is none.
func Load(key Key) (*Record, error) {
	path, err := key.Path()
	if err != nil {
		return nil, err
	}
	return readRecord(path, key)
}

// Records returns every record.
func Records() ([]*Record, error) {
	dir, err := home.Path(recordsDir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var all []*Record
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		record, err := readRecord(filepath.Join(dir, entry.Name()), Key{})
		if err != nil {
			return nil, err
		}
		all = append(all, record)
	}
	return all, err
}

func readRecord(path string, key Key) (*Record, error) {
	record := &Record{Version: recordVersion, Key: key}
	data, err := readIfAny(path)
	if err != nil || data == nil {
		return record, err
	}
	if err := json.Unmarshal(text.Decode(data), record); err != nil {
		return nil, finding.BadInput(finding.Span{File: path}, fmt.Sprintf("not a guard record: %v", err), "delete the file; the server is then pinned afresh")
	}
	if record.Version != recordVersion {
		return nil, finding.BadInput(finding.Span{File: path}, fmt.Sprintf("unknown recordVersion %d", record.Version), "use a newer mcpgate")
	}
	return record, nil
}

// Update hands change the key's record, while no other process can alter it, and saves any difference.
func Update(key Key, change func(*Record)) error {
	path, err := key.Path()
	if err != nil {
		return err
	}
	unlock, err := lockState()
	if err != nil {
		return err
	}
	defer unlock()
	record, err := readRecord(path, key)
	if err != nil {
		return err
	}
	before, err := record.marshal()
	if err != nil {
		return err
	}
	change(record)
	after, err := record.marshal()
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if len(after) > safefile.MaxSize {
		return safefile.TooLarge(path)
	}
	return safefile.Write(path, append(text.EscapeJSON(after), '\n'), safefile.Private)
}

func (r *Record) marshal() ([]byte, error) {
	return json.Marshal(r, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
