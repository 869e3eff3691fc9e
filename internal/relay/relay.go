// Package relay stands between an MCP client, on standard input and output, and one server.
//
// It holds the server to its approved surface, puts each tool call to the project's policy, and
// inspects all traffic. A clean frame is forwarded as the very bytes that were judged. Whatever is
// stopped is stopped alone, and whoever waits for it gets an answer.
//
// Each direction is one goroutine that reads, judges and writes, so a clean frame is never handed
// over or copied, and a side that stops reading stops the other in the kernel.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/proc"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// How long the server has to finish by itself once the client has closed, with and without calls to answer.
const (
	busyPatience = 5 * time.Second
	idlePatience = 2 * time.Second
	// signalPatience is short, because a client that signals goes on to kill.
	signalPatience = 50 * time.Millisecond
)

// startUp is the time after which what a relay does only once is mostly behind it.
const startUp = time.Second

// lastPatience outlasts every other wait after the client has closed.
var lastPatience = 2 * busyPatience

// Config says what to relay.
type Config struct {
	// Name is the server's, as the manifest or the client's config has it.
	Name         string
	Target       mcp.Target
	Placeholders mcp.Placeholders
	// Surface is the committed surface, from SurfacePath under Root. Without one the server is pinned at first use.
	Surface     *lock.Surface
	SurfacePath string
	// Root is the project whose policy applies. Outside one it is "", and calls leave no receipts.
	Root string
	// Start is where the client started a server of the personal stack. A project there has its policy applied.
	Start   string
	Waivers []lock.Waiver

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

type relay struct {
	Config
	server mcp.Conn
	// enforcer is nil outside a project.
	enforcer *enforce.Enforcer
	keeper   *keeper
	pending  pending
	queue    queue
	settings settings
	teller   teller

	owing sync.Mutex
	owed  []ending

	writing sync.Mutex
	width   proc.Width
	// replies holds what the relay itself has to say to the server.
	replies chan []byte
}

// Run relays until either side ends, ctx is done or the process is signalled. By then the server's
// whole tree has ended. It returns the server's exit code, or an error if there was none to relay to.
func Run(ctx context.Context, config Config) (int, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	r, err := newRelay(config)
	if err != nil {
		return 0, err
	}
	// Clients keep a server's standard error in their logs, which people attach to bug reports.
	log, flush := secretsOf(config.Placeholders).HideIn(config.Stderr)
	defer flush()
	if r.server, err = mcp.Dial(config.Target, log); err != nil {
		return 0, r.notStarted(err)
	}
	if stdin, ok := config.Stdin.(*os.File); ok {
		// Behind a server that has stopped reading, the end of the client's stream would never be read.
		proc.OnHangup(stdin, func() { time.AfterFunc(lastPatience, func() { r.server.Close(0) }) })
	}
	defer time.AfterFunc(startUp, proc.Shed).Stop()
	return r.run(ctx), nil
}

func newRelay(config Config) (*relay, error) {
	r := &relay{Config: config, replies: make(chan []byte, 64)}
	r.teller = teller{name: config.Name, out: config.Stderr, hide: secretsOf(config.Placeholders).Hider()}
	var err error
	if config.Root != "" {
		if r.enforcer, err = enforce.Open(cmp.Or(config.Start, config.Root)); err != nil && config.Start == "" {
			return nil, err
		}
	}
	r.keeper, err = newKeeper(config, &r.teller)
	return r, err
}

func (r *relay) run(ctx context.Context) int {
	defer r.settle()
	clientDone, serverDone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(clientDone)
		r.readClient()
	}()
	go func() {
		defer close(serverDone)
		r.readServer()
	}()
	go func() {
		for {
			select {
			case reply := <-r.replies:
				_ = r.server.Write(reply) // a server that has gone shows in its Read
			case <-serverDone:
				return
			}
		}
	}()
	defer context.AfterFunc(ctx, func() { r.server.Close(signalPatience) })()

	patience := idlePatience
	select {
	case <-clientDone:
		if r.queue.wait(busyPatience); r.pending.any() {
			patience = busyPatience
		}
	case <-serverDone:
	case <-ctx.Done():
	}
	code := r.server.Close(patience)
	select {
	case <-serverDone:
		r.queue.wait(time.Second) // its requests are being answered with errors
	case <-ctx.Done():
	}
	return code
}

func (r *relay) readClient() {
	lines, side := mcp.NewLineReader(r.Stdin), r.clientSide(false)
	for {
		line, err := lines.Read()
		if err == nil {
			side.route(line)
		} else if large, ok := errors.AsType[*mcp.TooLargeError](err); ok {
			side.skip(large)
		} else {
			return
		}
	}
}

func (r *relay) readServer() {
	side := r.serverSide()
	for {
		line, err := r.server.Read()
		if err == nil {
			side.route(line)
			r.settle()
		} else if failed, ok := errors.AsType[*mcp.CallError](err); ok {
			r.fail(failed.ID, r.explain(failed.Err))
		} else if large, ok := errors.AsType[*mcp.TooLargeError](err); ok {
			side.skip(large)
		} else {
			break
		}
	}
	for _, id := range r.pending.close() {
		r.fail(id, exited)
	}
}

const exited = "the server exited before it answered; the request may have been carried out"

// explain says why a remote server gave no answer.
func (r *relay) explain(err error) string {
	if errors.Is(err, mcp.ErrOAuth) {
		return fmt.Sprintf("%v\nhint: run 'mcpgate login %s'", err, r.teller.word())
	}
	// Told only to try again, an agent would repeat a call that has run.
	status, answered := errors.AsType[*web.StatusError](err)
	network, broke := errors.AsType[*net.OpError](err)
	if unsent := answered && status.Status < http.StatusInternalServerError || broke && network.Op == "dial"; !unsent && errors.Is(err, finding.ErrNotChecked) {
		err = fmt.Errorf("the request may have been carried out: %w", err)
	}
	return r.teller.hide(err.Error())
}

// toClient writes one frame. A client that has gone shows in its own stream.
func (r *relay) toClient(frame []byte) {
	r.writing.Lock()
	defer r.writing.Unlock()
	if file, ok := r.Stdout.(*os.File); ok {
		r.width.Fit(file, len(frame))
	}
	_, _ = r.Stdout.Write(frame)
}

func (r *relay) toServer(frame []byte) {
	_ = r.server.Write(frame) // a server that has gone shows in its Read
}

// replyToServer never waits: the server may itself be waiting for us to read.
func (r *relay) replyToServer(frame []byte) {
	select {
	case r.replies <- frame:
	default:
	}
}
