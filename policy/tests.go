package policy

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// testRoot is where tests take the project to be, so that they give the same result on every machine.
const testRoot = "/repo"

type testFile struct {
	Version string     `yaml:"version"`
	Tests   []testCase `yaml:"tests"`
}

type testCase struct {
	Name string `yaml:"name"`
	Tool string `yaml:"tool"`
	// Command, Path and URL are short for an input with that one member.
	Command     string                    `yaml:"command"`
	Path        string                    `yaml:"path"`
	URL         string                    `yaml:"url"`
	Input       lock.Attribute            `yaml:"input"`
	Annotations lock.Attribute            `yaml:"annotations"`
	Context     map[string]lock.Attribute `yaml:"context"`
	Dir         string                    `yaml:"dir"`
	Agent       string                    `yaml:"agent"`
	Expect      Effect                    `yaml:"expect"`
	// Rule, if set, must be among the deciding rules.
	Rule string `yaml:"rule"`
}

// InputOf returns the input of a call of tool that has only its main member: the command, URL or path.
func InputOf(tool, value string) jsontext.Value {
	member := mainMember(toolOf(&Call{Tool: tool}))
	input, _ := jsontext.AppendQuote([]byte(`{"`+member+`":`), value) // mends what is not UTF-8
	return append(input, '}')
}

// Test decides the calls in a file of tests, without touching the disk. It returns how many there
// are, and a finding for each that fails.
func (p *Policy) Test(file string, data []byte) (count int, failures []finding.Finding, err error) {
	tests, doc, err := readTests(file, data)
	if err != nil {
		return 0, nil, err
	}
	for i, c := range tests {
		d, err := c.decide(p)
		if err != nil {
			return 0, nil, err
		}
		index, call := strconv.Itoa(i), c.call()
		name := text.Clip(cmp.Or(c.Name, c.Command, call.Tool+" "+cmp.Or(c.Path, c.URL, string(c.Input))), 120)
		switch {
		case d.Effect != c.Expect:
			failures = append(failures, finding.PolicyTestFailed.At(doc.Value("tests", index, "expect"),
				"%s: expected %s, got %s: %s", name, c.Expect, d.Effect, d.Reason).About("", name))
		case c.Rule != "" && !slices.ContainsFunc(d.Rules, func(r Rule) bool { return r.ID == c.Rule }):
			failures = append(failures, finding.PolicyTestFailed.At(doc.Value("tests", index, "rule"),
				"%s: expected %s to decide, but: %s", name, c.Rule, d.Reason).About("", name))
		}
	}
	return len(tests), failures, nil
}

func readTests(file string, data []byte) ([]testCase, *lock.Doc, error) {
	var tests testFile
	doc, err := lock.DecodeYAML(file, data, &tests)
	switch {
	case err != nil:
		return nil, nil, err
	case tests.Version != "1":
		return nil, nil, finding.BadInput(doc.Value("version"), "the version is missing or unknown", `begin the file with version: "1"`)
	case len(tests.Tests) == 0:
		return nil, nil, finding.BadInput(doc.Key("tests"), "the file has no tests", "add one under tests, such as {command: git status, expect: allow}")
	}
	for i, c := range tests.Tests {
		if cause, hint := c.fault(); cause != "" {
			return nil, nil, finding.BadInput(doc.Key("tests", strconv.Itoa(i)), cause, hint)
		}
	}
	return tests.Tests, doc, nil
}

// decide judges the test's call, with its attributes added to the policy's.
func (c testCase) decide(p *Policy) (Decision, error) {
	if len(c.Context) > 0 {
		context := maps.Collect(maps.All(p.context))
		maps.Copy(context, c.Context)
		var err error
		if p, err = Compile(p.sources, context); err != nil {
			return Decision{}, err
		}
	}
	return p.Decide(c.call()), nil
}

func (c testCase) fault() (cause, hint string) {
	given := slices.DeleteFunc([]string{c.Command, c.Path, c.URL, string(c.Input)}, func(s string) bool { return s == "" })
	switch {
	case c.Expect == "":
		return "the test expects nothing", "add expect: allow, ask or deny"
	case len(given) > 1:
		return "the test has more than one of command, path, url and input", "put all the members under input"
	case c.Tool == "" && c.Command == "" && c.URL == "":
		return "the test names no tool", "add tool: Write, or whichever it is"
	case c.Command != "" && c.Tool != "" && c.Tool != "Bash", c.URL != "" && c.Tool != "" && c.Tool != "WebFetch":
		return "command is for Bash, and url for WebFetch", "put the member under input"
	}
	return "", ""
}

func (c testCase) call() Call {
	call := Call{Tool: c.Tool, Input: jsontext.Value(c.Input), Annotations: jsontext.Value(c.Annotations),
		Root: testRoot, Dir: path.Join(testRoot, c.Dir), Agent: c.Agent, Disk: NoDisk{}}
	if c.URL != "" {
		call.Tool = "WebFetch"
	}
	call.Tool = cmp.Or(call.Tool, "Bash")
	if short := cmp.Or(c.Command, c.Path, c.URL); short != "" {
		call.Input = InputOf(call.Tool, short)
	}
	return call
}
