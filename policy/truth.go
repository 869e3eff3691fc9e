package policy

import (
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/mcpgate/mcpgate/policy/shell"
)

// A truth is what can be said of a condition, given only the tool.
type truth int8

const (
	no truth = iota - 1
	maybe
	yes
)

func (p *Policy) samplePart() *part {
	at := &part{request: p.newRequest(&Call{Root: testRoot, Disk: NoDisk{}}), tool: otherTool()}
	line, _ := shell.Read("curl https://example.com", shell.Place{})
	at.command, at.file = line.Commands[0], at.newFile("x", shell.Write)
	at.input = objectOf("command", "x", "file_path", "x", "url", "x", "content", "x")
	return at
}

func (l *linter) partOf(t tool) *part { return &part{request: l.sample.request, tool: t} }

// expr compiles a piece of the rule, and leaves the rule as it is.
func (r *linted) expr(node ast.IsNode) expr {
	if node == nil {
		return constant(nil)
	}
	return (&compiler{policy: r.policy, rule: &rule{}}).compile(node, false)
}

// termsOf returns the operands of &&, || and !, or nil.
func termsOf(node ast.IsNode) []ast.IsNode {
	switch n := node.(type) {
	case ast.NodeTypeAnd:
		return []ast.IsNode{n.Left, n.Right}
	case ast.NodeTypeOr:
		return []ast.IsNode{n.Left, n.Right}
	case ast.NodeTypeNot:
		return []ast.IsNode{n.Arg}
	}
	return nil
}

// comparison returns the two sides of a test of equality with literals, or of membership in them.
func comparison(node ast.IsNode) (subject ast.IsNode, literals []types.Value) {
	var sides ast.BinaryNode
	switch n := node.(type) {
	case ast.NodeTypeEquals:
		sides = n.BinaryNode
	case ast.NodeTypeNotEquals:
		sides = n.BinaryNode
	case ast.NodeTypeIn:
		literals, _ = literalsOf(n.Right)
		return n.Left, literals
	case ast.NodeTypeContains:
		literals, _ = literalsOf(n.Left)
		return n.Right, literals
	}
	if literal, ok := sides.Left.(ast.NodeValue); ok {
		return sides.Right, []types.Value{literal.Value}
	}
	if literal, ok := sides.Right.(ast.NodeValue); ok {
		return sides.Left, []types.Value{literal.Value}
	}
	return nil, nil
}

// truth evaluates node for any call of t. If lenient, what a rule tests with "has" is taken to be there.
func (r *linted) truth(node ast.IsNode, t tool, lenient bool) truth {
	switch n := node.(type) {
	case ast.NodeTypeAnd:
		left := r.truth(n.Left, t, lenient)
		if left == no || exclusive(n.Left, n.Right, false) {
			return no
		}
		return min(left, r.truth(n.Right, t, lenient))
	case ast.NodeTypeOr:
		if exclusive(n.Left, n.Right, true) {
			return yes
		}
		return max(r.truth(n.Left, t, lenient), r.truth(n.Right, t, lenient))
	case ast.NodeTypeNot:
		return -r.truth(n.Arg, t, false)
	case ast.NodeTypeHas:
		if lenient && (n.Value == "input" || n.Value == "command") {
			return yes
		}
	case ast.NodeTypeLike:
		if r.lacks(t, contextName(n.Arg)) {
			return no
		}
		if lenient && newGlob(n.Value).source() == "*" {
			return yes
		}
	}
	if subject, _ := comparison(node); r.lacks(t, contextName(subject)) && !is[ast.NodeTypeNotEquals](node) {
		return no
	}
	open := false
	ast.Inspect(ast.NewNode(node), func(n ast.IsNode) bool {
		open = open || isVariable(n, "context") || isVariable(n, "principal")
		return !open
	})
	if open {
		return maybe
	}
	switch b, err := test(r.expr(node), r.partOf(t)); {
	case err != nil:
		return maybe
	case b:
		return yes
	}
	return no
}

// lacks reports whether no call of a built-in tool has the attribute.
func (r *linted) lacks(t tool, name string) bool {
	if t.bare != "" || r.policy.operator[name] != nil {
		return false
	}
	runs := t.name == "Bash" || t.name == "PowerShell"
	switch name {
	case "command_pattern", "program", "target_branch":
		return !runs
	case "url_host", "method":
		return !runs && t.name != "WebFetch"
	case "path", "path_starts_with", "access":
		return strings.HasPrefix(t.name, "Web") || runs && r.reads&readsAccess == 0
	}
	return name == "mcp_server" || name == "mcp_tool"
}

// exclusive reports whether b and a term of a say that one attribute is two things: x == 1 && x == 2.
// If negated, it looks for the same slip the other way round: x != 1 || x != 2.
func exclusive(a, b ast.IsNode, negated bool) bool {
	if terms := termsOf(a); len(terms) == 2 && is[ast.NodeTypeOr](a) == negated {
		return exclusive(terms[0], b, negated) || exclusive(terms[1], b, negated)
	}
	if terms := termsOf(b); len(terms) == 2 && is[ast.NodeTypeOr](b) == negated {
		return exclusive(a, terms[0], negated) || exclusive(a, terms[1], negated)
	}
	if is[ast.NodeTypeNotEquals](a) != negated || is[ast.NodeTypeNotEquals](b) != negated {
		return false
	}
	x, xs := comparison(a)
	y, ys := comparison(b)
	name := contextName(x)
	if name == "" || name != contextName(y) || len(xs) == 0 || len(ys) == 0 {
		return false
	}
	return !slices.ContainsFunc(xs, func(u types.Value) bool {
		return slices.ContainsFunc(ys, func(v types.Value) bool { return mayBeBoth(name, u, v) })
	})
}

func mayBeBoth(name string, u, v types.Value) bool {
	s, t := strings.Fields(u.String()), strings.Fields(v.String())
	switch {
	case name == "command_pattern" && len(s) > 0 && len(t) > 0:
		return s[0] == t[0]
	case name == "path_starts_with" || name == "path":
		return true
	}
	return strings.EqualFold(u.String(), v.String())
}
