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
	b     *testing.B
	pid   int
	in    io.Writer
	out   *bufio.Reader
	size  int
	id    int
	times []time.Duration
}

func newCaller(b *testing.B, cmd *exec.Cmd, size int) *caller {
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
	c := &caller{b: b, pid: cmd.Process.Pid, in: in, out: bufio.NewReaderSize(out, 2*size+1<<16), size: size}
	c.call()
	return c
}

func (c *caller) call() {
	c.id++
	fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read","arguments":{"page":%[1]d}}}`+"\n", c.id)
	if reply, err := c.out.ReadSlice('\n'); err != nil || len(reply) < c.size || !bytes.HasSuffix(reply, []byte(`"}]}}`+"\n")) {
		c.b.Fatalf("reply %.300s, %v", reply, err)
	}
}

// megabytes sums a line of the /proc status of the relay and of its one child, the watchdog.
func (c *caller) megabytes(field string) (sum float64) {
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
			sum += float64(number(status, field)) / 1024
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
	for _, size := range []int{100, 10_000, 1_000_000} {
		for _, receipts := range []bool{false, true} {
			b.Run(fmt.Sprintf("bytes=%d/receipts=%t", size, receipts), func(b *testing.B) {
				server := sourceServer(b, size)
				direct := newCaller(b, exec.Command(server[0], server[1:]...), size)
				cats := newCaller(b, exec.Command("sh", append([]string{"-c", `cat | "$@" | cat`, "sh"}, server...)...), size)
				relay := relayed(b, size, receipts)
				for b.Loop() {
					for _, c := range []*caller{direct, cats, relay} {
						for range min(100, 5_000_000/size) {
							c.times = append(c.times, timed(c.call))
						}
					}
				}
				added, baseline := float64(median(relay.times)-median(direct.times)), float64(median(cats.times)-median(direct.times))
				b.ReportMetric(added, "ns/op")
				b.ReportMetric(baseline, "baseline-ns")
				b.ReportMetric(added/baseline, "x-baseline")
			})
		}
	}
}

// BenchmarkRelayMemory reports the resident memory of the relay and its watchdog, in which pages of the
// executable count twice, and the part that is theirs alone. Run "calls" with -benchtime 1000000x to see that it is flat.
func BenchmarkRelayMemory(b *testing.B) {
	b.Run("calls", func(b *testing.B) {
		relay := relayed(b, 100, true)
		time.Sleep(2 * time.Second)
		relay.call()
		idle := relay.megabytes("VmRSS")
		for b.Loop() {
			relay.call()
		}
		b.ReportMetric(idle, "idle-MB")
		b.ReportMetric(relay.megabytes("VmRSS"), "after-MB")
		b.ReportMetric(relay.megabytes("RssAnon"), "own-MB")
	})
	b.Run("frame", func(b *testing.B) {
		const size = 50 << 20
		idle, relay := relayed(b, 100, true).megabytes("VmHWM"), relayed(b, size, true)
		for b.Loop() {
			relay.call()
		}
		b.ReportMetric((relay.megabytes("VmHWM")-idle)/(size>>20), "x-frame")
	})
}
