package guard

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpgate/mcpgate/internal/confedit"
)

// Remove deletes the key's record, so that a server without a committed surface is pinned afresh.
func Remove(key Key) error {
	path, err := key.Path()
	if err != nil {
		return err
	}
	unlock, err := lockState()
	if err != nil {
		return err
	}
	defer unlock()
	return os.Remove(path)
}

// MCPMServers returns the names of the servers that mcpm has pinned, sorted.
func MCPMServers() ([]string, error) {
	file, err := loadPins()
	names := slices.AppendSeq(slices.Collect(maps.Keys(file.Servers)), maps.Keys(file.Handshakes))
	slices.Sort(names)
	return slices.Compact(names), err
}

// RemoveMCPMPins takes the named tools of a server, or with none the whole server, out of mcpm's pins.json.
func RemoveMCPMPins(server string, tools ...string) error {
	unlock, err := lockState()
	if err != nil {
		return err
	}
	defer unlock()
	path, data, err := readChecked(pinsFile, resetPins)
	if err != nil || data == nil {
		return err
	}
	doc, err := confedit.Parse(path, data)
	if err != nil {
		return err
	}
	pins := [][]string{{"servers", server}, {"handshakes", server}}
	if len(tools) > 0 {
		pins = nil
	}
	for _, tool := range tools {
		pins = append(pins, []string{"servers", server, tool})
	}
	for _, pin := range pins {
		if err := doc.Delete(pin...); err != nil {
			return err
		}
	}
	if bytes.Equal(doc.Bytes(), data) {
		return nil
	}
	return writeChecked(path, doc.Bytes())
}

// MCPMHash returns the hash by which mcpm pins a tool.
func MCPMHash(definition []byte) string { return mcpmHash(pinnedByMCPM(definition), norm.NFC.String) }

func pinnedByMCPM(definition []byte) []byte {
	return fmt.Appendf(nil, `{"annotations":%s,"description":%s,"schema":%s}`,
		member(definition, "null", "annotations"), member(definition, `""`, "description"), member(definition, "null", "inputSchema"))
}
