package lock

import (
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/text"
)

// copies are what is compacted in place of a caller's bytes.
var copies = sync.Pool{New: func() any { return new(jsontext.Value) }}

// FileDigest returns the digest that the lock holds of a surface or a dependency lock. It ignores
// what a checkout or a formatter changes: a byte order mark, CRLF, and the white space in JSON.
func FileDigest(name string, data []byte) string {
	if strings.HasSuffix(name, ".json") {
		value := copies.Get().(*jsontext.Value)
		defer copies.Put(value)
		if *value = append((*value)[:0], text.Decode(data)...); value.Compact() == nil {
			return canon.Digest(*value)
		}
	}
	return canon.Digest(text.LF(data))
}

// digestOf returns the digest of the canonical JSON of one of this package's types.
func digestOf[T any](value T) string {
	data, err := canon.Marshal(value)
	if err != nil {
		panic(err) // they hold only strings, and the YAML parser has made sure that those are UTF-8
	}
	return canon.Digest(data)
}
