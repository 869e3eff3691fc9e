// Package enforce decides a tool call by the project's policy, and records it. The hook, 'evaluate',
// 'sign', the hook server and the relay all go through it, so they agree.
//
// The project is the one in which the client started. Its policy decides, and the forbids of each
// project around it apply too. A policy or manifest that cannot be read denies every call. The
// receipt is written before the verdict is returned, and a call whose receipt cannot be written is
// denied. No receipt holds the name of a server that the manifest does not declare.
package enforce

import (
	"cmp"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
	"github.com/mcpgate/mcpgate/receipts"
)

// Options replace a project's own settings, as protect-mcp's flags do. Paths are absolute.
type Options struct {
	// Policy is a file or folder, or "builtin:" and the name of a template. It alone decides.
	Policy string
	// AllowMissing permits everything if that policy does not exist.
	AllowMissing bool
	// Context sets operator attributes, over the manifest's.
	Context map[string]lock.Attribute
	// Receipts is a folder to write to directly, unless it is the project's ledger.
	Receipts string
	// Key is a key file to sign with, in place of the user's own.
	Key string
}

// An Enforcer serves one project, and follows changes to its policy. It is safe for concurrent use.
type Enforcer struct {
	// root is the project's or, outside one, the start folder.
	root     string
	options  Options
	recorder func() (*ledger.Recorder, error)
	// unpermitted is nil unless [Enforcer.OnUnpermitted] set it.
	unpermitted func(policy.Call)

	mu      sync.Mutex
	current *rules
}

// Open returns the enforcer for a client that started in the absolute folder start.
// Its only error is [workspace.ErrNoProject].
func Open(start string) (*Enforcer, error) {
	root, err := workspace.Find(start)
	if err != nil {
		return nil, err
	}
	return OpenWith(root, Options{}), nil
}

// OpenWith is [Open] with options, and for any folder.
func OpenWith(start string, options Options) *Enforcer {
	e := &Enforcer{root: start, options: options}
	if root, err := workspace.Find(start); err == nil {
		e.root = root
		if _, err := git.Find(root); err == nil && sameFolder(options.Receipts, filepath.Join(root, "receipts")) {
			e.options.Receipts = ""
		}
	}
	e.recorder = sync.OnceValues(func() (*ledger.Recorder, error) {
		if e.options.Receipts != "" {
			return ledger.OpenFolder(e.options.Receipts, options.Key)
		}
		return ledger.Open(e.root, options.Key)
	})
	return e
}

// Close releases the files of an enforcer that has recorded.
func (e *Enforcer) Close() {
	if recorder, err := e.recorder(); err == nil {
		recorder.Close()
	}
}

// A Call is a use of a server's tool, as a relay sees it.
type Call struct {
	// ID is the client's id for the call, if it gives one.
	ID string
	// Server is the manifest's name for it, or any name for one that the manifest does not declare.
	Server, Tool       string
	Input, Annotations jsontext.Value
	// Guard is published in the receipts: a note that the relay's guard is muted or paused.
	Guard string
	// Blocked is the id of the guard's signature that stops the call, whatever the policy says.
	Blocked string
}

// A Verdict is what becomes of a call.
type Verdict struct {
	Effect policy.Effect
	// Reason names the rule and its line, for the agent and the user. It may quote the input.
	Reason string

	decision policy.Decision
	blocked  bool
	// tool is as receipts publish it. requestID is empty if no receipt was written.
	tool, callID, requestID, guard string
}

// Allowed reports whether the call may go ahead as it is.
func (v Verdict) Allowed() bool { return v.Effect == policy.Allow }

// A request is a call, in the parts that are judged.
type request struct {
	id, guard, blocked string
	// tool is the name that receipts may publish.
	tool  string
	parts []policy.Call
	// input and output are what receipts hold a digest of.
	input, output jsontext.Value
	// server is the manifest's name for a server's tool.
	server string
	// unseen says that the result is foreign text which no relay inspects.
	unseen bool
	// mayAsk says whether a call that needs approval can be put to the user, or has been.
	mayAsk func() bool
}

// Decide judges a call and records the decision. A relay cannot ask the user, so a call that needs
// approval is allowed only if the client's hook has just put it to them.
func (e *Enforcer) Decide(call Call) Verdict {
	r := e.rules()
	part, tool := r.serverCall(call)
	req := request{id: call.ID, guard: call.Guard, blocked: call.Blocked, tool: tool, parts: []policy.Call{part}, input: part.Input}
	req.mayAsk = func() bool { return e.wasAsked(part) }
	v := e.decide(r, &req)
	if v.Effect == policy.Ask {
		v.Effect = policy.Allow
	}
	return v
}

// AlwaysDenies reports whether the call's tool is denied whatever its input. A broken policy is not
// counted: the tool stays listed, and a call to it says what is wrong.
func (e *Enforcer) AlwaysDenies(call Call) bool {
	r := e.rules()
	part, _ := r.serverCall(call)
	part.Root = e.root
	return r.err == nil && r.own.AlwaysDenies(part)
}

// Outcome records what came of an allowed call: [receipts.Succeeded], Failed or Blocked.
func (e *Enforcer) Outcome(v Verdict, output ledger.Digest, outcome string) error {
	if v.requestID == "" {
		return nil
	}
	return e.finish(ledger.Outcome{CallID: v.callID, RequestID: v.requestID, Tool: v.tool, Guard: v.guard, Outcome: outcome, Output: output})
}

func (e *Enforcer) finish(outcome ledger.Outcome) error {
	recorder, err := e.recorder()
	if err != nil {
		return err
	}
	return recorder.Finish(outcome)
}

func (e *Enforcer) records(r *rules) bool {
	return e.options.Receipts != "" || r.manifest.Policy.Records()
}

func (e *Enforcer) decide(r *rules, req *request) Verdict {
	v := r.judge(req)
	if d := v.decision; e.unpermitted != nil && d.Effect == policy.Deny && len(d.Rules) == 0 && !d.Errored {
		for _, part := range req.parts {
			part.Root, part.Dir = r.root, cmp.Or(part.Dir, r.root)
			e.unpermitted(part)
		}
	}
	if err := e.record(r, req, &v); err != nil {
		if v.Effect != policy.Deny {
			v.Effect, v.Reason = policy.Deny, "it must leave a receipt"
		}
		v.Reason += "\n" + text.InertLines(err.Error())
	}
	return v
}

func (r *rules) judge(req *request) Verdict {
	v := Verdict{tool: req.tool, callID: req.id, guard: req.guard, blocked: req.blocked != ""}
	switch {
	case v.blocked:
		v.decision = policy.Decision{Effect: policy.Deny, Rules: []policy.Rule{{ID: req.blocked}}, Reason: "blocked by the guard: " + req.blocked}
	case r.err != nil:
		v.decision = policy.Decision{Effect: policy.Deny, Errored: true, Reason: "the policy cannot be used: " + text.InertLines(r.err.Error())}
	default:
		v.decision = r.decideParts(req.parts)
	}
	v.Effect, v.Reason = v.decision.Effect, v.decision.Reason
	if v.decision.Subject != "" {
		v.Reason += " [" + v.decision.Subject + "]"
	}
	if v.Effect == policy.Ask && !req.mayAsk() {
		v.Effect = policy.Deny
		v.Reason += "\nThe user cannot be asked from here; tell them what you need, so that they can do it."
	}
	return v
}

// decideParts returns the strictest decision on any part, by the policy or by one around it.
func (r *rules) decideParts(parts []policy.Call) policy.Decision {
	var result policy.Decision
	stricter := func(d policy.Decision) bool {
		return result.Effect == "" || d.Effect != result.Effect && d.Effect != policy.Allow && result.Effect != policy.Deny
	}
	for _, part := range parts {
		part.Root, part.Dir = r.root, cmp.Or(part.Dir, r.root)
		if d := r.own.Decide(part); stricter(d) {
			result = d
		}
		for _, outer := range r.enclosing {
			part.Root = outer.root
			if d := outer.policy.Forbids(part); stricter(d) {
				result = d
				result.Reason += " (a rule of the project in " + text.Inert(outer.root) + ")"
			}
		}
		if result.Effect == policy.Deny {
			break
		}
	}
	return result
}

func (e *Enforcer) record(r *rules, req *request, v *Verdict) error {
	if !e.records(r) {
		return nil
	}
	recorder, err := e.recorder()
	if err != nil {
		return err
	}
	d := ledger.Decision{CallID: req.id, Tool: req.tool, Guard: req.guard, Policy: r.digest, Input: req.input, Output: req.output}
	effect := v.decision.Effect
	if v.blocked || r.err != nil {
		effect = ""
	}
	d.Local = appendLocal(nil, effect, req.parts)
	d.Decision, d.Reason = v.published()
	for _, rule := range v.decision.Rules {
		d.Rules = append(d.Rules, rule.ID)
	}
	id, err := recorder.Decide(d)
	if err == nil {
		v.requestID = id
	}
	return err
}

// published returns the decision and its reason in the words of a receipt.
func (v Verdict) published() (decision, reason string) {
	switch {
	case v.Effect == policy.Allow:
		return receipts.Allow, "cedar_allow"
	case v.Effect == policy.Ask:
		return receipts.Ask, "cedar_ask"
	case v.decision.Effect == policy.Ask:
		return receipts.Deny, "approval_unavailable"
	case v.blocked:
		return receipts.Deny, "guard_block"
	case v.decision.Errored:
		return receipts.Deny, "cedar_policy_errored"
	}
	return receipts.Deny, "cedar_deny"
}
