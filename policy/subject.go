package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/mcpgate/mcpgate/policy/shell"
)

// A subject is an attribute whose tests are not plain string comparisons.
type subject struct {
	// applies reports whether the part has this kind of thing. If not, plain gives the value.
	// A computed attribute is absent from many calls, and a test of it is then false, not an error.
	applies func(*part) bool
	plain   expr
	// ofInput marks one that cannot be known without the input.
	ofInput bool
	equals  func(literal string, loose bool) func(*part) bool
	// values, where set, stands in for equals: each of several values may fit another literal.
	values func(*part) []string
	same   func(value, literal string) bool
	like   func(g *glob, loose bool) func(*part) bool
}

// A glob is the pattern of a "like".
type glob struct {
	types.Pattern
	// source is its Cedar text, without the quotes.
	source func() string
}

func newGlob(p types.Pattern) *glob {
	return &glob{p, sync.OnceValue(func() string {
		quoted := p.MarshalCedar()
		return string(quoted[1 : len(quoted)-1])
	})}
}

func (g *glob) match(s string) bool { return g.Match(types.String(s)) }

// subjectOf returns the subject that node reads, or nil.
func (c *compiler) subjectOf(node ast.IsNode) *subject {
	name := contextName(node)
	if c.policy.operator[name] != nil && !published(name) {
		return nil
	}
	var s subject
	member := strings.TrimPrefix(name, "input.")
	switch name {
	case "command_pattern":
		s = commandSubject(c.rule, true)
	case "command", "input.command":
		s = commandSubject(c.rule, false)
		s.applies = func(at *part) bool { return at.command != nil && !at.inputIsLiteral }
		c.rule.reads |= readsCommand
	case "program":
		s = programSubject(c.rule)
	case "path_starts_with", "path":
		s = pathSubject(func(at *part) *file { return at.file }, name == "path_starts_with")
	case "file_path", "notebook_path", "input.file_path", "input.notebook_path", "input.path":
		s = pathSubject(func(at *part) *file { return at.fileIn(member) }, false)
	case "target_branch":
		s = listSubject((*part).branches, func(a, b string) bool { return a == b })
	case "url_host":
		s = listSubject((*part).hosts, strings.EqualFold)
	case "method":
		s = listSubject((*part).methods, strings.EqualFold)
	case "access":
		s = listSubject(func(at *part) []string { return nonEmpty(at.access()) }, strings.EqualFold)
	case "mcp_server":
		s = listSubject(func(at *part) []string { return nonEmpty(at.tool.server) }, sameName)
	case "mcp_tool":
		s = listSubject(func(at *part) []string { return nonEmpty(at.tool.bare) }, sameName)
	default:
		return nil
	}
	access := node.(ast.NodeTypeAccess)
	a, computed := attributeOf(name)
	if s.ofInput = !a.ofCall; computed {
		s.plain = c.contextAttribute(name, false)
	} else {
		s.plain = c.access(access, false)
	}
	return &s
}

func nonEmpty(s string) []string {
	if s == "" {
		return nil
	}
	return []string{s}
}

func (s *subject) present() expr {
	return s.test(func(*part) bool { return true }, func(value) (bool, error) { return true, nil })
}

// test applies special where the subject applies, and else plain to its value.
func (s *subject) test(special func(*part) bool, plain func(value) (bool, error)) expr {
	return func(at *part) (value, error) {
		if at.abstract && s.ofInput {
			return nil, errUnknown
		}
		if s.applies(at) {
			return types.Boolean(special(at)), nil
		}
		v, err := s.plain(at)
		if err != nil || v == nil {
			return types.False, err
		}
		b, err := plain(v)
		return types.Boolean(b), err
	}
}

func (s *subject) oneOf(literals []types.Value, loose bool) expr {
	texts := make([]string, 0, len(literals))
	tests := make([]func(*part) bool, 0, len(literals))
	for _, literal := range literals {
		if text, ok := literal.(types.String); ok && s.values != nil {
			texts = append(texts, string(text))
		} else if ok {
			tests = append(tests, s.equals(string(text), loose))
		}
	}
	return s.test(func(at *part) bool {
		if s.values != nil {
			return holds(s.values(at), loose, func(v string) bool {
				return slices.ContainsFunc(texts, func(text string) bool { return s.same(v, text) })
			})
		}
		return slices.ContainsFunc(tests, func(test func(*part) bool) bool { return test(at) })
	}, func(v value) (bool, error) {
		return slices.ContainsFunc(literals, func(l types.Value) bool { return equal(v, l) }), nil
	})
}

// oneOf compiles a test of node against literals, or returns nil if node is nothing special.
func (c *compiler) oneOf(node ast.IsNode, literals []types.Value, loose bool) expr {
	if isVariable(node, "action") || isVariable(node, "resource") {
		return toolTest(isVariable(node, "action"), literals, loose)
	}
	if s := c.subjectOf(node); s != nil {
		return s.oneOf(literals, loose)
	}
	return nil
}

// oneOfComputed tests a subject against a value or set that is no literal, such as the operator's list.
func (s *subject) oneOfComputed(other expr, loose, isSet bool) expr {
	return func(at *part) (value, error) {
		v, err := other(at)
		if err != nil {
			return nil, err
		}
		if !isSet {
			return s.oneOf([]types.Value{toCedar(v)}, loose)(at)
		}
		set, ok := v.(types.Set)
		if !ok {
			return nil, wrongType("a set", v)
		}
		return s.oneOf(set.Slice(), loose)(at)
	}
}

func (c *compiler) like(n ast.NodeTypeLike, loose bool) expr {
	plain := func(v value) (bool, error) {
		text, ok := v.(types.String)
		if !ok {
			return false, wrongType("a string", v)
		}
		return n.Value.Match(text), nil
	}
	if s := c.subjectOf(n.Arg); s != nil {
		return s.test(s.like(newGlob(n.Value), loose), plain)
	}
	return binary(c.compile(n.Arg, loose), constant(nil), func(v, _ value) (value, error) {
		b, err := plain(v)
		return types.Boolean(b), err
	})
}

// listSubject is one with several values, such as the hosts in one curl command.
func listSubject(values func(*part) []string, same func(a, b string) bool) subject {
	return subject{
		applies: func(at *part) bool { return len(values(at)) > 0 },
		values:  values,
		same:    same,
		like: func(g *glob, loose bool) func(*part) bool {
			return func(at *part) bool { return holds(values(at), loose, g.match) }
		},
	}
}

// holds reports whether any of the values matches, if loose, or else all. An unknown one may be anything.
func holds(values []string, loose bool, match func(string) bool) bool {
	for _, v := range values {
		if v == shell.Unknown || match(v) == loose {
			return loose
		}
	}
	return !loose
}

const operators = "|;&<>`$\n"

// onCommand wraps a test of a command. Text that does not parse gets no permit that depends on it.
func onCommand(r *rule, loose bool, test func(*part, *shell.Command) bool) func(*part) bool {
	return func(at *part) bool {
		if at.command.Opaque && (!loose || !r.forbid) {
			return loose
		}
		matched := test(at, at.command)
		at.hit = at.hit || matched && loose
		return matched
	}
}

// commandSubject is the text of a command. With prefix, equality means that it begins with those words.
func commandSubject(r *rule, prefix bool) subject {
	return subject{
		applies: func(at *part) bool { return at.command != nil },
		equals: func(literal string, loose bool) func(*part) bool {
			var once sync.Once
			var pattern shell.Pattern
			return onCommand(r, loose, func(at *part, c *shell.Command) bool {
				if at.line == literal && strings.ContainsAny(literal, operators) || c.Text == literal {
					return true
				}
				if !prefix {
					return loose && c.Plain == literal
				}
				if len(c.Words) == 0 {
					return loose && strings.ContainsAny(literal, operators) && strings.HasPrefix(c.Text, literal)
				}
				if !shell.MayName(literal, c) {
					return false
				}
				once.Do(func() { pattern = shell.NewPattern(literal, false) })
				return pattern.Begins(c) || loose && pattern.Resembles(c)
			})
		},
		like: func(g *glob, loose bool) func(*part) bool {
			words := sync.OnceValue(func() shell.Pattern { return leadingWords(g.source()) })
			return onCommand(r, loose, func(at *part, c *shell.Command) bool {
				switch {
				case !loose:
					return g.match(c.Text) && !climbs(g, c)
				case g.match(c.Text) || g.match(c.Plain):
					return true
				case !r.forbid && strings.ContainsAny(g.source(), operators):
					return at.lineMatches(g) // permit … unless { command like "*|*" }
				}
				return words().Resembles(c)
			})
		},
	}
}

// climbs reports whether a pattern such as "ls*" fits only because the program is "ls/../other".
func climbs(g *glob, c *shell.Command) bool {
	return len(c.Words) > 0 && strings.Contains(c.Words[0].Text, "/../") && strings.Trim(g.source(), "*") != "" && !strings.Contains(g.source(), "..")
}

// leadingWords reads "rm -rf*" or "*git push *" as words, so that their other spellings match too.
func leadingWords(source string) shell.Pattern {
	text, open := strings.CutSuffix(strings.TrimPrefix(source, "*"), "*")
	if !open || strings.ContainsAny(text, operators+`*\`) || !strings.Contains(strings.TrimSpace(text), " ") {
		return shell.Pattern{}
	}
	last := text[strings.LastIndexByte(text, ' ')+1:]
	return shell.NewPattern(text, last != "" && last[0] != '-')
}

func programSubject(r *rule) subject {
	build := func(match func(string) bool, loose bool) func(*part) bool {
		return onCommand(r, loose, func(_ *part, c *shell.Command) bool {
			return len(c.Words) > 0 && (match(c.Words[0].Text) || match(c.Program) && (loose || shell.NewPattern(c.Program, false).Begins(c)))
		})
	}
	return subject{
		applies: func(at *part) bool { return at.command != nil },
		equals: func(literal string, loose bool) func(*part) bool {
			return build(func(program string) bool { return program == literal }, loose)
		},
		like: func(g *glob, loose bool) func(*part) bool { return build(g.match, loose) },
	}
}

// pathSubject is a file. With prefix, equality means that it is that file or lies under that folder.
func pathSubject(get func(*part) *file, prefix bool) subject {
	return subject{
		applies: func(at *part) bool { return get(at) != nil },
		equals: func(literal string, loose bool) func(*part) bool {
			if prefix {
				return func(at *part) bool { return get(at).under(literal, loose) }
			}
			return func(at *part) bool { return get(at).is(literal, loose) }
		},
		like: func(g *glob, loose bool) func(*part) bool {
			return func(at *part) bool { return get(at).like(g, loose) }
		},
	}
}
