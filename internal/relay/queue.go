package relay

import (
	"bytes"
	"sync"
	"time"
)

// maxQueued is the size of the queue at which the client has to wait.
const maxQueued = 4 << 20

// A queue holds the client's requests, in order, while the relay asks the server for a list. Reading
// cannot simply stop, since the server may want an answer from the client before it gives its own.
type queue struct {
	mu    sync.Mutex
	lines [][]byte
	size  int
	// drained is nil while nothing is held, and is closed when that is so again.
	drained chan struct{}
}

func (q *queue) holding() chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.drained
}

// hold keeps a copy of line, and has it routed after those before it.
func (q *queue) hold(line []byte, route func([]byte)) {
	q.mu.Lock()
	q.lines, q.size = append(q.lines, bytes.Clone(line)), q.size+len(line)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain(route)
	}
	drained, full := q.drained, len(q.lines) > 1 && q.size > maxQueued
	q.mu.Unlock()
	if full {
		<-drained
	}
}

func (q *queue) drain(route func([]byte)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.lines) > 0 {
		line := q.lines[0]
		q.mu.Unlock()
		route(line)
		q.mu.Lock()
		q.lines, q.size = q.lines[1:], q.size-len(line)
	}
	close(q.drained)
	q.lines, q.drained = nil, nil
}

func (q *queue) wait(patience time.Duration) {
	if drained := q.holding(); drained != nil {
		select {
		case <-drained:
		case <-time.After(patience):
		}
	}
}
