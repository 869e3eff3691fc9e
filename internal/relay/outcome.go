package relay

import (
	"github.com/mcpgate/mcpgate/internal/enforce"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/receipts"
)

// An ending is what a response means for the ledger. Its call is nil if it ends none that is being recorded.
type ending struct {
	call    *enforce.Verdict
	outcome string
	output  ledger.Digest
}

func (r *relay) ending(m frame.Message, req request) (end ending) {
	if req.verdict == nil && req.kind != taskPoll && req.kind != taskResult {
		return end
	}
	output := m.Result
	if !present(output) {
		output = m.Error
	}
	end.call, end.outcome = r.outcome(m, req)
	end.output = ledger.Hash(output)
	return end
}

// outcome returns the recorded call that a response brings to an end, if any, and how it ended.
func (r *relay) outcome(m frame.Message, req request) (*enforce.Verdict, string) {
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

// unanswered records the end of a request that has no output.
func (r *relay) unanswered(req request, outcome string) {
	r.record(ending{req.verdict, outcome, ledger.Hash(nil)})
}

// owe keeps an outcome for [relay.settle], so that the client need not wait for its signature.
func (r *relay) owe(end ending) {
	r.owing.Lock()
	defer r.owing.Unlock()
	r.owed = append(r.owed, end)
}

// settle records the outcomes that are owed: once their frame is forwarded, and when the relay ends.
func (r *relay) settle() {
	r.owing.Lock()
	defer r.owing.Unlock()
	for _, end := range r.owed {
		r.record(end)
	}
	r.owed = r.owed[:0]
}

// record holds nothing back if it fails, since the call has run. The next call is denied if its own receipt cannot be written.
func (r *relay) record(end ending) {
	if end.call == nil {
		return
	}
	if err := r.enforcer.Outcome(*end.call, end.output, end.outcome); err != nil {
		r.teller.once("outcome", "the outcome of a call was not recorded: %v", err)
	}
}
