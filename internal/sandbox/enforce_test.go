//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "attempt" {
		if err := attempt(os.Args[2], os.ExpandEnv(os.Args[3])); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// attempt is what the confined copy of the test does.
func attempt(verb, object string) (err error) {
	switch verb {
	case "read":
		_, err = os.ReadFile(object)
	case "list":
		_, err = os.ReadDir(object)
	case "write":
		err = os.WriteFile(object, nil, 0o600)
	case "truncate":
		err = os.Truncate(object, 0)
	case "link":
		err = os.Link(object, filepath.Join(os.TempDir(), "link"))
	case "child":
		err = exec.Command("/bin/cat", object).Run()
	case "signal":
		pid, _ := strconv.Atoi(object)
		err = syscall.Kill(pid, 0)
	default:
		var conn net.Conn
		if conn, err = net.Dial(verb, object); err == nil {
			_, err = conn.Write([]byte("x"))
		}
	}
	return err
}

// TestEnforcement holds the kernel to what Probe says of it. Each attempt must work unconfined.
func TestEnforcement(t *testing.T) {
	support := Probe()
	if support.Missing != "" {
		t.Skip(support.Missing)
	}
	home := tree(t, map[string]string{".ssh/id": "", ".bashrc": "", "app/a": "", "app/key": "-> ~/.ssh/id", "data/a": "",
		"app/.env": "", "app/.env.example": "", "app/apps/web/.env.local": "", "app/apps/web/b": "", "app/alias": "-> ~/app/.env"})
	self, selfErr := os.Executable()
	tcp, tcpErr := net.Listen("tcp", "127.0.0.1:0")
	udp, udpErr := net.ListenPacket("udp", "127.0.0.1:0")
	socket, socketErr := net.Listen("unix", TempName())
	if err := errors.Join(selfErr, tcpErr, udpErr, socketErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = tcp.Close(), udp.Close(), socket.Close() })
	// control is the one that stops the attempt, or "" if it is allowed.
	type try struct{ options, verb, object, control string }
	tries := []try{
		{"", "read", "$HOME/app/a", ""}, {"", "write", "$HOME/data/new", ""}, {"", "write", "$TMPDIR/new", ""}, {"", "write", "/dev/null", ""},
		{"", "child", "$HOME/app/a", ""}, {"", "tcp", tcp.Addr().String(), ""}, {"", "udp", udp.LocalAddr().String(), ""},
		{"", "read", "$HOME/.ssh/id", "files"}, {"", "list", "$HOME", "files"}, {"", "read", "$HOME/app/key", "files"}, {"", "child", "$HOME/.ssh/id", "files"},
		{"", "write", "$HOME/.bashrc", "files"}, {"", "write", "$HOME/app/a", "files"}, {"", "link", "$HOME/.ssh/id", "files"},
		{"", "truncate", "$HOME/.bashrc", "truncate"}, {"", "signal", strconv.Itoa(os.Getpid()), "signals"}, {"", "unix", socket.Addr().String(), "unix-sockets"},
		{"offline", "tcp", tcp.Addr().String(), TCP}, {"offline", "udp", udp.LocalAddr().String(), UDP},
		{"scratch", "write", "$HOME/.profile", ""}, {"scratch", "read", "$HOME/app/a", ""}, {"scratch", "read", "$HOME/.ssh/id", "files"},
		{"scratch", "write", "$HOME/app/a", "files"},
		{"", "read", "$HOME/app/.env", "files"}, {"", "read", "$HOME/app/alias", "files"}, {"", "read", "$HOME/app/apps/web/.env.local", "files"},
		{"", "link", "$HOME/app/.env", "files"}, {"", "read", "$HOME/app/.env.example", ""}, {"", "read", "$HOME/app/apps/web/b", ""}, {"", "list", "$HOME/app", ""},
	}
	if runtime.GOOS == "linux" {
		abstract, err := net.Listen("unix", "@"+TempName())
		if err != nil {
			t.Fatal(err)
		}
		defer abstract.Close()
		tries = append(tries, try{"", "unix", abstract.Addr().String(), "abstract-sockets"})
	}
	for _, c := range tries {
		command := func() *exec.Cmd {
			cmd := exec.Command(self, "attempt", c.verb, c.object)
			cmd.Dir, cmd.Env = home+"/app", []string{"HOME=" + home, "TMPDIR=" + t.TempDir()}
			return cmd
		}
		p := &Profile{
			Read: []string{self, home + "/app", home + "/absent"}, Write: []string{home + "/data"}, Temp: TempName(),
			Network: c.options != "offline", ScratchHome: c.options == "scratch", Places: Places{Home: home, Root: home + "/app"},
		}
		p.CloseSecrets()
		cmd := command()
		release, err := p.Confine(cmd)
		if err != nil {
			t.Fatal(err)
		}
		out, err := cmd.CombinedOutput()
		if release(); (err != nil) != support.Enforces(c.control) || exists(p.Temp) || strings.Contains(string(out), "mcpgate:") {
			t.Errorf("%v: %v: %s", c, err, out)
		}
		if c.options == "scratch" && exists(home+"/.profile") {
			t.Errorf("%v reached the real home", c)
		} else if out, err := command().CombinedOutput(); err != nil {
			t.Errorf("%v, unconfined: %s", c, out)
		}
		_ = os.Remove(home + "/.profile")
	}
}
