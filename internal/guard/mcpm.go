package guard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/text"
)

// MCPMPins are what mcpm has pinned of one server. They are hashes, so they can say that something
// has changed, but not what it was.
type MCPMPins struct {
	tools     map[string]mcpmPin
	handshake mcpmPin
}

type mcpmPin struct {
	Current  string   `json:"current_hash"`
	Previous []string `json:"previous_hashes"`
}

const (
	pinsFile  = "pins.json"
	resetPins = "mcpgate guard reset-integrity --yes"
)

type mcpmPinsFile struct {
	Version    int                           `json:"format_version"`
	Servers    map[string]map[string]mcpmPin `json:"servers"`
	Handshakes map[string]mcpmPin            `json:"handshakes"`
}

// LoadMCPMPins reads the named server's part of pins.json.
func LoadMCPMPins(server string) (MCPMPins, error) {
	file, err := loadPins()
	return MCPMPins{file.Servers[server], file.Handshakes[server]}, err
}

func loadPins() (mcpmPinsFile, error) {
	path, data, err := readChecked(pinsFile, resetPins)
	if err != nil || data == nil {
		return mcpmPinsFile{}, err
	}
	return parsePins(path, data)
}

func parsePins(path string, data []byte) (file mcpmPinsFile, err error) {
	if err = json.Unmarshal(text.Decode(data), &file); err == nil && file.Version != 1 {
		err = fmt.Errorf("unknown format_version %d", file.Version)
	}
	if err != nil {
		return mcpmPinsFile{}, finding.BadInput(finding.Span{File: path}, fmt.Sprintf("mcpm's pins cannot be read: %v", err), "restore the file, or delete it to pin afresh")
	}
	return file, nil
}

// ToolChanged reports whether mcpm has pinned the named tool in another form.
func (p MCPMPins) ToolChanged(name string, definition []byte) bool {
	pinned := p.tools[name].Current
	if pinned == "" {
		return false
	}
	covered := pinnedByMCPM(definition)
	// Older pins were taken without normalising.
	for _, form := range []func(string) string{norm.NFC.String, strings.Clone, norm.NFD.String} {
		if mcpmHash(covered, form) == pinned {
			return false
		}
	}
	return true
}

// GreetingChanged reports whether mcpm has pinned other capabilities or another name than the result of initialize gives.
func (p MCPMPins) GreetingChanged(result []byte) bool {
	if p.handshake.Current == "" || frame.Get(result, "serverInfo") == nil {
		return false
	}
	hash := mcpmHash(fmt.Appendf(nil, `{"capabilities":%q,"serverName":%q}`,
		mcpmHash(member(result, "null", "capabilities"), norm.NFC.String),
		mcpmHash(member(result, `""`, "serverInfo", "name"), norm.NFC.String)), norm.NFC.String)
	return hash != p.handshake.Current && !slices.Contains(p.handshake.Previous, hash)
}

func member(object []byte, absent string, path ...string) []byte {
	if value := frame.Get(object, path...); value != nil && value[0] != 'n' {
		return value
	}
	return []byte(absent)
}

// mcpmHash returns "" for a value that has no canonical form.
func mcpmHash(value jsontext.Value, form func(string) string) string {
	value, err := mcp.MapStrings(value, form)
	if err == nil {
		value, err = canon.JSON(value)
	}
	if err != nil {
		return ""
	}
	return canon.Digest(appendAsJavaScript(nil, value))
}

// appendAsJavaScript turns canonical JSON into what JavaScript writes of it: keys that are array
// indexes come first, in numeric order.
func appendAsJavaScript(dst, value []byte) []byte {
	type part struct {
		index      uint64
		key, value []byte
	}
	var parts []part
	for _, element := range frame.Elements(value) {
		parts = append(parts, part{value: element})
	}
	for key, member := range frame.Members(value) {
		index, err := strconv.ParseUint(string(key), 10, 32)
		if err != nil || strconv.FormatUint(index, 10) != string(key) {
			index = math.MaxUint32
		}
		parts = append(parts, part{index, append(mcp.Raw(string(key)), ':'), member})
	}
	if parts == nil {
		return append(dst, value...)
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.index, b.index) })
	before := value[0]
	for _, p := range parts {
		dst, before = appendAsJavaScript(append(append(dst, before), p.key...), p.value), ','
	}
	return append(dst, value[len(value)-1])
}
