// Package policy decides whether an agent's tool call may run, by rules written in Cedar.
//
// cedar-go parses the rules. They are not handed to its authoriser as they stand, because published
// policies mean more than Cedar reads in them: "git" in a test of command_pattern means every
// command that begins with that word. So a call is split into parts (each command of a shell line,
// each file), and each test of a command, path, host or branch is read by where it stands:
//
//   - one whose truth would let the call run is strict: it must hold of the real thing;
//   - one whose truth would stop the call is loose: it holds if any spelling fits.
//
// Every part needs a permit, and none may be forbidden. A forbid that fails to evaluate denies.
// docs/policy.md lists the attributes.
package policy

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Policy is a compiled set of rules. It is safe for concurrent use.
type Policy struct {
	sources Sources
	digest  string
	rules   []*rule
	// context holds the attributes that the manifest or a flag sets, and operator the same as values.
	context  map[string]lock.Attribute
	operator map[string]value
	// reads is the union of the rules' own.
	reads attributeSet
}

// A Rule names one permit or forbid.
type Rule struct {
	// ID is the rule's @id or, without one, "policy0" and so on, as Cedar counts.
	ID   string `json:"id"`
	File string `json:"file"`
	Line int    `json:"line"`
	// Reason is its @reason, if it has one.
	Reason string `json:"reason,omitzero"`
}

// String gives "id (file:line)".
func (r Rule) String() string { return fmt.Sprintf("%s (%s:%d)", r.ID, r.File, r.Line) }

type rule struct {
	Rule
	forbid, ask bool
	reads       attributeSet
	scope, body expr
	tree        *ast.Policy
	source      Source
}

// Load reads and compiles a project's policy. Pass the zero settings for a project with no manifest.
// The caller must turn an error into a denial.
func Load(files lock.Files, settings lock.Policy) (*Policy, error) {
	sources, err := Read(files, settings.Cedar)
	if err != nil {
		return nil, err
	}
	return Compile(sources, settings.Context)
}

// Compile parses the sources. With no file in them, the policy permits everything.
// context holds the operator's attributes.
func Compile(sources Sources, context map[string]lock.Attribute) (*Policy, error) {
	p := &Policy{sources: sources, digest: sources.Digest(), context: context, operator: map[string]value{}}
	for name, raw := range context {
		v, err := decodeValue([]byte(raw))
		if err != nil {
			return nil, fmt.Errorf("context attribute %q: %w", name, err)
		}
		if v != nil {
			p.operator[name] = v
		}
	}
	for _, file := range sources.Files {
		list, err := parse(file)
		if err != nil {
			return nil, err
		}
		for _, parsed := range list {
			r := p.compile((*ast.Policy)(parsed.AST()))
			r.File, r.source = portable(file.Name), file
			p.rules, p.reads = append(p.rules, r), p.reads|r.reads
		}
	}
	return p, nil
}

// Replace compiles other rules as protect.cedar, with p's context.
func (p *Policy) Replace(cedar []byte) (*Policy, error) {
	return Compile(Sources{Path: lock.PolicyName, Files: []Source{{lock.PolicyName, cedar}}}, p.context)
}

// Digest is that of the policy's sources.
func (p *Policy) Digest() string { return p.digest }

// Sources returns the text that the policy was compiled from.
func (p *Policy) Sources() Sources { return p.sources }

// Len counts the rules.
func (p *Policy) Len() int { return len(p.rules) }

// portable shortens a name outside the project, since decisions are recorded and a home path must not be.
func portable(name string) string {
	if filepath.IsLocal(name) {
		return name
	}
	return path.Base(name)
}

func parse(file Source) (cedar.PolicyList, error) {
	if at := tooDeep(file.Data); at >= 0 {
		return nil, finding.BadInput(finding.NewSource(file.Name, file.Data).Span(at, at+1),
			fmt.Sprintf("nested more than %d deep", maxNesting), "split the rule")
	}
	if at := tooLong(file.Data); at >= 0 {
		return nil, finding.BadInput(finding.NewSource(file.Name, file.Data).Span(at, at+1),
			fmt.Sprintf("the rule has more than the limit of %d operators", maxOperators), "split the rule, or test against a set: [a, b].contains(x)")
	}
	list, err := cedar.NewPolicyListFromBytes(file.Name, file.Data)
	if err == nil {
		return list, nil
	}
	// cedar-go gives the position only as text.
	span, cause := finding.Span{File: file.Name, Line: 1}, strings.TrimPrefix(err.Error(), "parser error: ")
	if _, place, ok := strings.Cut(cause, "<input>:"); ok {
		line, rest, _ := strings.Cut(place, ":")
		span.Line, _ = strconv.Atoi(line)
		cause = strings.TrimLeft(rest, "0123456789: ")
	}
	if _, tokens, ok := strings.Cut(cause, "exact got "); ok {
		got, want, _ := strings.Cut(tokens, " want ")
		if cause = fmt.Sprintf("expected %q before %q", want, got); got == "" {
			span.Line, cause = bytes.Count(bytes.TrimSpace(file.Data), []byte("\n"))+1, fmt.Sprintf("expected %q at the end", want)
		}
	}
	hint := "look just before this place; a rule is permit or forbid (principal, action, resource) when { … };"
	switch line := finding.NewSource(file.Name, file.Data).Line(span.Line); {
	case strings.HasPrefix(line, "<<<<<<<"):
		cause, hint = "the file holds a merge conflict", "resolve it"
	case strings.Contains(line, "starts with") || strings.Contains(line, "startsWith"):
		hint = `Cedar has no "starts with": write like "prefix*"`
	case strings.ContainsAny(line, "“”‘’"):
		hint = `replace the curly quotes with "`
	case strings.ContainsRune(line, '\u00a0'):
		hint = "replace the no-break spaces with plain ones"
	case strings.HasPrefix(strings.TrimSpace(line), "#"):
		hint = "a comment begins with //"
	}
	return nil, finding.BadInput(span, "broken Cedar: "+text.Clip(cause, 200), hint)
}

const maxNesting, maxOperators = 200, 10_000

// tooLong returns the offset at which a rule has too many operators, or -1. Each one in a chain is a
// level of recursion, as a bracket is.
func tooLong(data []byte) int {
	operators, previous := 0, byte(0)
	for i := range code(data) {
		switch c := data[i]; {
		case c == ';':
			operators = 0
		case strings.IndexByte("+-*!.[", c) >= 0, c == previous && (c == '&' || c == '|'), previous == 'i' && c == 'f':
			if operators++; operators > maxOperators {
				return i
			}
		}
		previous = data[i]
	}
	return -1
}

// tooDeep returns the offset at which brackets nest too deeply for a recursive parser, or -1.
func tooDeep(data []byte) int {
	depth := 0
	for i := range code(data) {
		switch data[i] {
		case '(', '[', '{':
			if depth++; depth > maxNesting {
				return i
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return -1
}

// code yields the offsets of Cedar text that are in neither a string nor a comment.
func code(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(data); i++ {
			switch {
			case data[i] == '"':
				for i++; i < len(data) && data[i] != '"' && data[i] != '\n'; i++ {
					if data[i] == '\\' {
						i++
					}
				}
			case data[i] == '/' && i+1 < len(data) && data[i+1] == '/':
				for i < len(data) && data[i] != '\n' {
					i++
				}
			case !yield(i):
				return
			}
		}
	}
}
