package policy

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// Invalid turns the error of [Load], [Read] or [Compile] into a finding, if it is the policy's own fault.
func Invalid(err error) (finding.Finding, bool) {
	input, ok := errors.AsType[*finding.InputError](err)
	if !ok {
		return finding.Finding{}, false
	}
	return finding.PolicyInvalid.At(input.Span, "%s", input.Cause).Fixf("%s", input.Hint), true
}

// Lint finds the rules that can never match, that would fail to evaluate, or that permit everything by accident.
func (p *Policy) Lint() []finding.Finding {
	l := &linter{policy: p, sample: p.samplePart(), sources: map[string]*finding.Source{}}
	rules := make([]*linted, len(p.rules))
	seen := map[string]*rule{}
	for i, r := range p.rules {
		rules[i] = l.newLinted(i)
		rules[i].check()
		if first := seen[r.ID]; first != nil {
			rules[i].report(finding.PolicyRepeatedID, finding.Warning, strconv.Quote(r.ID), "", "the id is also that of "+first.String())
		}
		seen[r.ID] = r
	}
	l.compare(rules)
	finding.Sort(l.findings)
	return slices.Compact(l.findings)
}

type linter struct {
	policy *Policy
	// sample is a part that has every computed attribute, each of its right type.
	sample   *part
	sources  map[string]*finding.Source
	findings []finding.Finding
}

// A linted is one rule, with the tools that it is tried on.
type linted struct {
	*linter
	*rule
	// text is its source, which begins at offset in its file.
	text      []byte
	offset    int
	condition ast.IsNode
	// Of the tools that it is tried on, it may match a call of tools, and matches every call of covered.
	tried, tools, covered []tool
	faults                int
}

func (l *linter) newLinted(index int) *linted {
	r := &linted{linter: l, rule: l.policy.rules[index]}
	data := r.source.Data
	if l.sources[r.File] == nil {
		l.sources[r.File] = finding.NewSource(r.source.Name, data)
	}
	if next := l.policy.rules[index+1:]; len(next) > 0 && next[0].File == r.File {
		data = data[:next[0].tree.Position.Offset]
	}
	r.offset = r.tree.Position.Offset
	r.text = data[r.offset:]
	whole := ast.True()
	for _, test := range slices.Concat(scopeTests(r.tree), conditions(r.tree)) {
		whole = whole.And(ast.NewNode(test))
	}
	r.condition = whole.AsIsNode()
	r.tried = r.candidates()
	for _, t := range r.tried {
		switch r.truth(r.condition, t, false) {
		case yes:
			r.tools, r.covered = append(r.tools, t), append(r.covered, t)
		case maybe:
			r.tools = append(r.tools, t)
		}
	}
	return r
}

// report places a finding on the first occurrence of needle in the rule, or else on its first line.
func (r *linted) report(kind *finding.Rule, level finding.Level, needle, fix, message string) {
	start := bytes.Index(r.text, []byte(needle))
	if needle == "" || start < 0 {
		line, _, _ := bytes.Cut(r.text, []byte("\n"))
		start, needle = 0, string(line)
	}
	start += r.offset
	f := kind.At(r.sources[r.File].Span(start, start+len(needle)), "%s: %s", r.ID, message).About("", r.ID)
	if f.Level = level; fix != "" {
		f.Fix = fix
	}
	r.findings, r.faults = append(r.findings, f), r.faults+1
}

func (r *linted) inspect(visit func(ast.IsNode)) {
	ast.Inspect(ast.NewNode(r.condition), func(n ast.IsNode) bool {
		visit(n)
		return true
	})
}

// entities returns those that the rule names.
func (r *linted) entities() (entities []types.EntityUID) {
	r.inspect(func(n ast.IsNode) {
		if literal, ok := n.(ast.NodeValue); ok {
			if e, ok := literal.Value.(types.EntityUID); ok {
				entities = append(entities, e)
			}
		}
	})
	return entities
}

// otherTool stands for every MCP tool that a rule does not name.
func otherTool() tool { return tool{"mcp__\x00__\x00", "\x00", "\x00"} }

func (r *linted) candidates() []tool {
	tools := []tool{otherTool()}
	for _, name := range builtins() {
		tools = append(tools, tool{name: name})
	}
	for _, e := range r.entities() {
		if t := toolOf(&Call{Tool: string(e.ID)}); e.ID != anyTool && e.Type != "Agent" && !slices.Contains(tools, t) {
			tools = append(tools, t)
		}
	}
	return tools
}

func (r *linted) check() {
	r.checkEntities()
	r.checkAttributes()
	r.checkTypes(r.condition)
	if len(r.tools) == 0 && r.faults == 0 {
		r.report(finding.PolicyNeverMatches, finding.Error, "", "check that its tests can all hold at once, and that its tools have what they test",
			"no call can match this rule")
	}
	if r.forbid || r.ask || len(r.tree.Conditions) == 0 || !slices.Contains(r.tools, tool{name: "Bash"}) {
		return
	}
	for _, t := range r.tried {
		inScope, _ := test(r.scope, r.partOf(t))
		if inScope && r.truth(r.condition, t, true) != yes {
			return
		}
	}
	r.report(finding.PolicyPermitsAll, finding.Error, "when", "", "the condition is always true, so the rule permits every call in its scope")
}

func (r *linted) checkEntities() {
	entities := r.entities()
	for _, e := range entities {
		name := string(e.ID)
		never := func(fix, message string) {
			r.report(finding.PolicyNeverMatches, finding.Error, strconv.Quote(name), fix, message)
		}
		switch meant := misspeltBuiltin(name); {
		case e.Type == "Agent" || name == anyTool && e.Type == "Action" || e.Type == "MCP::Tool" && name == "call":
		case e.Type != "Action" && e.Type != "Tool":
			never("use Agent, Action or Tool", "no call has an entity of type "+string(e.Type))
		case strings.Contains(name, "::"):
			never(`write Action::"`+anyTool+`", or the name of a tool`, "no call has "+e.String())
		case strings.Contains(name, "*"):
			never("write context.tool like "+strconv.Quote(name), "a * in the name of an entity is no wildcard")
		case slices.Contains([]string{"run_shell_command", "run_in_terminal", "Shell"}, name) && !slices.Contains(entities, types.NewEntityUID(e.Type, "Bash")):
			r.report(finding.PolicyNeverMatches, finding.Warning, strconv.Quote(name), `write "Bash"`, "every client's shell tool goes by one name")
		case meant != "" && !slices.Contains(entities, types.NewEntityUID(e.Type, types.String(meant))):
			never("write "+strconv.Quote(meant)+", or for an MCP tool its full name, mcp__server__"+name, "no built-in tool is called "+strconv.Quote(name))
		}
	}
}

func misspeltBuiltin(name string) string {
	if isBuiltin(name) || name == "" {
		return ""
	}
	for _, known := range builtins() {
		capital := name[0] == known[0] && len(known) > 3
		swapped := slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(known))))
		if strings.EqualFold(name, known) || capital && (swapped || levenshtein.ComputeDistance(text.Clip(name, 32), known) == 1) {
			return known
		}
	}
	return ""
}

// checkAttributes finds the reads of what may be absent.
func (r *linted) checkAttributes() {
	var guarded []string
	r.inspect(func(n ast.IsNode) {
		if has, ok := n.(ast.NodeTypeHas); ok {
			guarded = append(guarded, string(has.Value))
		}
	})
	r.inspect(func(n ast.IsNode) {
		if has, ok := n.(ast.NodeTypeHas); ok {
			n = ast.NodeTypeAccess(has)
		}
		access, ok := n.(ast.NodeTypeAccess)
		if !ok {
			return
		}
		name, owner := string(access.Value), contextName(access.Arg)
		ofContext := isVariable(access.Arg, "context")
		_, computed := attributeOf(name)
		known := computed || name == "tier" || r.policy.operator[name] != nil || name == "trust_tier" && r.policy.tier(name) != nil
		nearest := text.Nearest(name, attributeNames())
		typo := ofContext && name != nearest && len(name) > 5 && levenshtein.ComputeDistance(text.Clip(name, 32), nearest) <= 2
		switch {
		case ofContext && known:
		case typo && slices.Contains(guarded, name):
			r.report(finding.PolicyNeverMatches, finding.Warning, name, "write "+nearest+" if you meant that", "nothing sets context."+name)
		case slices.Contains(guarded, name):
		case owner == "input" || ofContext && flattened(name):
			r.checkMember(name)
		case owner == "annotations" && r.forbid:
			r.report(finding.PolicyWouldError, finding.Error, name, "begin with: context.annotations has "+name+" &&",
				"a tool that does not state "+name+" would be denied")
		case ofContext:
			level, fix := finding.Error, "set it under policy.context in the manifest or, if it is the tool's, write context.input."+name
			if typo {
				fix = "write context." + nearest + " if you meant that"
			} else if name == "trust_tier" {
				level, fix = finding.Warning, "set it under policy.context in the manifest" // a flag may do so
			}
			r.report(finding.PolicyWouldError, level, "context."+name, fix, "nothing sets context."+name)
		case isVariable(access.Arg, "resource") || isVariable(access.Arg, "action") ||
			isVariable(access.Arg, "principal") && name != "tier" && name != "agent_id":
			r.report(finding.PolicyWouldError, finding.Error, "."+name, "use the attributes of the context", "the entity has no attribute "+name)
		}
	})
}

func (r *linted) checkMember(name string) {
	lacking := slices.DeleteFunc(slices.Clone(r.tools), func(t tool) bool { return slices.Contains(requiredMembers(t), name) })
	builtin := slices.IndexFunc(lacking, func(t tool) bool { return requiredMembers(t) != nil })
	fix := "begin with: context has input && context.input has " + name + " &&"
	switch {
	case r.forbid && builtin >= 0:
		r.report(finding.PolicyWouldError, finding.Error, "."+name, fix, "a "+lacking[builtin].name+" call with no "+name+" in its input would be denied")
	case r.forbid && len(lacking) > 0:
		r.report(finding.PolicyWouldError, finding.Warning, "."+name, fix, "a call with no "+name+" in its input would be denied")
	case builtin >= 0 && len(lacking) == len(r.tools) && !slices.Contains(r.tools, otherTool()) && name != "path":
		r.report(finding.PolicyWouldError, finding.Warning, "."+name, "check the name", "the input of "+lacking[builtin].name+" need not have "+name)
	}
}

// checkTypes evaluates each test by itself on the sample, where only a wrong type makes it fail.
func (r *linted) checkTypes(node ast.IsNode) {
	if terms := termsOf(node); terms != nil {
		for _, term := range terms {
			r.checkTypes(term)
		}
		return
	}
	needle := ""
	ast.Inspect(ast.NewNode(node), func(n ast.IsNode) bool {
		if name := contextName(n); needle == "" && name != "" {
			needle = "context." + name
		}
		return true
	})
	_, err := test(r.expr(node), r.sample)
	operands, _ := takeApart(node)
	if isOrdering(node) && slices.ContainsFunc(operands, func(n ast.IsNode) bool {
		literal, ok := n.(ast.NodeValue)
		return ok && is[types.String](literal.Value)
	}) {
		err = wrongType("a number", types.String(""))
	}
	if _, absent := errors.AsType[absentError](err); err != nil && !absent {
		r.report(finding.PolicyWouldError, finding.Error, needle, "use values of the types that 'mcpgate policy schema' gives", err.Error())
	}
	subject, literals := comparison(node)
	sample, err := r.expr(subject)(r.sample)
	for _, literal := range literals {
		word, _ := literal.(types.String)
		switch {
		case err != nil || sample == nil:
		case typeName(sample) != typeName(literal):
			r.report(finding.PolicyNeverMatches, finding.Error, needle, "compare it with "+typeName(sample),
				typeName(sample)+" is never equal to "+typeName(literal))
		case contextName(subject) == "access" && !slices.Contains([]string{"read", "list", "write", "delete"}, strings.ToLower(string(word))):
			r.report(finding.PolicyNeverMatches, finding.Error, strconv.Quote(string(word)), "write read, list, write or delete", "there is no such access")
		case strings.Contains(string(word), "*") && slices.Contains([]string{"command_pattern", "path_starts_with", "path", "url_host", "target_branch"}, contextName(subject)):
			r.report(finding.PolicyNeverMatches, finding.Warning, strconv.Quote(string(word)), "use like, or leave the * out", "a * is a wildcard only after like")
		case contextName(subject) == "url_host" && strings.Contains(string(word), "/"):
			r.report(finding.PolicyNeverMatches, finding.Error, strconv.Quote(string(word)), "write the host's name alone", "a host has no scheme or path")
		case contextName(subject) == "program" && strings.Contains(string(word), " "):
			r.report(finding.PolicyNeverMatches, finding.Warning, strconv.Quote(string(word)), "test context.command_pattern", "a program is one word")
		}
	}
	r.checkFlags(node)
}

// checkFlags finds "-rf" sought among the flags. Longer words, such as find's "-delete", are single options.
func (r *linted) checkFlags(node ast.IsNode) {
	var sought []types.Value
	switch n := node.(type) {
	case ast.NodeTypeContains:
		if literal, ok := n.Right.(ast.NodeValue); ok && contextName(n.Left) == "flags" {
			sought = []types.Value{literal.Value}
		}
	case ast.NodeTypeContainsAny:
		if contextName(n.Left) == "flags" {
			sought, _ = literalsOf(n.Right)
		}
	}
	for _, literal := range sought {
		if flag, _ := literal.(types.String); len(flag) == 3 && flag[0] == '-' && flag[1] != '-' && flag != "-in" && flag != "-ok" {
			r.report(finding.PolicyNeverMatches, finding.Warning, strconv.Quote(string(flag)),
				"write containsAll([\"-"+string(flag[1:2])+"\", \"-"+string(flag[2:])+"\"])", "the flags hold short options one by one")
		}
	}
}

func isOrdering(n ast.IsNode) bool {
	return is[ast.NodeTypeLessThan](n) || is[ast.NodeTypeLessThanOrEqual](n) || is[ast.NodeTypeGreaterThan](n) || is[ast.NodeTypeGreaterThanOrEqual](n)
}

// compare finds the rules that others make idle.
func (l *linter) compare(rules []*linted) {
	var blankets []*linted
	permits, restricts := false, false
	for _, r := range rules {
		if !r.ask && len(r.covered) > 0 {
			blankets = append(blankets, r)
		}
		permits, restricts = permits || !r.forbid, restricts || r.forbid || r.ask
	}
	if !permits && len(l.policy.sources.Files) > 0 {
		l.findings = append(l.findings, finding.PolicyPermitsNothing.At(finding.Span{File: l.policy.sources.Files[0].Name, Line: 1},
			"no rule permits anything, so every call is denied"))
	}
	for _, b := range blankets {
		covered := func(r *linted) bool {
			return r != b && !r.forbid && len(r.tools) > 0 && !slices.ContainsFunc(r.tools, func(t tool) bool { return !b.covers(t) })
		}
		if b.forbid {
			for _, r := range rules {
				if covered(r) && r.faults == 0 {
					r.report(finding.PolicyNeverMatches, finding.Warning, "", "", "all that it permits is forbidden by "+b.String())
				}
			}
			continue
		}
		narrower := slices.IndexFunc(rules, func(r *linted) bool {
			return covered(r) && !r.ask && slices.ContainsFunc(b.tools, func(t tool) bool { return !r.covers(t) })
		})
		switch {
		case b.faults > 0:
		case narrower >= 0:
			b.report(finding.PolicyPermitsAll, finding.Warning, "", "", "it has no limits, which makes idle those of "+rules[narrower].String())
		case !restricts && b.covers(otherTool()) && b.covers(tool{name: "Bash"}):
			b.report(finding.PolicyPermitsAll, finding.Warning, "", "add a forbid, or start again from 'mcpgate policy init --force'",
				"it permits everything, and no rule forbids anything")
		}
	}
}

// covers reports whether the rule matches every call of the tool.
func (r *linted) covers(t tool) bool {
	return slices.Contains(r.covered, t) || slices.Contains(r.covered, otherTool()) && !slices.Contains(r.tried, t)
}
