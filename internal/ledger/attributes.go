package ledger

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/receipts"
)

// attributes keeps git from changing a segment's bytes, and folds segments away in reviews.
const attributes = "/" + receipts.Dir + "/**/*.jsonl -text -filter linguist-generated=true"

// Attributes returns the project's .gitattributes with the ledger's line in it.
func Attributes(files lock.Files) (safefile.Change, error) {
	const name = ".gitattributes"
	data, err := files.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return safefile.Change{}, err
	}
	if !bytes.Contains(data, []byte(attributes)) {
		ending := "\n"
		if bytes.Contains(data, []byte("\r\n")) {
			ending = "\r\n"
		}
		if len(data) > 0 && data[len(data)-1] != '\n' {
			data = append(data, ending...)
		}
		data = append(data, attributes+ending...)
	}
	return safefile.Change{Path: name, Data: data}, nil
}
