package gate

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

func TestCedarIsCompiledLintedAndTested(t *testing.T) {
	const (
		denyList = "permit (principal, action, resource);\nforbid (principal, action == Action::%q, resource);\n"
		tests    = "version: \"1\"\ntests:\n  - {command: ls, expect: deny}\n"
	)
	type files = map[string]string
	for want, project := range map[string]files{
		"":                                       {"protect.cedar": fmt.Sprintf(denyList, "Bash"), "protect.test.yaml": tests},
		"policy-invalid protect.cedar:1":         {"protect.cedar": "permit (principal, action, resource)"},
		"policy-invalid mcpm.yaml:2":             {"mcpm.yaml": "version: \"1\"\npolicy: {cedar: gone.cedar}\nservers: {}\n"},
		"policy-test-failed protect.test.yaml:3": {"protect.test.yaml": tests},
		"policy-never-matches p/a.cedar:2, policy-test-failed p/policy.test.yaml:3": {
			"mcpm.yaml": "version: \"1\"\npolicy: {cedar: p}\nservers: {}\n", "p/a.cedar": fmt.Sprintf(denyList, "bash"), "p/policy.test.yaml": tests,
		},
	} {
		root := t.TempDir()
		for name, content := range project {
			testkit.Write(t, filepath.Join(root, name), content)
		}
		head, err := Load(workspace.Dir(root), lock.ManifestName)
		if err != nil {
			t.Fatal(err)
		}
		p := &Pass{Input: Input{Head: head}}
		err = checkCedar(p)
		var got []string
		for _, f := range p.findings {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Rule.ID, f.Span.File, f.Span.Line))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("got %v and %v, want %s", got, err, want)
		}
	}
}
