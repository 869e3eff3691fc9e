//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/policy"
)

// A caller is a client that calls one tool, again and again.
type caller struct {
	b    *testing.B
	pid  int
	in   io.Writer
	out  *bufio.Reader
	size int
	id   int
}

// start starts a server whose replies are of about the size.
func start(b *testing.B, cmd *exec.Cmd, size int) *caller {
	in, err := cmd.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	return &caller{b: b, pid: cmd.Process.Pid, in: in, out: bufio.NewReaderSize(out, 2*size+1<<16), size: size}
}

func newCaller(b *testing.B, cmd *exec.Cmd, size int) *caller {
	c := start(b, cmd, size)
	c.call()
	return c
}

// ask sends a request with the members, and returns the reply, which is good until the next.
func (c *caller) ask(members string) []byte {
	c.id++
	fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,%s}`+"\n", c.id, members)
	reply, err := c.out.ReadSlice('\n')
	if err != nil {
		c.b.Fatal(err)
	}
	return reply
}

func (c *caller) call() {
	reply := c.ask(fmt.Sprintf(`"method":"tools/call","params":{"name":"read","arguments":{"page":%d}}`, c.id))
	if len(reply) < c.size || !bytes.HasSuffix(reply, []byte(`"}]}}`+"\n")) {
		c.b.Fatalf("reply %.300s", reply)
	}
}

// megabytes sums a line of a file in /proc, for the relay and of its one child, the watchdog.
func (c *caller) megabytes(name, field string) (sum float64) {
	number := func(status []byte, field string) int {
		_, rest, _ := strings.Cut(string(status), "\n"+field+":")
		var n int
		_, _ = fmt.Sscan(rest, &n) // a process may have gone
		return n
	}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	if files == nil {
		c.b.Skip("no /proc")
	}
	for _, file := range files {
		if status, _ := os.ReadFile(file); number(status, "Pid") == c.pid || number(status, "PPid") == c.pid {
			figures, _ := os.ReadFile(filepath.Join(filepath.Dir(file), name))
			sum += float64(number(figures, field)) / 1024
		}
	}
	return sum
}

func sourceServer(b *testing.B, size int) []string {
	return []string{program(b, "bench/testdata/source"), filepath.Join(build.Default.GOROOT, "src", "go", "types"), strconv.Itoa(size)}
}

// relayed starts the server behind a relay: outside any project, or in one with the starter policy and a ledger.
func relayed(b *testing.B, size int, receipts bool) *caller {
	user := testkit.NewUser(b, mcpgate(b))
	if receipts {
		starter, err := policy.Template("starter")
		if err != nil {
			b.Fatal(err)
		}
		user.Write("protect.cedar", string(starter))
	}
	return newCaller(b, user.Command(mcpgate(b), append([]string{"guard", "run", "--"}, sourceServer(b, size)...)...), size)
}

// BenchmarkRelay compares the delay that the relay adds to a call with the delay that a cat on each side adds.
func BenchmarkRelay(b *testing.B) {
	for _, c := range []struct {
		name     string
		size     int
		receipts bool
		most     float64
	}{
		{"100 B", 100, false, 5}, {"100 B, with receipts", 100, true, 11},
		{"10 KB", 10_000, false, 7}, {"10 KB, with receipts", 10_000, true, 13},
		{"1 MB", 1_000_000, false, 20}, {"1 MB, with receipts", 1_000_000, true, 25},
	} {
		b.Run(c.name, func(b *testing.B) {
			var times [3][]time.Duration
			for b.Loop() {
				// A set of processes tends to stay on the cores where it began, which can double a delay.
				for range 12 {
					server := sourceServer(b, c.size)
					callers := []*caller{
						newCaller(b, exec.Command(server[0], server[1:]...), c.size),
						newCaller(b, exec.Command("sh", append([]string{"-c", `cat | "$@" | cat`, "sh"}, server...)...), c.size),
						relayed(b, c.size, c.receipts),
					}
					for range 8 {
						for i, client := range callers {
							for range min(100, 5_000_000/c.size) {
								times[i] = append(times[i], timed(client.call))
							}
						}
					}
				}
			}
			direct, cats, relay := median(times[0]), median(times[1]), median(times[2])
			t := timing{relay - direct, cats - direct}.report(b)
			holdRatio("relay, delay added to a call: "+c.name, t, "a `cat` on each side", c.most)
		})
	}
}

// BenchmarkRelayMemory reports the resident memory of the relay and its watchdog. They share the pages of
// the executable, which the sum of their proportional sizes counts once.
func BenchmarkRelayMemory(b *testing.B) {
	b.Run("calls", func(b *testing.B) {
		relay := relayed(b, 100, true)
		time.Sleep(2 * time.Second)
		relay.call()
		holdAmount("relay and watchdog, memory when idle", relay.megabytes("smaps_rollup", "Pss"), 30, " MB")
		var early float64
		for b.Loop() {
			for i := range 1_000_000 {
				if relay.call(); i == 100_000 {
					early = relay.megabytes("smaps_rollup", "Pss")
				}
			}
		}
		late := relay.megabytes("smaps_rollup", "Pss")
		hold("the same, after a million calls", "after 100,000: "+figure(early)+" MB", figure(late)+" MB", "flat", late <= 1.1*early)
	})
	b.Run("frame", func(b *testing.B) {
		const size = 50 << 20
		idle, relay := relayed(b, 100, true).megabytes("status", "VmHWM"), relayed(b, size, true)
		for b.Loop() {
			relay.call()
		}
		holdAmount("the same, added by frames of 50 MB", (relay.megabytes("status", "VmHWM")-idle)/(size>>20), 4, "x the frame")
	})
}
