package mcp

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// Keys of _meta in the modern revision.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
)

// JSON-RPC's error codes.
const (
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInternal       = -32603
)

// A Message is a JSON-RPC request, notification or response.
type Message struct {
	ID     jsontext.Value `json:"id,omitzero"`
	Method string         `json:"method,omitzero"`
	Params jsontext.Value `json:"params,omitzero"`
	Result jsontext.Value `json:"result,omitzero"`
	Error  *Error         `json:"error,omitzero"`
}

// An Error is what a response holds in place of a result.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }

// Frame returns the message as one line. Its raw values must be JSON.
func (m Message) Frame() []byte {
	return append(Raw(struct {
		JSONRPC string `json:"jsonrpc"`
		Message
	}{"2.0", m}), '\n')
}

// Raw returns as JSON a value that is made of strings, numbers and raw values which are JSON.
func Raw[T any](value T) jsontext.Value {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		panic(err)
	}
	return data
}

// messages returns what a frame holds, as parts of it, or nothing if it is not JSON. It serves to
// route frames, not to judge them, so it is lenient.
func messages(data []byte) []Message {
	if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), loneSurrogates) {
		return nil
	}
	elements, err := frame.Batch(data)
	if err != nil {
		elements = [][]byte{data}
	}
	all := make([]Message, len(elements))
	for i, element := range elements {
		for key, value := range frame.Members(element) {
			switch m := &all[i]; string(key) {
			case "id":
				if value[0] != '{' && value[0] != '[' {
					m.ID = value
				}
			case "method":
				m.Method = frame.Text(value)
			case "params":
				m.Params = value
			case "result":
				m.Result = value
			case "error":
				if json.Unmarshal(value, &m.Error, loneSurrogates) != nil {
					m.Error = nil // a web server's own, such as "unauthorized"
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(m Message) bool { return m.Method == "" && m.Result == nil && m.Error == nil })
}

// answers reports whether m is the response to the request with that id.
func (m Message) answers(id jsontext.Value) bool {
	return m.Method == "" && string(IDKey(m.ID)) == string(IDKey(id))
}

// IDKey returns one spelling for all those of an id: peers re-encode the ids that they echo.
func IDKey(id []byte) []byte {
	if !bytes.ContainsAny(id, `\.`) {
		return id
	}
	key := jsontext.Value(bytes.Clone(id))
	_ = key.Canonicalize() // what is not JSON stays as it is
	return key
}
