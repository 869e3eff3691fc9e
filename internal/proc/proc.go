// Package proc starts a program so that every process it starts ends with it, and with this
// process, even one that is killed.
//
// On Unix the program runs under a watchdog, a second copy of this executable, which holds the
// reading end of a pipe and ends the program's process group when the pipe closes. On Linux the
// watchdog is also a subreaper, so it catches what leaves the group. On Windows a job object does both.
package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// grace is how long a tree has between the request to end and the kill.
const grace = time.Second

// A Process is a running program with its descendants.
type Process struct {
	// Stdin and Stdout block in the kernel, which is the quickest way to wait on one stream.
	Stdin, Stdout *os.File

	end  func()
	done chan struct{}
	code int
}

// Start runs cmd, of which it uses Path, Args, Env and Dir. What the tree prints on its standard
// error goes to stderr.
func Start(cmd *exec.Cmd, stderr io.Writer) (*Process, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	childIn, stdin, err := pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()

	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childIn, childOut, stderr, grace
	end, err := start(cmd)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", cmd.Args[0], err), stdin.Close(), stdout.Close())
	}
	p := &Process{Stdin: stdin, Stdout: stdout, end: sync.OnceFunc(end), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the exit code says it all
		p.code = cmd.ProcessState.ExitCode()
		p.end()
		close(p.done)
	}()
	return p, nil
}

// Stop gives the program patience to exit by itself, and then ends it. It returns the exit code,
// which is 128 and the signal's number for a program that a signal ended, once the tree is gone.
func (p *Process) Stop(patience time.Duration) int {
	timer := time.AfterFunc(patience, p.end)
	defer timer.Stop()
	<-p.done
	return p.code
}

func pipe() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil {
		// Fd has the side effect of making a file block.
		r.Fd()
		w.Fd()
	}
	return r, w, err
}

// A Width remembers whether a pipe has been widened.
type Width bool

// Fit widens a pipe when a large message first crosses it, so that the next ones take fewer steps.
// Not before: once a user's pipes hold 64 MB, Linux shrinks all the new ones, of every program.
func (w *Width) Fit(pipe *os.File, message int) {
	if !*w && message > 128<<10 {
		*w = true
		widen(pipe)
	}
}
