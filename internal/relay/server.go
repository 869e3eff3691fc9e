package relay

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/receipts"
)

func (r *relay) serverSide() *side {
	return &side{judge: r.fromServer, refuse: r.refuseServer, ahead: r.toClient, back: r.replyToServer}
}

func (r *relay) fromServer(m frame.Message) verdict {
	if len(m.Method) == 0 && m.ID != nil {
		return r.answer(m)
	}
	if len(m.Method) == 0 && (!present(m.Error) || frame.Get(m.Raw, "jsonrpc") == nil) {
		return r.refuseServer(m, errNoMessage)
	}
	if f := r.inspect(m, guard.ToClient); f != nil {
		if m.ID == nil {
			return verdict{}
		}
		return verdict{reply: blocked(m.ID, f, "the request was not passed to the client")}
	}
	switch string(m.Method) {
	case "notifications/tools/list_changed":
		r.keeper.changed(mcp.Tools)
	case "notifications/prompts/list_changed":
		r.keeper.changed(mcp.Prompts)
	}
	return pass
}

// answer judges a response by the request that it answers. What the client has not asked for, or has
// had an answer to, is dropped: it could be a list that nothing would hold to the surface.
func (r *relay) answer(m frame.Message) verdict {
	req, asked := r.pending.take(m.ID)
	switch {
	case !asked:
		r.teller.once("unasked", "dropped an answer to a request that was cancelled, answered already or never made")
		return verdict{}
	case req.kind == own && present(m.Result):
		req.answer <- mcp.Message{Result: bytes.Clone(m.Result)}
		return verdict{}
	case req.kind == own:
		r.abort(req, nil, receipts.Failed)
		return verdict{}
	case req.kind == greeting && present(m.Result):
		return r.greet(m)
	case req.kind == listing && present(m.Result):
		return r.list(m, req)
	case req.kind == resourceListing && present(m.Result):
		return r.resources(m)
	case req.kind == promptGet && present(m.Result):
		if result := r.keeper.promptResult(req.subject, m.Result); result != nil && !r.paused() {
			return r.screen(r.rewritten(m, result), req, false)
		}
	}
	return r.screen(m, req, true)
}

// worthAThread is the size from which a result is hashed beside its scan, and not after it.
const worthAThread = 64 << 10

// screen inspects a response, and records the outcome that it brings. asCame is false for one that was rewritten.
func (r *relay) screen(m frame.Message, req request, asCame bool) verdict {
	var end ending
	var stop *detect.Finding
	if req.verdict != nil && len(m.Raw) >= worthAThread {
		ended := make(chan ending)
		go func(m frame.Message, req request) { ended <- r.ending(m, req) }(m, req)
		stop, end = r.inspect(m, guard.ToClient), <-ended
	} else {
		stop, end = r.inspect(m, guard.ToClient), r.ending(m, req)
	}
	if stop != nil {
		// This is recorded at once, or the client's hook might be first, with an outcome that hides the block.
		r.record(ending{cmp.Or(end.call, req.verdict), receipts.Blocked, end.output})
		return verdict{instead: blocked(m.ID, stop, req.withheld())}
	}
	r.owe(end)
	if asCame {
		return pass
	}
	return verdict{instead: m.Raw}
}

// withheld says what the client should know of a request whose answer it does not get.
func (req request) withheld() string {
	if req.kind == toolCall || req.kind == taskPoll || req.kind == taskResult {
		return "the call did run, so do not repeat it, but its result was withheld"
	}
	return "the server's answer was withheld"
}

func (r *relay) refuseServer(m frame.Message, why error) verdict {
	if len(m.Method) > 0 {
		f := r.malformed(why, guard.ToClient)
		if !present(m.ID) {
			return verdict{}
		}
		return verdict{reply: blocked(m.ID, f, "the request was not passed to the client")}
	}
	// A line of a JSON log can have an id too.
	if !errors.Is(why, errNoMessage) || frame.Get(m.Raw, "jsonrpc") != nil {
		if req, asked := r.pending.take(m.ID); asked {
			return verdict{instead: r.abort(req, blocked(m.ID, r.malformed(why, guard.ToClient), req.withheld()), receipts.Blocked)}
		}
	}
	if errors.Is(why, frame.ErrTooLarge) {
		r.malformed(why, guard.ToClient)
	} else {
		r.teller.stray(m.Raw)
	}
	return verdict{}
}

// fail answers an open request that the server will not.
func (r *relay) fail(id []byte, why string) {
	if req, asked := r.pending.take(id); asked {
		if reply := r.abort(req, failure(id, why), receipts.Failed); reply != nil {
			r.toClient(reply)
		}
	}
}

// abort ends a request without a result. It returns reply, unless the request was the relay's own.
func (r *relay) abort(req request, reply []byte, outcome string) []byte {
	if req.kind == own {
		req.answer <- mcp.Message{Error: &mcp.Error{Code: mcp.CodeInternal, Message: "no list"}}
		return nil
	}
	r.unanswered(req, outcome)
	return reply
}

// rewritten returns a response with another result, which is made of parts that have been scanned.
func (r *relay) rewritten(m frame.Message, result []byte) frame.Message {
	raw := withResult(m, result)
	return frame.Message{Raw: raw, ID: frame.Get(raw, "id"), Result: frame.Get(raw, "result")}
}
