package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
)

// Objects reads a repository's objects through 'git cat-file --batch', which it starts at first
// need. It is safe for concurrent use.
type Objects struct {
	command func() *exec.Cmd
	// whole makes the readers of whole objects queue for one process, which is quicker than starting more.
	whole sync.Mutex
	mu    sync.Mutex
	idle  []*batch
}

// Objects returns the repository's objects. Close it after use.
func (r *Repo) Objects(ctx context.Context) *Objects {
	return &Objects{command: func() *exec.Cmd { return r.Command(ctx, "cat-file", "--batch") }}
}

// Close ends the processes.
func (o *Objects) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, b := range o.idle {
		b.stop()
	}
	o.idle = nil
}

// An Object streams one object's content. Others can be read while it is open.
type Object struct {
	Type string
	Size int64

	rest  io.LimitedReader
	batch *batch
	from  *Objects
}

// Open starts to read the object with the given id. Any error is a [finding.ErrNotChecked].
func (o *Objects) Open(id string) (*Object, error) {
	b, err := o.take()
	if err != nil {
		return nil, finding.NotChecked(fmt.Errorf("cannot run git: %w\nhint: install git", err))
	}
	_, _ = fmt.Fprintln(b.in, id) // if git has died, no header comes
	header, _ := b.out.ReadString('\n')
	object := &Object{batch: b, from: o}
	if _, err := fmt.Sscanf(strings.TrimPrefix(header, id), " %s %d", &object.Type, &object.Size); err != nil {
		b.stop()
		return nil, finding.NotChecked(fmt.Errorf("git object %s is not in this clone\nhint: fetch it; a partial clone does so by itself when it is online", id))
	}
	object.rest = io.LimitedReader{R: b.out, N: object.Size}
	return object, nil
}

// ErrTooLarge means that an object is past the limit given to [Objects.Read].
var ErrTooLarge = errors.New("the git object is too large")

// Read returns the type and content of an object of at most limit bytes.
func (o *Objects) Read(id string, limit int64) (kind string, data []byte, err error) {
	o.whole.Lock()
	defer o.whole.Unlock()
	object, err := o.Open(id)
	if err != nil {
		return "", nil, err
	}
	defer object.Close()
	if object.Size > limit {
		return "", nil, ErrTooLarge
	}
	data = make([]byte, object.Size)
	_, err = io.ReadFull(object, data)
	return object.Type, data, err
}

func (o *Object) Read(p []byte) (int, error) {
	n, err := o.rest.Read(p)
	if err != nil && o.rest.N > 0 {
		err = finding.NotChecked(errors.New("git stopped in the middle of an object\nhint: run 'git fsck'"))
	}
	return n, err
}

// Close hands the process back or, if content is left unread, ends it.
func (o *Object) Close() error {
	b := o.batch
	if o.batch = nil; b == nil {
		return nil
	}
	if o.rest.N > 0 {
		b.stop()
		return nil
	}
	_, err := b.out.Discard(len("\n"))
	o.from.mu.Lock()
	defer o.from.mu.Unlock()
	o.from.idle = append(o.from.idle, b)
	return err
}

type batch struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (o *Objects) take() (*batch, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := len(o.idle); n > 0 {
		b := o.idle[n-1]
		o.idle = o.idle[:n-1]
		return b, nil
	}
	cmd := o.command()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &batch{cmd, in, bufio.NewReaderSize(out, 64<<10)}, cmd.Start()
}

func (b *batch) stop() {
	_ = b.cmd.Process.Kill() // it only reads, and may be blocked on a full pipe
	_ = b.cmd.Wait()
}
