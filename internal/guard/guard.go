// Package guard keeps what relays remember for one user, under ~/.mcpm:
//
//	guard/<name>-<key>.json  one server's first-use pins and the drift seen in it ([Record])
//	guard-policy.yaml        mutes and the pause ([Policy]), in mcpm's format
//	guard-events.jsonl       warnings and blocks ([Log]), in mcpm's format
//	pins.json                mcpm's pins ([MCPMPins]), which are read, and removed on request
//
// Beside two of mcpm's files lies <file>.integrity: "sha256:" and the hex digest of the file. It has
// no key, so it shows a careless edit, not a determined one. A missing one is accepted.
package guard

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

const integritySuffix = ".integrity"

// readChecked returns one of mcpm's files, or no data if it is absent. reset is the command that accepts an edit.
func readChecked(name, reset string) (path string, data []byte, err error) {
	if path, err = home.Path(name); err != nil {
		return "", nil, err
	}
	if data, err = readIfAny(path); err != nil || data == nil {
		return path, nil, err
	}
	sum, err := readIfAny(path + integritySuffix)
	if err == nil && sum != nil && string(bytes.TrimSpace(sum)) != canon.Digest(data) {
		return path, nil, finding.BadInput(finding.Span{File: path}, "the file does not match its checksum", "if the edit is yours, run '"+reset+"'")
	}
	return path, data, err
}

func readIfAny(path string) ([]byte, error) {
	data, err := safefile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
