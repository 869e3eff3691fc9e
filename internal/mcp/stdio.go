package mcp

import (
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/proc"
)

type process struct {
	lines   *LineReader
	width   proc.Width
	tree    *proc.Process
	writing sync.Mutex
}

func dialProcess(target Target, stderr io.Writer) (Conn, error) {
	cmd := exec.Command(target.Path, target.Args...)
	cmd.Env, cmd.Dir = target.Env, target.Dir
	if target.Sandbox != nil {
		return startConfined(cmd, target.Sandbox, stderr)
	}
	return startProcess(cmd, stderr)
}

func startProcess(cmd *exec.Cmd, stderr io.Writer) (Conn, error) {
	tree, err := proc.Start(cmd, stderr)
	if err != nil {
		return nil, err
	}
	return &process{lines: NewLineReader(tree.Stdout), tree: tree}, nil
}

func (p *process) Read() ([]byte, error) {
	line, err := p.lines.Read()
	p.width.Fit(p.tree.Stdout, len(line))
	return line, err
}

func (p *process) Write(frame []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.tree.Stdin.Write(frame)
	return err
}

func (p *process) Close(patience time.Duration) int {
	_ = p.tree.Stdin.Close() // it fails only the second time
	return p.tree.Stop(patience)
}
