package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"

	"github.com/mcpgate/mcpgate/policy"
)

func compilePolicy(b *testing.B, data []byte) *policy.Policy {
	b.Helper()
	p, err := policy.Compile(policy.Sources{Path: "protect.cedar", Files: []policy.Source{{Name: "protect.cedar", Data: data}}}, nil)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

func parseCedar(b *testing.B, data []byte) *cedar.PolicySet {
	b.Helper()
	set, err := cedar.NewPolicySetFromBytes("", data)
	if err != nil {
		b.Fatal(err)
	}
	return set
}

// BenchmarkPolicy sets loading and deciding beside cedar-go's parser and authoriser alone, on the same rules.
func BenchmarkPolicy(b *testing.B) {
	starter, err := policy.Template("starter")
	if err != nil {
		b.Fatal(err)
	}
	var many strings.Builder
	many.WriteString("permit (principal, action, resource);\n")
	for i := range 250 {
		fmt.Fprintf(&many, "forbid (principal, action == Action::\"Bash\", resource) when { context.command_pattern == \"tool%d run\" };\n", i)
		fmt.Fprintf(&many, "forbid (principal, action, resource == Tool::\"tool%d\") when { context has input.n && context.input.n > 1 };\n", i)
	}
	root := b.TempDir()
	for _, rules := range []struct {
		name string
		data []byte
	}{{"starter", starter}, {"500-rules", []byte(many.String())}} {
		b.Run(rules.name+"/load", func(b *testing.B) {
			compare(b, func() { parseCedar(b, rules.data) }, func() { compilePolicy(b, rules.data) })
		})
		p, set := compilePolicy(b, rules.data), parseCedar(b, rules.data)
		b.Run(rules.name+"/lint", func(b *testing.B) {
			compare(b, func() { parseCedar(b, rules.data) }, func() { p.Lint() })
		})
		for _, call := range []policy.Call{
			{Tool: "mcp__notes__echo", Input: []byte(`{"text":"hello"}`)},
			{Tool: "Write", Input: policy.InputOf("Write", "src/main.go")},
			{Tool: "Bash", Input: policy.InputOf("Bash", "cd web && npm test 2>&1 | tee test.log")},
		} {
			call.Root = root
			request := cedar.Request{Action: cedar.NewEntityUID("Action", cedar.String(call.Tool))}
			b.Run(rules.name+"/"+call.Tool, func(b *testing.B) {
				compare(b, func() { cedar.Authorize(set, nil, request) }, func() {
					if d := p.Decide(call); d.Effect != policy.Allow {
						b.Fatal(d.Reason)
					}
				})
			})
		}
	}
}
