package receipts

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/canon"
)

// Limits on one receipt. Real ones are under 2 KB and 5 levels deep.
const (
	MaxLine  = 1 << 20
	maxDepth = 128
)

var errTooLong = fmt.Errorf("longer than the limit of %d MiB", MaxLine>>20)

// Link returns the hash by which the next receipt names this one, whatever its shape and layout.
func Link(receipt []byte) (Hash, error) {
	data, err := canonical(receipt)
	if err != nil {
		return Hash{}, err
	}
	return sha256.Sum256(data), nil
}

// canonical returns the RFC 8785 form of a JSON object. It returns data itself if that is the form.
func canonical(data []byte) ([]byte, error) {
	if len(data) > MaxLine {
		return nil, errTooLong
	}
	if plainEnd(data, 0, 0) == len(data) && data[0] == '{' {
		return data, nil
	}
	// The canonicaliser has no depth limit, and lets some broken JSON through.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	if decoder.PeekKind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	for open := true; open; open = decoder.StackDepth() > 0 {
		_, err := decoder.ReadToken()
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return nil, errors.New("a member is repeated")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("the JSON is cut short")
		case err != nil:
			return nil, errors.New("not valid JSON")
		case decoder.StackDepth() > maxDepth:
			return nil, fmt.Errorf("nested deeper than %d levels", maxDepth)
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON object")
	}
	return canon.JSON(data)
}

// plainEnd returns the end of the value at data[i:] if it is canonical at sight, and otherwise -1.
// It knows what mcpgate writes: sorted objects, lists, small counts and ASCII without escapes.
func plainEnd(data []byte, i, depth int) int {
	if i >= len(data) || depth >= maxDepth {
		return -1
	}
	switch c := data[i]; {
	case c == '"':
		for i++; i < len(data) && data[i] >= ' ' && data[i] <= '~' && data[i] != '\\'; i++ {
			if data[i] == '"' {
				return i + 1
			}
		}
	case '1' <= c && c <= '9':
		limit := min(i+15, len(data))
		for i < limit && '0' <= data[i] && data[i] <= '9' {
			i++
		}
		return i
	case c == '[' || c == '{':
		return plainItemsEnd(data, i, depth)
	}
	return -1
}

func plainItemsEnd(data []byte, i, depth int) int {
	isObject, closer := data[i] == '{', data[i]+2 // in ASCII each closer is two after its opener
	var previous []byte
	for {
		i++
		if isObject {
			end := plainEnd(data, i, depth+1)
			if end < 0 || end == len(data) || data[i] != '"' || data[end] != ':' || bytes.Compare(previous, data[i+1:end-1]) >= 0 {
				return -1
			}
			previous, i = data[i+1:end-1], end+1
		}
		switch i = plainEnd(data, i, depth+1); {
		case i < 0 || i == len(data):
			return -1
		case data[i] == closer:
			return i + 1
		case data[i] != ',':
			return -1
		}
	}
}
