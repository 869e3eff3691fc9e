//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const (
	watchdogName = "mcpgate-watchdog"
	lifelineFD   = 3
)

// Turning into the watchdog here spares it the start-up of the rest of the program, and works in
// every binary that imports this package, tests included.
func init() {
	if len(os.Args) > 2 && os.Args[0] == watchdogName {
		os.Exit(watch(os.Args[1], os.Args[2:]))
	}
}

func start(cmd *exec.Cmd) (end func(), err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()

	args := cmd.Args
	defer func() { cmd.Args = args }()
	cmd.Path, cmd.Args = self, append([]string{watchdogName, cmd.Path}, args...)
	cmd.ExtraFiles = []*os.File{theirs}
	// In a group of its own, the watchdog outlives a client that kills ours.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return func() { _ = ours.Close() }, nil
}

// watch runs the program until it exits or the lifeline closes, ends what is left of its tree, and
// returns its exit code.
func watch(path string, args []string) int {
	syscall.CloseOnExec(lifelineFD)
	adoptOrphans()
	exits, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot start %q: %v\n", path, err)
		return 127
	}
	// Our copies would hide the end of either stream from the other side.
	_, _ = os.Stdin.Close(), os.Stdout.Close()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		stop <- syscall.SIGHUP
	}()
	Shed()

	t := tree{leader: pid, code: -1}
	for stopped := false; !stopped && t.code < 0; t.reap() {
		select {
		case <-exits:
		case <-stop:
			stopped = true
		}
	}
	t.end()
	return t.code
}

// A tree is a process group, and the orphans that the watchdog has adopted from it.
type tree struct {
	leader int
	// code is the leader's exit code, or -1 while it runs.
	code int
}

// reap collects the children that have exited, and reports whether anything of the tree is left.
func (t *tree) reap() bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return syscall.Kill(-t.leader, 0) == nil
		case pid <= 0:
			return true
		case pid == t.leader && status.Signaled():
			t.code = 128 + int(status.Signal())
		case pid == t.leader:
			t.code = status.ExitStatus()
		}
	}
}

func (t *tree) end() {
	if !t.reap() {
		return
	}
	t.signal(syscall.SIGTERM)
	// The limit is for a process that cannot be killed: another user's, or one stuck in the kernel.
	for began := time.Now(); t.reap() && time.Since(began) < 5*grace; time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > grace {
			t.signal(syscall.SIGKILL)
		}
	}
}

// signal reaches the group, and the watchdog's own children outside it. Theirs become its own when they die.
func (t *tree) signal(sig syscall.Signal) {
	_ = syscall.Kill(-t.leader, sig)
	for _, pid := range strays(t.leader) {
		_ = syscall.Kill(pid, sig)
	}
}
