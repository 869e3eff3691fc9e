package mcp

import (
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/sandbox"
)

// confined is a process in a sandbox.
type confined struct {
	Conn
	watcher *sandbox.Watcher
	release func()
	closed  sync.Once
}

func startConfined(cmd *exec.Cmd, profile *sandbox.Profile, stderr io.Writer) (Conn, error) {
	release, err := profile.Confine(cmd)
	if err != nil {
		return nil, err
	}
	c := &confined{watcher: profile.Watch(cmd.Dir, stderr), release: release}
	if c.Conn, err = startProcess(cmd, c.watcher); err != nil {
		release()
		return nil, err
	}
	return c, nil
}

func (c *confined) Read() ([]byte, error) {
	frame, err := c.Conn.Read()
	c.watcher.Answered(frame)
	return frame, err
}

func (c *confined) Close(patience time.Duration) int {
	code := c.Conn.Close(patience)
	c.closed.Do(func() {
		c.watcher.Exited(code)
		c.release()
	})
	return code
}
