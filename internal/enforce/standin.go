package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// protect-mcp's defaults, which its hook lines spell out.
const (
	theirKey      = "protect-mcp.key"
	theirReceipts = "receipts"
)

// Flags are protect-mcp's, as they were typed.
type Flags struct {
	Policy, Context, Receipts, Key string
	AllowMissing                   bool
}

// Open returns the enforcer that the flags, and then protect-mcp's variables, ask for.
func (f Flags) Open(start string) (*Enforcer, error) {
	root, outside := workspace.Find(start)
	// Hook lines name paths from the project's root, though the client may have started below it.
	locate := func(typed string) string {
		if typed == "" || filepath.IsAbs(typed) || strings.HasPrefix(typed, builtinPrefix) {
			return typed
		}
		if _, err := os.Lstat(filepath.Join(start, typed)); err != nil && outside == nil {
			if _, err := os.Lstat(filepath.Join(root, typed)); err == nil || filepath.Clean(typed) == theirReceipts {
				return filepath.Join(root, typed)
			}
		}
		return filepath.Join(start, typed)
	}
	key := cmp.Or(f.Key, os.Getenv("PROTECT_MCP_KEY"), theirKey)
	options := Options{
		Policy: locate(cmp.Or(f.Policy, os.Getenv("PROTECT_MCP_POLICY"))), AllowMissing: f.AllowMissing,
		Receipts: locate(cmp.Or(f.Receipts, os.Getenv("PROTECT_MCP_RECEIPTS"), theirReceipts)), Key: locate(key),
	}
	if _, err := os.Lstat(options.Key); errors.Is(err, fs.ErrNotExist) && (filepath.Clean(key) == theirKey || options.Key == filepath.Join(start, theirKey)) {
		options.Key = ""
	}
	var context map[string]jsontext.Value
	if err := json.Unmarshal([]byte(cmp.Or(f.Context, "{}")), &context); err != nil {
		return nil, errors.New("--context is not a JSON object\nhint: write it as '{\"trust_tier\":\"evidenced\"}'")
	}
	options.Context = map[string]lock.Attribute{}
	for name, value := range context {
		options.Context[name] = lock.Attribute(value)
	}
	if options.Policy == "" && outside != nil {
		options.Policy = filepath.Join(start, lock.PolicyName)
	}
	return OpenWith(start, options), nil
}

// A StandIn is one run of protect-mcp's 'evaluate' or 'sign'.
type StandIn struct {
	Flags
	// Hook gives the call if Tool is empty, as it is in protect-mcp's widely copied hook lines.
	Hook Hook
	// Tool is a name, and Input is JSON. Output is any text.
	Tool, Input, Output string
	// Format is the client whose reply is wanted, in place of protect-mcp's line of JSON.
	Format Format
}

// A Format names a client as protect-mcp does.
type Format string

// Choices lists the formats.
func (Format) Choices() []string {
	return []string{"claude", "codex", "gemini", "cursor", "grok", "hermes"}
}

func (f Format) client() hooks.Client {
	switch f {
	case "codex":
		return hooks.Codex
	case "gemini":
		return hooks.Gemini
	case "cursor":
		return hooks.Cursor
	}
	return ""
}

// run gives handle the call and its enforcer, or else the reason why there is none.
func (s StandIn) run(handle func(*Enforcer, *hooks.Event, error) hooks.Reply) hooks.Reply {
	opened := func(event *hooks.Event, err error) hooks.Reply {
		e, openErr := s.Open(s.Hook.startOf(event))
		return handle(e, event, cmp.Or(err, openErr))
	}
	if s.Tool == "" {
		s.Hook.Assume = s.Format.client()
		return s.Hook.Answer(opened)
	}
	event, err := hooks.Given(s.Tool, jsontext.Value(strings.TrimSpace(s.Input)))
	event.Client, event.Dir = cmp.Or(s.Format.client(), event.Client), s.Hook.Start
	if s.Output != "" {
		event.Output = jsontext.Value(s.Output)
	}
	return opened(event, err)
}

type evaluation struct {
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitzero"`
	Digest  string `json:"policy_digest,omitzero"`
}

// Evaluate decides the call, and records nothing.
func (s StandIn) Evaluate() hooks.Reply {
	return s.run(func(e *Enforcer, event *hooks.Event, err error) hooks.Reply {
		if err != nil {
			return s.deny(event, evaluation{Reason: "invalid_request: " + text.InertLines(err.Error())})
		}
		if event.Phase != hooks.Before {
			return hooks.Reply{}
		}
		r := e.rules()
		req := r.request(event)
		req.mayAsk = func() bool { return s.Tool == "" && s.Format != "hermes" && s.Format != "grok" && event.CanAsk() }
		switch v := r.judge(req); {
		case v.Effect == policy.Ask:
			return e.reply(event, req, v)
		case v.Effect == policy.Deny:
			_, code := v.published()
			return s.deny(event, evaluation{Reason: code + ": " + v.Reason, Digest: r.digest})
		case s.Format != "" || event.Client == hooks.Codex:
			return hooks.Reply{} // Codex takes a key that it does not know for a hook's failure
		case r.digest == policy.NoDigest:
			return hooks.Reply{Stdout: jsonLine(evaluation{Allowed: true, Reason: "no_policy_configured"})}
		}
		return hooks.Reply{Stdout: jsonLine(evaluation{Allowed: true, Digest: r.digest})}
	})
}

func (s StandIn) deny(event *hooks.Event, result evaluation) hooks.Reply {
	reply := event.Deny(deniedPrefix + result.Reason)
	switch {
	case event.Phase != hooks.Before:
	case s.Format == "hermes":
		reply.Code, reply.Stdout = 0, jsonLine(map[string]string{"decision": "block", "reason": result.Reason})
	case s.Format != "":
		reply.Code = hooks.Denied // also if the event looks like Copilot's, whose denial exits 0
	case event.Client == hooks.ClaudeCode:
		reply.Stdout = jsonLine(result)
	}
	return reply
}

type signature struct {
	Signed    bool   `json:"signed"`
	Type      string `json:"artifact_type,omitzero"`
	RequestID string `json:"request_id,omitzero"`
	// Clients take a member named "decision" for the hook's own verdict.
	Decision string `json:"receipt_decision,omitzero"`
	Note     string `json:"note,omitzero"`
}

// Sign writes one receipt, which holds what the policy decides of the call. It stops no call.
func (s StandIn) Sign() hooks.Reply {
	// With no policy anywhere, the receipt says that there was none.
	s.AllowMissing = s.AllowMissing || s.Policy == "" && os.Getenv("PROTECT_MCP_POLICY") == ""
	return s.run(func(e *Enforcer, event *hooks.Event, err error) hooks.Reply {
		if err == nil && event.Phase == hooks.Unrelated {
			return hooks.Reply{}
		}
		var result signature
		if err == nil {
			result, err = e.sign(event)
		}
		switch {
		case err != nil && event.Phase == hooks.After:
			return hooks.Reply{Stderr: Failed(event, err).Stderr, Code: 1} // 2 would hide the call's result
		case err != nil:
			return hooks.Reply{Stderr: fmt.Sprintf("error: %s\n", text.InertLines(err.Error())), Code: hooks.Denied}
		case event.Client == hooks.Codex:
			return hooks.Reply{}
		}
		return hooks.Reply{Stdout: jsonLine(result)}
	})
}

func (e *Enforcer) sign(event *hooks.Event) (signature, error) {
	r := e.rules()
	if !e.records(r) {
		return signature{Note: "policy.ledger is false"}, nil
	}
	req := r.request(event)
	req.output = event.Output
	v := r.judge(req)
	err := e.record(r, req, &v)
	result := signature{Signed: true, Type: "decision_receipt", RequestID: v.requestID}
	if result.Decision, _ = v.published(); e.options.Receipts == "" {
		result.Note = "in the spool, until a commit or 'mcpgate receipts seal' puts it in receipts/"
	}
	return result, err
}

func jsonLine[T any](value T) string {
	data, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings and booleans cannot fail
	return string(data) + "\n"
}
