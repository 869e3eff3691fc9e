package testkit

import (
	"bufio"
	"errors"
	"io"
	"os/exec"
	"strings"
)

const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":"list","method":"tools/list"}
`

// ListTools starts a stdio server and returns its answer to the first tools/list, as soon as it comes.
// The server then ends in the background.
func ListTools(server *exec.Cmd) (string, error) {
	stdin, inErr := server.StdinPipe()
	stdout, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return "", err
	}
	defer func() {
		_ = stdin.Close()
		go func() { _ = server.Wait() }()
	}()
	if _, err := io.WriteString(stdin, handshake); err != nil {
		return "", err
	}
	for lines := bufio.NewReader(stdout); ; {
		if line, err := lines.ReadString('\n'); err != nil || strings.Contains(line, `"id":"list"`) {
			return line, err
		}
	}
}
