package relay

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/mcpgate/mcpgate/internal/enforce"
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

// screen inspects a response, and records the outcome that it brings. asCame is false for one that was rewritten.
func (r *relay) screen(m frame.Message, req request, asCame bool) verdict {
	call, outcome := r.outcome(m, req)
	output := m.Result
	if !present(output) {
		output = m.Error
	}
	stop := r.inspect(m, guard.ToClient)
	if stop != nil {
		call, outcome = cmp.Or(call, req.verdict), receipts.Blocked
	}
	r.finish(call, output, outcome)
	switch {
	case stop != nil:
		return verdict{instead: blocked(m.ID, stop, req.withheld())}
	case asCame:
		return pass
	}
	return verdict{instead: m.Raw}
}

// finish records the outcome of a call, if that is being recorded. The call has run, so a failure
// here holds nothing back; the next call is denied if its own receipt cannot be written.
func (r *relay) finish(call *enforce.Verdict, output []byte, outcome string) {
	if call == nil {
		return
	}
	if err := r.enforcer.Outcome(*call, output, outcome); err != nil {
		r.teller.once("outcome", "the outcome of a call was not recorded: %v", err)
	}
}

// withheld says what the client should know of a request whose answer it does not get.
func (req request) withheld() string {
	if req.kind == toolCall || req.kind == taskPoll || req.kind == taskResult {
		return "the call did run, so do not repeat it, but its result was withheld"
	}
	return "the server's answer was withheld"
}

// outcome returns the recorded call that a response brings to an end, if any, and how it ended.
func (r *relay) outcome(m frame.Message, req request) (*enforce.Verdict, string) {
	if req.verdict == nil && req.kind != taskPoll && req.kind != taskResult {
		return nil, ""
	}
	outcome := receipts.Succeeded
	if !present(m.Result) {
		outcome = receipts.Failed
	}
	var resultType, task, status string
	for key, value := range frame.Members(m.Result) {
		switch string(key) {
		case "resultType":
			resultType = frame.Text(value)
		case "status":
			status = frame.Text(value)
		case "taskId":
			task = frame.Text(value)
		case "task":
			resultType, task = "task", frame.Text(frame.Get(value, "taskId"))
		case "isError":
			if string(value) == "true" {
				outcome = receipts.Failed
			}
		case "result":
			if string(frame.Get(value, "isError")) == "true" {
				outcome = receipts.Failed
			}
		}
	}
	switch {
	case req.kind == taskResult, req.kind == taskPoll && status == "completed" && resultType != "":
		return r.pending.takeTask(req.subject), outcome
	case req.kind == taskPoll && (status == "failed" || status == "cancelled"):
		return r.pending.takeTask(req.subject), receipts.Failed
	case req.kind == taskPoll, resultType == "input_required":
		return nil, ""
	case resultType == "task" && task != "":
		r.pending.addTask(task, req.verdict)
		return nil, ""
	}
	return req.verdict, outcome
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
	r.finish(req.verdict, nil, outcome)
	return reply
}

// rewritten returns a response with another result, which is made of parts that have been scanned.
func (r *relay) rewritten(m frame.Message, result []byte) frame.Message {
	raw := withResult(m, result)
	return frame.Message{Raw: raw, ID: frame.Get(raw, "id"), Result: frame.Get(raw, "result")}
}
