package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/text"
)

// A Call is one use of a tool, in the one vocabulary.
type Call struct {
	// Tool is Bash, Read, Write, Edit, Glob, Grep, WebFetch, WebSearch, mcp__server__tool or any other name.
	Tool string
	// Alias is the client's own name for a built-in tool, such as PowerShell for Bash. It counts if it is one of Claude Code's.
	Alias string
	// Server and MCPTool are the true names of an MCP tool, where they are known. They override Tool.
	Server, MCPTool string
	// Annotations is the MCP tool's, and Input the call's, with Claude Code's field names.
	Annotations, Input jsontext.Value
	// Dir is the working directory, and Root that of the project whose policy this is. Both are absolute.
	Dir, Root string
	Agent     string
	// Disk is nil for this machine.
	Disk Disk
}

// An Effect is what becomes of a call.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Choices lists the effects, from the mildest.
func (Effect) Choices() []string { return []string{string(Allow), string(Ask), string(Deny)} }

func (e Effect) rank() int { return slices.Index(e.Choices(), string(e)) }

// A Decision is the policy's answer to a call.
type Decision struct {
	Effect Effect `json:"decision"`
	// Rules holds the deciding rules. A denial has none if no rule permits the call.
	Rules []Rule `json:"rules"`
	// Reason is one line for the agent and the user. It holds nothing of the input, so it may be recorded.
	Reason string `json:"reason"`
	// Subject is the command or file that was refused or needs approval. It comes from the input.
	Subject string `json:"subject,omitzero"`
	// Errored says that the denial is for a forbid, or an input, that could not be evaluated.
	Errored bool `json:"errored,omitzero"`
}

// Decide judges a call.
func (p *Policy) Decide(call Call) Decision { return p.decide(&call, false, nil) }

// Forbids judges a call by the forbids alone, as an enclosing project does.
func (p *Policy) Forbids(call Call) Decision { return p.decide(&call, true, nil) }

// AlwaysDenies reports whether the tool of call is denied whatever its input.
func (p *Policy) AlwaysDenies(call Call) bool {
	at := p.abstractPart(&call)
	permitted := len(p.sources.Files) == 0
	for _, r := range p.rules {
		matched, err := r.matches(at)
		if r.forbid && !isUnknown(err) && (err != nil || matched && !r.ask) {
			return true
		}
		permitted = permitted || !r.forbid && (matched || isUnknown(err))
	}
	return !permitted
}

func (p *Policy) newRequest(call *Call) *request {
	call.Dir, call.Root = cmp.Or(call.Dir, call.Root), cmp.Or(call.Root, call.Dir)
	if call.Disk == nil {
		call.Disk = realDisk{}
	}
	return &request{policy: p, call: call, disk: call.Disk}
}

func (p *Policy) abstractPart(call *Call) *part {
	r := p.newRequest(call)
	r.abstract = true
	return &part{request: r, tool: toolOf(call)}
}

func (p *Policy) decide(call *Call, onlyForbids bool, observe func(*part, Decision)) Decision {
	if len(p.sources.Files) == 0 {
		return Decision{Effect: Allow, Reason: "there is no policy"}
	}
	parts, err := p.newRequest(call).parts()
	if err != nil {
		return Decision{Effect: Deny, Reason: err.Error(), Errored: true}
	}
	result := Decision{Effect: Allow}
	for i := range parts {
		at := &parts[i]
		d := p.judge(at, at.role == needsPermit && !onlyForbids)
		if observe != nil {
			observe(at, d)
		}
		switch {
		case d.Effect == Allow && result.Effect == Allow:
			for _, r := range d.Rules {
				if !slices.Contains(result.Rules, r) {
					result.Rules = append(result.Rules, r)
				}
			}
		// A forbid explains a denial better than the lack of a permit does.
		case d.Effect.rank() > result.Effect.rank(), d.Effect == Deny && len(result.Rules) == 0 && len(d.Rules) > 0:
			result = d
			result.Subject = at.describe()
		}
		if result.Effect == Deny && len(result.Rules) > 0 && observe == nil {
			break
		}
	}
	result.explainAllow()
	return result
}

// explainAllow words the reason for an allowance, which is left until it is needed.
func (d *Decision) explainAllow() {
	switch {
	case d.Effect != Allow:
	case len(d.Rules) > 0:
		d.Reason = "permitted by " + d.Rules[0].String()
	default:
		d.Reason = "no rule forbids it"
	}
}

func (p *Policy) judge(at *part, needsPermit bool) Decision {
	var permits, asks, forbids []Rule
	var failure error
	permitted := !needsPermit
	for _, r := range p.rules {
		if !r.forbid && !needsPermit || !r.judges(at) {
			continue
		}
		at.hit = false
		matched, err := r.matches(at)
		switch {
		case at.role == onMatch && !at.hit:
		case err != nil && r.forbid:
			if forbids = append(forbids, r.Rule); len(forbids) == 1 {
				failure = err
			}
		case !matched:
		case r.ask:
			asks, permitted = append(asks, r.Rule), permitted || !r.forbid
		case r.forbid:
			forbids = append(forbids, r.Rule)
		default:
			permits, permitted = append(permits, r.Rule), true
		}
	}
	switch {
	case failure != nil:
		return Decision{Effect: Deny, Rules: forbids, Errored: true, Reason: fmt.Sprintf("%s could not be evaluated, so it forbids: %v", forbids[0], failure)}
	case len(forbids) > 0:
		return Decision{Effect: Deny, Rules: forbids, Reason: because("forbidden by", forbids[0])}
	case !permitted:
		return Decision{Effect: Deny, Reason: "no rule in " + portable(p.sources.Path) + " permits it"}
	case len(asks) > 0:
		return Decision{Effect: Ask, Rules: asks, Reason: because("approval is required by", asks[0])}
	}
	return Decision{Effect: Allow, Rules: permits}
}

func because(verb string, r Rule) string {
	reason := verb + " " + r.String()
	if r.Reason != "" {
		reason += ": " + r.Reason
	}
	return text.Inert(reason)
}

// judges reports whether the rule has anything to say of that kind of part.
func (r *rule) judges(at *part) bool {
	switch at.role {
	case operand:
		return r.reads&readsAccess != 0
	case onMatch:
		return r.reads&(readsCommand|readsDetail) != 0 && (len(at.command.Words) > 0 || r.reads&readsDetail == 0)
	}
	return true
}

func (r *rule) matches(at *part) (bool, error) {
	if ok, err := test(r.scope, at); !ok {
		return false, err
	}
	return test(r.body, at)
}

// describe names the part for a person.
func (at *part) describe() string {
	subject := at.tool.name
	switch {
	case at.file != nil:
		subject = string(at.file.Access) + " " + at.file.Path
	case at.command != nil:
		subject = at.command.Text
	}
	return text.Inert(text.Clip(subject, 120))
}
