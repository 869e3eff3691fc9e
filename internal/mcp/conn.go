// Package mcp speaks to MCP servers in bytes: over stdio, streamable HTTP and HTTP+SSE, in every
// revision from 2024-11-05 to 2026-07-28. A [Conn] carries messages and changes none of them, so
// that [Capture] and the relay see what a client would.
//
// "Legacy" revisions, up to 2025-11-25, open with initialize. The "modern" one has no handshake.
package mcp

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/lock"
)

// A Target is a server to reach: a process if Path is set, or else a remote.
type Target struct {
	// Path is the program, looked up on this process's PATH if it is a bare name. Args follow its name.
	Path string
	Args []string
	// Env is the whole environment, as NAME=value. Nil means this process's.
	Env []string
	Dir string
	// Sandbox, if set, confines the process.
	Sandbox *sandbox.Profile

	URL       string
	Headers   map[string]string
	Transport lock.Transport
	// Token, if set, gives the remote's bearer token, or "" if there is none. It is asked before each
	// request with refused empty, and once more, with the token, if the server refuses that.
	Token func(ctx context.Context, refused string) (string, error)
	// Lacks, if set, is told of each reply that refuses a request for want of scopes.
	Lacks func(challenge http.Header)
}

// A Conn is a connection to a server. A frame is one line, with its line end: a message or a batch.
type Conn interface {
	// Read returns the next frame, which is valid until the next Read. Reading can go on after a
	// [*CallError] or a [*TooLargeError]. Any other error, [io.EOF] included, is the end.
	Read() ([]byte, error)
	// Write sends a frame. It may be called from several goroutines, and does not keep the frame.
	Write(frame []byte) error
	// Close says that nothing more is coming, gives the server patience to finish, and then ends the
	// connection. It returns a process's exit code. It may be called again, to shorten the wait.
	Close(patience time.Duration) int
}

// Dial starts the target's process, whose standard error goes to stderr, or readies its remote.
func Dial(target Target, stderr io.Writer) (Conn, error) {
	if target.Path == "" {
		return dialRemote(target)
	}
	return dialProcess(target, stderr)
}

// A CallError says that one request will get no answer.
type CallError struct {
	ID  jsontext.Value
	Err error
}

func (e *CallError) Error() string { return e.Err.Error() }
func (e *CallError) Unwrap() error { return e.Err }
