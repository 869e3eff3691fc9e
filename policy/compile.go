package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// An expr is a compiled expression, evaluated on one part of a call.
type expr func(*part) (value, error)

func constant(v value) expr { return func(*part) (value, error) { return v, nil } }

type compiler struct {
	policy *Policy
	rule   *rule
	// guarded holds the names that the rule has tested with "context has", where truth restricts.
	guarded []string
}

func (p *Policy) compile(tree *ast.Policy) *rule {
	r := &rule{forbid: tree.Effect == ast.EffectForbid, tree: tree}
	r.ID, r.Line = "policy"+strconv.Itoa(len(p.rules)), tree.Position.Line
	for _, a := range tree.Annotations {
		switch a.Key {
		case "id":
			r.ID = string(a.Value)
		case "reason":
			r.Reason = string(a.Value)
		case "ask":
			if r.ask = a.Value != "false"; r.Reason == "" && a.Value != "true" && r.ask {
				r.Reason = string(a.Value)
			}
		}
	}
	c := &compiler{policy: p, rule: r}
	var scope, body []expr
	for _, test := range scopeTests(tree) {
		scope = append(scope, c.compile(test, r.forbid))
	}
	for _, node := range conditions(tree) {
		body = append(body, c.compile(node, r.forbid))
	}
	r.scope, r.body = junction(false, scope...), junction(false, body...)
	return r
}

// conditions gives the rule's "when" clauses, and its "unless" clauses negated.
func conditions(tree *ast.Policy) (tests []ast.IsNode) {
	for _, condition := range tree.Conditions {
		node := ast.NewNode(condition.Body)
		if condition.Condition == ast.ConditionUnless {
			node = ast.Not(node)
		}
		tests = append(tests, node.AsIsNode())
	}
	return tests
}

// scopeTests gives the rule's head as conditions.
func scopeTests(tree *ast.Policy) (tests []ast.IsNode) {
	for i, scope := range []ast.IsScopeNode{tree.Principal, tree.Action, tree.Resource} {
		variable := []func() ast.Node{ast.Principal, ast.Action, ast.Resource}[i]()
		switch s := scope.(type) {
		case ast.ScopeTypeEq:
			tests = append(tests, variable.Equal(ast.Value(s.Entity)).AsIsNode())
		case ast.ScopeTypeIn:
			tests = append(tests, variable.In(ast.Value(s.Entity)).AsIsNode())
		case ast.ScopeTypeInSet:
			entities := make([]ast.Node, len(s.Entities))
			for i, e := range s.Entities {
				entities[i] = ast.Value(e)
			}
			tests = append(tests, variable.In(ast.Set(entities...)).AsIsNode())
		case ast.ScopeTypeIs:
			tests = append(tests, variable.Is(s.Type).AsIsNode())
		case ast.ScopeTypeIsIn:
			tests = append(tests, variable.IsIn(s.Type, ast.Value(s.Entity)).AsIsNode())
		}
	}
	return tests
}

// compile translates a node. loose says that its truth makes the decision stricter.
func (c *compiler) compile(node ast.IsNode, loose bool) expr {
	switch n := node.(type) {
	case ast.NodeValue:
		return constant(n.Value)
	case ast.NodeTypeVariable:
		return variable(n.Name)
	case ast.NodeTypeAnd:
		return junction(false, c.compile(n.Left, loose), c.compile(n.Right, loose))
	case ast.NodeTypeOr:
		return junction(true, c.compile(n.Left, loose), c.compile(n.Right, loose))
	case ast.NodeTypeNot:
		return not(c.compile(n.Arg, !loose))
	case ast.NodeTypeIfThenElse:
		return choice(c.compile(n.If, false), c.compile(n.Then, loose), c.compile(n.Else, loose))
	case ast.NodeTypeEquals:
		return c.equals(n.Left, n.Right, loose)
	case ast.NodeTypeNotEquals:
		return c.differs(n.Left, n.Right, loose)
	case ast.NodeTypeIn:
		return c.member(n.Left, n.Right, loose, true)
	case ast.NodeTypeContains:
		return c.member(n.Right, n.Left, loose, false)
	case ast.NodeTypeLike:
		return c.like(n, loose)
	case ast.NodeTypeHas:
		return c.has(n, loose)
	case ast.NodeTypeAccess:
		return c.access(n, loose)
	}
	return c.operation(node, loose)
}

func test(e expr, at *part) (bool, error) {
	v, err := e(at)
	if err != nil {
		return false, err
	}
	b, ok := v.(types.Boolean)
	if !ok {
		return false, wrongType("a boolean", v)
	}
	return bool(b), nil
}

// junction is || if settles is true, and && if it is false. A later term can settle an unknown one.
func junction(settles bool, terms ...expr) expr {
	return func(at *part) (value, error) {
		var unknown error
		for _, term := range terms {
			switch b, err := test(term, at); {
			case isUnknown(err):
				unknown = err
			case err != nil && unknown == nil:
				return nil, err
			case err != nil:
				return nil, unknown
			case b == settles:
				return types.Boolean(settles), nil
			}
		}
		return types.Boolean(!settles), unknown
	}
}

func isUnknown(err error) bool { return err == errUnknown } //nolint:errorlint // it is never wrapped, and this is the hot path

func not(e expr) expr {
	return func(at *part) (value, error) {
		b, err := test(e, at)
		return types.Boolean(!b), err
	}
}

func choice(condition, then, otherwise expr) expr {
	return func(at *part) (value, error) {
		switch b, err := test(condition, at); {
		case err != nil:
			return nil, err
		case b:
			return then(at)
		}
		return otherwise(at)
	}
}

func binary(left, right expr, apply func(a, b value) (value, error)) expr {
	return func(at *part) (value, error) {
		a, err := left(at)
		if err != nil {
			return nil, err
		}
		b, err := right(at)
		if err != nil {
			return nil, err
		}
		return apply(a, b)
	}
}

func (c *compiler) equals(left, right ast.IsNode, loose bool) expr {
	if _, ok := left.(ast.NodeValue); ok {
		left, right = right, left
	}
	if literal, ok := right.(ast.NodeValue); ok {
		if e := c.oneOf(left, []types.Value{literal.Value}, loose); e != nil {
			return e
		}
	}
	if s := c.subjectOf(left); s != nil {
		return s.oneOfComputed(c.compile(right, loose), loose, false)
	}
	return binary(c.compile(left, loose), c.compile(right, loose), func(a, b value) (value, error) {
		return types.Boolean(equal(a, b)), nil
	})
}

// differs is !=. A call with no path is not outside the project, so a forbid does not take it for that.
func (c *compiler) differs(left, right ast.IsNode, loose bool) expr {
	e := not(c.equals(left, right, !loose))
	for _, side := range []ast.IsNode{left, right} {
		if s := c.subjectOf(side); s != nil && loose {
			return junction(false, s.present(), e)
		}
	}
	return e
}

// member is "element in set" or "set.contains(element)". Cedar keeps "in" for entities; authors do not.
func (c *compiler) member(element, set ast.IsNode, loose, in bool) expr {
	if literals, ok := literalsOf(set); ok {
		if e := c.oneOf(element, literals, loose); e != nil {
			return e
		}
	}
	if s := c.subjectOf(element); s != nil {
		return s.oneOfComputed(c.compile(set, loose), loose, true)
	}
	return binary(c.compile(element, loose), c.compile(set, loose), func(e, s value) (value, error) {
		switch s := s.(type) {
		case types.Set:
			return types.Boolean(s.Contains(toCedar(e))), nil
		case types.EntityUID:
			if in {
				return types.Boolean(equal(e, s)), nil // no entity has a parent
			}
		}
		return nil, wrongType("a set", s)
	})
}

// literalsOf returns the elements of a set of literals. An entity stands for the set of itself.
func literalsOf(node ast.IsNode) (literals []types.Value, ok bool) {
	switch n := node.(type) {
	case ast.NodeValue:
		_, ok := n.Value.(types.EntityUID)
		return []types.Value{n.Value}, ok
	case ast.NodeTypeSet:
		for _, e := range n.Elements {
			literal, ok := e.(ast.NodeValue)
			if !ok {
				return nil, false
			}
			literals = append(literals, literal.Value)
		}
		return literals, true
	}
	return nil, false
}

// operation compiles what needs no reading of ours. Cedar computes it, unless it is given a fraction.
func (c *compiler) operation(node ast.IsNode, loose bool) expr {
	operands, rebuild := takeApart(node)
	exprs := make([]expr, len(operands))
	for i, operand := range operands {
		exprs[i] = c.compile(operand, loose)
	}
	return func(at *part) (value, error) {
		values := make([]value, len(exprs))
		for i, e := range exprs {
			var err error
			if values[i], err = e(at); err != nil {
				return nil, err
			}
		}
		if v := numeric(node, values); v != nil {
			return v, nil
		}
		nodes := make([]ast.IsNode, len(values))
		for i, v := range values {
			nodes[i] = ast.NodeValue{Value: toCedar(v)}
		}
		v, err := eval.Eval(rebuild(nodes), eval.Env{Entities: types.EntityMap{}})
		if err != nil {
			return nil, operandError(values)
		}
		return v, nil
	}
}

// operandError replaces Cedar's own, which can quote the input.
func operandError(values []value) error {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = typeName(v)
	}
	return fmt.Errorf("an operator or function cannot take %s, or overflows", cmp.Or(strings.Join(names, " and "), "nothing"))
}

// numeric computes a comparison of any two numbers, and arithmetic on fractions. Otherwise it returns nil.
func numeric(node ast.IsNode, values []value) value {
	if len(values) == 0 {
		return nil
	}
	a, b := values[0], values[len(values)-1]
	order, ok := compareNumbers(a, b)
	if !ok {
		return nil
	}
	name := types.Path("")
	if call, ok := node.(ast.NodeTypeExtensionCall); ok {
		name = call.Name
	}
	x, _ := toFloat(a)
	y, _ := toFloat(b)
	inexact := slices.ContainsFunc(values, func(v value) bool { return !is[types.Long](v) })
	switch {
	case is[ast.NodeTypeLessThan](node) || name == "lessThan":
		return types.Boolean(order < 0)
	case is[ast.NodeTypeLessThanOrEqual](node) || name == "lessThanOrEqual":
		return types.Boolean(order <= 0)
	case is[ast.NodeTypeGreaterThan](node) || name == "greaterThan":
		return types.Boolean(order > 0)
	case is[ast.NodeTypeGreaterThanOrEqual](node) || name == "greaterThanOrEqual":
		return types.Boolean(order >= 0)
	case name == "decimal":
		return a
	case inexact && is[ast.NodeTypeAdd](node):
		return number(x + y)
	case inexact && is[ast.NodeTypeSub](node):
		return number(x - y)
	case inexact && is[ast.NodeTypeMult](node):
		return number(x * y)
	case inexact && is[ast.NodeTypeNegate](node):
		return number(-x)
	}
	return nil
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// takeApart returns a node's operands, and a function that makes the same node from others.
func takeApart(node ast.IsNode) ([]ast.IsNode, func([]ast.IsNode) ast.IsNode) {
	type nodes = []ast.IsNode
	two := func(n ast.BinaryNode, method func(ast.Node, ast.Node) ast.Node) (nodes, func(nodes) ast.IsNode) {
		return nodes{n.Left, n.Right}, func(o nodes) ast.IsNode { return method(ast.NewNode(o[0]), ast.NewNode(o[1])).AsIsNode() }
	}
	one := func(arg ast.IsNode, method func(ast.Node) ast.Node) (nodes, func(nodes) ast.IsNode) {
		return nodes{arg}, func(o nodes) ast.IsNode { return method(ast.NewNode(o[0])).AsIsNode() }
	}
	switch n := node.(type) {
	case ast.NodeTypeLessThan:
		return two(n.BinaryNode, ast.Node.LessThan)
	case ast.NodeTypeLessThanOrEqual:
		return two(n.BinaryNode, ast.Node.LessThanOrEqual)
	case ast.NodeTypeGreaterThan:
		return two(n.BinaryNode, ast.Node.GreaterThan)
	case ast.NodeTypeGreaterThanOrEqual:
		return two(n.BinaryNode, ast.Node.GreaterThanOrEqual)
	case ast.NodeTypeAdd:
		return two(n.BinaryNode, ast.Node.Add)
	case ast.NodeTypeSub:
		return two(n.BinaryNode, ast.Node.Subtract)
	case ast.NodeTypeMult:
		return two(n.BinaryNode, ast.Node.Multiply)
	case ast.NodeTypeContainsAll:
		return two(n.BinaryNode, ast.Node.ContainsAll)
	case ast.NodeTypeContainsAny:
		return two(n.BinaryNode, ast.Node.ContainsAny)
	case ast.NodeTypeHasTag:
		return two(n.BinaryNode, ast.Node.HasTag)
	case ast.NodeTypeGetTag:
		return two(n.BinaryNode, ast.Node.GetTag)
	case ast.NodeTypeIsIn:
		return two(ast.BinaryNode{Left: n.Left, Right: n.Entity}, func(a, b ast.Node) ast.Node { return a.IsIn(n.EntityType, b) })
	case ast.NodeTypeIs:
		return one(n.Left, func(a ast.Node) ast.Node { return a.Is(n.EntityType) })
	case ast.NodeTypeNegate:
		return one(n.Arg, ast.Negate)
	case ast.NodeTypeIsEmpty:
		return one(n.Arg, ast.Node.IsEmpty)
	case ast.NodeTypeSet:
		return n.Elements, func(o nodes) ast.IsNode { return ast.NodeTypeSet{Elements: o} }
	case ast.NodeTypeExtensionCall:
		return n.Args, func(o nodes) ast.IsNode { return ast.NodeTypeExtensionCall{Name: n.Name, Args: o} }
	case ast.NodeTypeRecord:
		var operands nodes
		for _, e := range n.Elements {
			operands = append(operands, e.Value)
		}
		return operands, func(o nodes) ast.IsNode {
			elements := slices.Clone(n.Elements)
			for i := range elements {
				elements[i].Value = o[i]
			}
			return ast.NodeTypeRecord{Elements: elements}
		}
	}
	return nil, func(nodes) ast.IsNode { return node }
}
