package relay

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

// maxPending bounds the requests that await an answer, and the tasks that await an outcome.
const maxPending = 1 << 16

// A kind is what the relay must do with the answer to a request.
type kind uint8

const (
	other kind = iota
	greeting
	listing
	resourceListing
	toolCall
	promptGet
	// taskPoll may bring the outcome of a call that became a task, and taskResult does.
	taskPoll
	taskResult
	// own is the relay's request, whose answer the client must not see.
	own
)

// A request is what is kept of one until it is answered.
type request struct {
	kind kind
	// subject is the prompt's name, the task's id or, for a list, the client's [kindOfClient].
	subject string
	list    mcp.List
	// verdict is a tool call's, if that is being recorded.
	verdict *enforce.Verdict
	answer  chan<- mcp.Message
}

// pending holds the client's open requests, so that only what it asked for can reach it.
type pending struct {
	mu       sync.Mutex
	requests map[string]request
	tasks    map[string]*enforce.Verdict
	closed   bool
}

// admit says why a request with that id cannot be opened, if it cannot.
func (p *pending) admit(id []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, open := p.requests[string(mcp.IDKey(id))]; open {
		return errors.New("its id is that of a request that is still open")
	}
	if len(p.requests) >= maxPending {
		return fmt.Errorf("the limit of %d unanswered requests is reached", maxPending)
	}
	return nil
}

// add opens a request, unless the server has gone.
func (p *pending) add(id []byte, req request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests == nil {
		p.requests = map[string]request{}
	}
	if !p.closed {
		p.requests[string(mcp.IDKey(id))] = req
	}
	return !p.closed
}

func (p *pending) take(id []byte) (request, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := mcp.IDKey(id)
	req, ok := p.requests[string(key)]
	if !ok {
		// Some servers echo a number as a string, and clients put up with it.
		key = bytes.Trim(key, `"`)
		req, ok = p.requests[string(key)]
	}
	delete(p.requests, string(key))
	return req, ok
}

func (p *pending) any() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.requests) > 0
}

// close refuses further requests, and returns the ids of the open ones.
func (p *pending) close() [][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	var ids [][]byte
	for id := range p.requests {
		ids = append(ids, []byte(id))
	}
	return ids
}

func (p *pending) addTask(id string, v *enforce.Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tasks == nil || len(p.tasks) >= maxPending {
		p.tasks = map[string]*enforce.Verdict{}
	}
	p.tasks[id] = v
}

func (p *pending) takeTask(id string) *enforce.Verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.tasks, id)
	return p.tasks[id]
}
