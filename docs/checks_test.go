package docs

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

const checksHead = `# Checks

Every finding of ` + "`verify`, `audit` and `policy lint`" + ` has one of these rules. An error fails; a warning does not.
A [waiver](config.md#waivers) names the rule. [ci.md](ci.md) explains bases and approval.

<!-- Written from finding/rules_*.go by: go test ./docs -update -->
`

func TestChecksPage(t *testing.T) {
	var index, body strings.Builder
	for _, r := range finding.Rules() {
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s | %s |\n", r.ID, r.Level, r.Summary)
		fmt.Fprintf(&body, "\n## %s\n\n%s %s\n\nFix: %s.", r.ID, r.Summary, r.Risk, r.Fix)
		if r.Unwaivable {
			body.WriteString(" It cannot be waived.")
		}
		if r.NeedsApproval {
			body.WriteString(" `--approved` accepts it.")
		}
		if r.Inheritable {
			body.WriteString(" It does not fail if the base has it too.")
		}
		if r.OWASP != "" {
			fmt.Fprintf(&body, " (OWASP %s)", r.OWASP)
		}
		body.WriteString("\n")
	}
	testkit.Golden(t, "checks.md", []byte(checksHead+"\n| rule | level | finds |\n|---|---|---|\n"+index.String()+body.String()))
}

func TestEveryRuleHasAStory(t *testing.T) {
	var stories strings.Builder
	err := filepath.WalkDir("../cmd/mcpgate/testdata/script", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			stories.Write(testkit.Read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range finding.Rules() {
		if !strings.Contains(stories.String(), r.ID) {
			t.Errorf("no story shows %s", r.ID)
		}
	}
}
