package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
)

// An attributeSet says what kinds of attribute a rule reads, so that a call is split no further than it needs.
type attributeSet uint8

const (
	readsCommand attributeSet = 1 << iota // the text of a command
	readsDetail                           // what one command has, and a whole line has not
	readsPath
	readsAccess
)

// An attribute is a member of the context that mcpgate computes. schema.cedarschema declares them.
type attribute struct {
	reads attributeSet
	// ofCall marks one that is known without the input.
	ofCall bool
	// get returns nil where the call has no such thing.
	get func(*part) value
}

func optional(s string) value {
	if s == "" {
		return nil
	}
	return types.String(s)
}

func first(list []string) value {
	if len(list) == 0 {
		return nil
	}
	return types.String(list[0])
}

func stringSet(list []string) value {
	values := make([]types.Value, len(list))
	for i, s := range list {
		values[i] = types.String(s)
	}
	return types.NewSet(values...)
}

func attributeOf(name string) (attribute, bool) {
	switch name {
	case "input":
		return attribute{get: func(at *part) value { return at.input }}, true
	case "tool":
		return attribute{ofCall: true, get: func(at *part) value { return types.String(at.tool.name) }}, true
	case "mcp_server":
		return attribute{ofCall: true, get: func(at *part) value { return optional(at.tool.server) }}, true
	case "mcp_tool":
		return attribute{ofCall: true, get: func(at *part) value { return optional(at.tool.bare) }}, true
	case "annotations":
		return attribute{ofCall: true, get: func(at *part) value { return at.annotations() }}, true
	case "hook_event":
		return attribute{ofCall: true, get: func(*part) value { return types.String("PreToolUse") }}, true
	case "command_pattern":
		return attribute{reads: readsCommand, get: func(at *part) value { return optional(at.commandOrNone().Text) }}, true
	case "program":
		return attribute{reads: readsDetail, get: func(at *part) value { return optional(at.commandOrNone().Program) }}, true
	case "args":
		return attribute{reads: readsDetail, get: func(at *part) value { return stringSet(at.args()) }}, true
	case "flags":
		return attribute{reads: readsDetail, get: func(at *part) value { return stringSet(at.commandOrNone().Flags) }}, true
	case "assigns":
		return attribute{reads: readsDetail, get: func(at *part) value { return stringSet(at.commandOrNone().Assigns) }}, true
	case "target_branch":
		return attribute{reads: readsDetail, get: func(at *part) value { return first(at.branches()) }}, true
	case "url_host":
		return attribute{reads: readsDetail, get: func(at *part) value { return first(at.hosts()) }}, true
	case "method":
		return attribute{reads: readsDetail, get: func(at *part) value { return first(at.methods()) }}, true
	case "path", "path_starts_with":
		return attribute{reads: readsPath, get: func(at *part) value { return first(at.file.resolved()) }}, true
	case "access":
		return attribute{reads: readsPath | readsAccess, get: func(at *part) value { return optional(at.access()) }}, true
	case "in_project":
		return attribute{reads: readsPath, get: func(at *part) value { return types.Boolean(at.file == nil || at.file.under(".", false)) }}, true
	case "in_policy":
		return attribute{reads: readsPath, get: func(at *part) value { return types.Boolean(at.inPolicy()) }}, true
	}
	return attribute{}, false
}

// published reports whether name is one of the attributes that published policies assume. Their test
// fixtures supply them, which counts only where the call does not.
func published(name string) bool {
	return slices.Contains([]string{"input", "command", "command_pattern", "path_starts_with", "target_branch", "url_host", "method"}, name)
}

// flattened reports whether context.NAME stands for context.input.NAME, as in protect-mcp. It does
// for the fields of the built-in tools alone: otherwise a call could claim any attribute.
func flattened(name string) bool {
	return slices.Contains([]string{"command", "file_path", "notebook_path", "url", "pattern", "query", "prompt", "content", "old_string", "new_string"}, name)
}

func isVariable(node ast.IsNode, name types.String) bool {
	v, ok := node.(ast.NodeTypeVariable)
	return ok && v.Name == name
}

// contextName returns "x" for context.x, and "input.x" for context.input.x.
func contextName(node ast.IsNode) string {
	n, ok := node.(ast.NodeTypeAccess)
	if !ok {
		return ""
	}
	if isVariable(n.Arg, "context") {
		return string(n.Value)
	}
	if outer, ok := n.Arg.(ast.NodeTypeAccess); ok && outer.Value == "input" && isVariable(outer.Arg, "context") {
		return "input." + string(n.Value)
	}
	return ""
}

func variable(name types.String) expr {
	return func(at *part) (value, error) {
		switch name {
		case "principal":
			return types.NewEntityUID("Agent", types.String(cmp.Or(at.call.Agent, "unknown"))), nil
		case "action":
			return types.NewEntityUID("Action", types.String(at.tool.name)), nil
		case "resource":
			return types.NewEntityUID("Tool", types.String(at.tool.name)), nil
		}
		return nil, errors.New("the context can only be read by its attributes")
	}
}

// tier returns the operator's trust tier, under either of its names.
func (p *Policy) tier(name string) value {
	for _, v := range []value{p.operator[name], p.operator["trust_tier"], p.operator["tier"]} {
		if v != nil {
			return v
		}
	}
	if name == "tier" {
		return types.String("unknown")
	}
	return nil
}

// lookup compiles owner.name into an expression that gives nil for what is absent.
func (c *compiler) lookup(owner ast.IsNode, name string, loose bool) expr {
	switch {
	case isVariable(owner, "context"):
		return c.contextAttribute(name, loose)
	case isVariable(owner, "principal") && name == "tier":
		return constant(c.policy.tier(name))
	case isVariable(owner, "principal") && name == "agent_id":
		return func(at *part) (value, error) { return optional(at.call.Agent), nil }
	}
	return binary(c.compile(owner, loose), constant(nil), func(v, _ value) (value, error) {
		switch v := v.(type) {
		case *object:
			return v.get(name), nil
		case types.Record:
			member, _ := v.Get(types.String(name))
			return member, nil
		case types.EntityUID:
			return nil, nil
		}
		return nil, wrongType("a record", v)
	})
}

func (c *compiler) contextAttribute(name string, loose bool) expr {
	stated := c.policy.operator[name]
	a, computed := attributeOf(name)
	switch {
	case name == "tier" || name == "trust_tier":
		return constant(c.policy.tier(name))
	case stated != nil && !published(name):
		return constant(stated)
	case computed:
		c.rule.reads |= a.reads
	case flattened(name) || loose && slices.Contains(c.guarded, name):
		// Behind "context has" in a forbid, a member of the input can only make the decision stricter.
		a.get = func(at *part) value { return at.input.get(name) }
	default:
		return constant(nil)
	}
	return func(at *part) (value, error) {
		if at.abstract && !a.ofCall {
			return nil, errUnknown
		}
		if v := a.get(at); v != nil {
			return v, nil
		}
		return stated, nil
	}
}

func (c *compiler) has(n ast.NodeTypeHas, loose bool) expr {
	name, ofContext := string(n.Value), isVariable(n.Arg, "context")
	if ofContext && loose {
		c.guarded = append(c.guarded, name)
	}
	if contextName(n.Arg) == "input" {
		return func(at *part) (value, error) {
			if at.abstract {
				return nil, errUnknown
			}
			return types.Boolean(at.input.members[name] != nil), nil
		}
	}
	get := c.lookup(n.Arg, name, loose)
	return func(at *part) (value, error) {
		v, err := get(at)
		if ofContext && name == "input" && err == nil {
			return types.Boolean(len(at.input.members) > 0), nil
		}
		return types.Boolean(v != nil), err
	}
}

func (c *compiler) access(n ast.NodeTypeAccess, loose bool) expr {
	name := string(n.Value)
	get := c.lookup(n.Arg, name, loose || slices.Contains(c.guarded, name))
	return func(at *part) (value, error) {
		v, err := get(at)
		if v == nil && err == nil {
			err = absentError(name)
		}
		return v, err
	}
}

type absentError string

func (e absentError) Error() string { return fmt.Sprintf("there is no attribute %q", string(e)) }

// attributeNames lists the members of the context, by the schema.
func attributeNames() (names []string) {
	_, members, _ := strings.Cut(Schema, "type Call = {")
	members, _, _ = strings.Cut(members, "};")
	for word := range strings.FieldsSeq(members) {
		if strings.HasSuffix(word, ":") {
			names = append(names, strings.TrimRight(word, "?:"))
		}
	}
	return names
}
