package relay

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/guard"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/receipts"
)

// clientSide returns the side for the client's frames, as they come or, if queued, as they leave the queue.
func (r *relay) clientSide(queued bool) *side {
	s := &side{judge: r.fromClient, refuse: r.refuseClient, ahead: r.toServer, back: r.toClient}
	if queued {
		s.judge = func(m frame.Message) verdict {
			if list, unsure := r.unsure(m); unsure {
				r.fetch(list, frame.Get(m.Params, "_meta"))
			}
			return r.fromClient(m)
		}
		return s
	}
	later := r.clientSide(true).route
	s.postpone = func(line []byte, m frame.Message) bool {
		if _, unsure := r.unsure(m); !unsure && (len(m.Method) == 0 || r.queue.holding() == nil) {
			return false
		}
		r.queue.hold(line, later)
		return true
	}
	return s
}

// uses returns the list in which a request names an item.
func uses(m frame.Message) (list mcp.List, ok bool) {
	switch string(m.Method) {
	case "tools/call":
		return mcp.Tools, true
	case "prompts/get":
		return mcp.Prompts, true
	}
	return 0, false
}

// unsure reports whether m uses an item that must first be looked up in the server's list.
func (r *relay) unsure(m frame.Message) (mcp.List, bool) {
	list, ok := uses(m)
	return list, ok && m.ID != nil && !r.keeper.cleared(list, frame.Unquote(frame.Get(m.Params, "name")))
}

func (r *relay) fromClient(m frame.Message) verdict {
	list, usesItem := uses(m)
	switch {
	case len(m.Method) == 0:
		if f := r.inspect(m, guard.ToServer); f != nil {
			return verdict{instead: blocked(m.ID, f, "the client's answer was not passed on")}
		}
		return pass
	case m.ID == nil && usesItem:
		// Some servers would carry it out.
		return r.refuseClient(m, fmt.Errorf("%w: it is a call without an id", frame.ErrAmbiguous))
	case m.ID == nil:
		return r.clientNotification(m)
	}
	if err := r.pending.admit(m.ID); err != nil {
		return r.refuseClient(m, err)
	}

	req := r.classify(m)
	var item standing
	var stop *detect.Finding
	if usesItem {
		item = r.keeper.standing(list, frame.Unquote(frame.Get(m.Params, "name")))
		if stop = blocking(r.weigh(item.findings)); stop != nil {
			r.teller.log(guard.ToServer, []detect.Finding{*stop}) // the user was told when it was listed
		}
		req.subject = item.name
	}
	if stop == nil {
		stop = r.inspect(m, guard.ToServer)
	}
	var reply []byte
	if stop != nil {
		reply = blocked(m.ID, stop, "the request was not sent")
	}
	if req.kind == toolCall && r.enforcer != nil {
		v := r.decide(m, item, stop)
		if req.verdict = &v; stop == nil && !v.Allowed() {
			reply = denied(m, v.Reason)
		}
	}
	if reply == nil && !r.pending.add(m.ID, req) {
		r.unanswered(req, receipts.Failed)
		reply = failure(m.ID, "the server has exited")
	}
	return verdict{pass: reply == nil, reply: reply}
}

func (r *relay) classify(m frame.Message) request {
	switch string(m.Method) {
	case "tools/call":
		return request{kind: toolCall}
	case "prompts/get":
		return request{kind: promptGet}
	case "initialize":
		r.keeper.meet(frame.Get(m.Params, "capabilities"))
		return request{kind: greeting}
	case "server/discover":
		return request{kind: greeting}
	case "resources/list":
		return request{kind: resourceListing}
	case "tasks/get":
		return request{kind: taskPoll, subject: frame.Text(frame.Get(m.Params, "taskId"))}
	case "tasks/result":
		return request{kind: taskResult, subject: frame.Text(frame.Get(m.Params, "taskId"))}
	}
	for _, list := range mcp.Lists {
		if string(m.Method) == list.Method() {
			// A call that is sent behind this request must be judged by its answer.
			r.keeper.changed(list)
			return request{kind: listing, list: list, subject: r.keeper.kindOfClient(frame.Get(m.Params, "_meta"))}
		}
	}
	return request{}
}

func (r *relay) clientNotification(m frame.Message) verdict {
	if r.inspect(m, guard.ToServer) != nil {
		return verdict{}
	}
	if string(m.Method) == "notifications/cancelled" {
		// No answer may come, and the client would ignore one.
		req, _ := r.pending.take(frame.Get(m.Params, "requestId"))
		r.unanswered(req, receipts.Failed)
	}
	return pass
}

// decide puts a call to the policy, which records it. stop is the finding that has blocked it already, if any.
func (r *relay) decide(m frame.Message, tool standing, stop *detect.Finding) enforce.Verdict {
	now := time.Now()
	call := enforce.Call{Server: r.Name, Tool: tool.name, Annotations: tool.annotations, Guard: r.policy(now, settled).Note(now)}
	for key, value := range frame.Members(m.Params) {
		switch string(key) {
		case "arguments":
			call.Input = value
		case "_meta":
			// Claude Code and Codex give their hooks the same id, so the call leaves one receipt.
			call.ID = cmp.Or(frame.Text(frame.Get(value, "claudecode/toolUseId")), frame.Text(frame.Get(value, "callId")))
		}
	}
	if stop != nil {
		call.Blocked = stop.Signature
	}
	return r.enforcer.Decide(call)
}

func (r *relay) refuseClient(m frame.Message, why error) verdict {
	f := r.malformed(why, guard.ToServer)
	switch {
	case len(m.Method) == 0 && present(m.ID) && (frame.Get(m.Raw, "result") != nil || frame.Get(m.Raw, "error") != nil):
		return verdict{instead: blocked(m.ID, f, "the client's answer was not passed on")}
	case len(m.Method) == 0 || present(m.ID):
		return verdict{reply: blocked(m.ID, f, "the request was not sent")}
	}
	return verdict{}
}

// listTime bounds the relay's own request for a list.
const listTime = 30 * time.Second

// fetch asks the server for a list that the client has not, or not since it changed.
// meta is that of the client's request, which says what revision it speaks.
func (r *relay) fetch(list mcp.List, meta []byte) {
	var ours jsontext.Value
	for key, value := range frame.Members(meta) {
		if name := string(key); name == mcp.MetaVersion || name == mcp.MetaCapabilities || name == mcp.MetaClientInfo {
			ours = with(ours, name, value)
		}
	}
	deadline := time.After(listTime)
	definitions, err := list.Walk(ours, func(method string, params jsontext.Value) (jsontext.Value, error) {
		id, answer := fmt.Appendf(nil, `"mcpgate-%d"`, time.Now().UnixNano()), make(chan mcp.Message, 1)
		if !r.pending.add(id, request{kind: own, answer: answer}) {
			return nil, errors.New(exited)
		}
		r.toServer(mcp.Message{ID: id, Method: method, Params: params}.Frame())
		select {
		case m := <-answer:
			if m.Error != nil {
				return nil, m.Error
			}
			return m.Result, nil
		case <-deadline:
			r.pending.take(id)
			return nil, errors.New("no answer in time")
		}
	})
	client := r.keeper.kindOfClient(meta)
	if err != nil {
		r.keeper.unlisted(list, client)
		return
	}
	page := page{list: list, client: client, last: true}
	for _, definition := range definitions {
		page.definitions = append(page.definitions, definition)
	}
	r.review(page, nil)
}
