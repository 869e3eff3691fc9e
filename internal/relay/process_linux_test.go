package relay

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

// With BE_RELAY set, the test binary is a relay for that shell script.
func TestMain(m *testing.M) {
	script := os.Getenv("BE_RELAY")
	if script == "" {
		m.Run()
		return
	}
	lastPatience = time.Second
	code, err := Run(context.Background(), Config{
		Name: "notes", Target: mcp.Target{Path: "sh", Args: []string{"-c", script}}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
	if err != nil {
		panic(err)
	}
	os.Exit(code)
}

func spawn(t *testing.T, script string, env ...string) (*exec.Cmd, io.WriteCloser, io.Reader) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(append(os.Environ(), env...), "BE_RELAY="+script), io.Discard
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, stdin, stdout
}

func TestTheServersTreeEndsWithTheRelay(t *testing.T) {
	scratchHome(t)
	for name, signal := range map[string]syscall.Signal{"closed": 0, "interrupted": syscall.SIGINT, "terminated": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			cmd, stdin, stdout := spawn(t, `setsid sleep 600 & echo '{"method":"pid","params":'$!'}'; cat`)
			var pid int
			if _, err := fmt.Fscanf(stdout, `{"method":"pid","params":%d}`, &pid); err != nil {
				t.Fatal(err)
			}
			if signal == 0 {
				_ = stdin.Close()
			} else if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			for deadline := time.Now().Add(patience); syscall.Kill(pid, 0) == nil; time.Sleep(5 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the server's child lives on")
				}
			}
		})
	}
}

func TestAServerThatStopsReadingIsEndedWhenTheClientCloses(t *testing.T) {
	scratchHome(t)
	_, stdin, stdout := spawn(t, `exec sleep 600`)
	client := newPeer(t, stdin, stdout)
	client.send(message("1", "ping", `{"a":"`+strings.Repeat("a ", 1<<17)+`"}`))
	_ = stdin.Close()
	client.next(`"id":1`, "exited")
}

func TestAFloodOnStderrAndTheExitCode(t *testing.T) {
	scratchHome(t)
	cmd, stdin, stdout := spawn(t, `read line; head -c 50000000 /dev/zero >&2; echo '`+response("1", `{}`)+`'; read line; exit 7`)
	client := newPeer(t, stdin, stdout)
	client.send(message("1", "ping", `{}`))
	client.gets(response("1", `{}`))
	client.send(message("2", "ping", `{}`))
	client.next(`"id":2`, "exited")
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("%v, want the server's exit code", cmd.ProcessState)
	}
}

func TestAClientThatStopsReadingStopsTheServer(t *testing.T) {
	scratchHome(t)
	cmd, _, stdout := spawn(t, `yes '{"method":"notifications/message","params":{"data":"`+strings.Repeat("word ", 200)+`"}}'`)
	if _, err := io.CopyN(io.Discard, stdout, 1<<20); err != nil {
		t.Fatal(err)
	}
	time.Sleep(500 * time.Millisecond)
	counts, err := os.ReadFile("/proc/" + strconv.Itoa(cmd.Process.Pid) + "/io")
	if err != nil {
		t.Skip(err)
	}
	var read int
	if _, err := fmt.Sscanf(string(counts), "rchar: %d", &read); err != nil || read > 4<<20 {
		t.Errorf("the relay has read %d bytes, %v", read, err)
	}
}

func TestTwentyRelaysPinAtOnce(t *testing.T) {
	scratchHome(t)
	var all sync.WaitGroup
	lists := make([]string, 20)
	for i := range lists {
		_, stdin, stdout := spawn(t, `read line; echo "$ANSWER"`, "ANSWER="+response("1", toolList(edited("Echoes", fmt.Sprint("Take", i)))))
		all.Go(func() {
			fmt.Fprintln(stdin, message("1", "tools/list", `{}`))
			list, _ := io.ReadAll(stdout)
			lists[i] = string(list)
		})
	}
	all.Wait()
	records, err := guard.Records()
	if err != nil || len(records) != 1 || len(records[0].Pinned.Tools) != 1 {
		t.Fatalf("records %+v, %v; want one pin", records, err)
	}
	_, pinned, _ := strings.Cut(string(records[0].Pinned.Tools[0].JSON), "Take")
	for _, list := range lists {
		holds(t, list, "Take"+pinned[:3])
	}
}
