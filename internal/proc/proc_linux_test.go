package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// stubborn ignores SIGTERM, and so does its grandchild, which has a session of its own and prints its id.
const stubborn = `trap '' TERM; (setsid sh -c 'echo $$; exec sleep 600' &); exec sleep 600`

func TestMain(m *testing.M) {
	if os.Getenv("BE_PARENT") == "" {
		m.Run()
		return
	}
	if p, err := Start(exec.Command("sh", "-c", stubborn), os.Stderr); err == nil {
		_, _ = io.Copy(os.Stdout, p.Stdout)
	}
}

func readPID(t *testing.T, r io.Reader) (pid int) {
	t.Helper()
	if _, err := fmt.Fscanln(bufio.NewReader(r), &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func awaitGone(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("a descendant lives on")
		}
	}
}

func TestTreeEnds(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		patience time.Duration
		code     int
	}{
		"when stopped":         {stubborn, 0, 128 + 9},
		"when its root exits":  {`setsid sleep 600 & echo $!; exit 3`, time.Minute, 3},
		"asked before forced ": {`echo $$; exec sleep 600`, 0, 128 + 15},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := Start(exec.Command("sh", "-c", c.script), os.Stderr)
			if err != nil {
				t.Fatal(err)
			}
			pid := readPID(t, p.Stdout)
			if code := p.Stop(c.patience); code != c.code {
				t.Errorf("exit code %d, want %d", code, c.code)
			}
			awaitGone(t, pid)
		})
	}
}

func TestTreeEndsWhenItsParentsGroupIsKilled(t *testing.T) {
	t.Parallel()
	parent := exec.Command(os.Args[0])
	parent.Env, parent.SysProcAttr = append(os.Environ(), "BE_PARENT=1"), &syscall.SysProcAttr{Setpgid: true}
	out, err := parent.StdoutPipe()
	if err == nil {
		err = parent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	pid := readPID(t, out)
	if err := syscall.Kill(-parent.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	awaitGone(t, pid)
}
