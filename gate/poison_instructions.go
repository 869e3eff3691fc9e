package gate

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func init() {
	register(Check{Name: "agent instructions", In: Verify | Audit, Run: checkInstructions, Rules: []*finding.Rule{finding.HiddenInstructions}})
}

func checkInstructions(p *Pass) error {
	names, err := workspace.Search(p.Head.Files, instructsAgents)
	errs := []error{err}
	for _, name := range names {
		data, err := p.Head.Files.ReadFile(name)
		if err != nil {
			errs = append(errs, unlessAbsent(err))
			continue
		}
		data = text.Decode(data)
		found := detect.HiddenText(data)
		if len(found) == 0 {
			continue
		}
		source := finding.NewSource(name, data)
		for _, hidden := range found {
			f := finding.HiddenInstructions.At(source.Span(hidden.Start, hidden.End), "text that a reviewer cannot see: %s", hidden.Excerpt)
			if hidden.Action != detect.Block {
				f.Level = finding.Warning
			}
			p.Report(f.About("", name))
		}
	}
	return errors.Join(errs...)
}

// instructsAgents reports whether some client gives the named file to its model as guidance.
func instructsAgents(name string) bool {
	base := strings.ToLower(path.Base(name))
	if slices.Contains([]string{
		"agents.md", "agent.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md", "copilot-instructions.md",
		".cursorrules", ".windsurfrules", ".clinerules", ".rules",
	}, base) {
		return true
	}
	// Every folder below is a hidden one.
	if !slices.Contains([]string{".md", ".mdc", ".txt", ".toml"}, path.Ext(base)) || name[0] != '.' && !strings.Contains(name, "/.") {
		return false
	}
	return slices.ContainsFunc([]string{
		".claude", ".cursor", ".codex", ".gemini", ".agents", ".windsurf", ".clinerules", ".roo", ".kiro", ".opencode", ".continue",
		".github/instructions", ".github/prompts", ".github/agents", ".github/chatmodes", ".github/skills",
	}, func(dir string) bool { return strings.Contains("/"+name, "/"+dir+"/") })
}
