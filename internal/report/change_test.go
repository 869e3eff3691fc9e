package report_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/change"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// changeOf reports the change between two sets of descriptions, by tool.
func changeOf(t *testing.T, before, after map[string]string) *report.Report {
	side := func(descriptions map[string]string) *gate.Side {
		var tools []map[string]string
		for name, description := range descriptions {
			tools = append(tools, map[string]string{"name": name, "description": description})
		}
		dir := t.TempDir()
		data, _ := json.Marshal(tools)
		testkit.Write(t, filepath.Join(dir, lock.SurfacePath("s", "")), `{"surfaceVersion": 1, "tools": `+string(data)+"}")
		testkit.Write(t, filepath.Join(dir, lock.ManifestName), "version: \"1\"\nservers: {s: {command: s}}\n")
		s, err := gate.Load(workspace.Dir(dir), lock.ManifestName)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	c, err := change.Compare("main", side(before), side(after))
	if err != nil {
		t.Fatal(err)
	}
	return &report.Report{Command: "verify", Projects: []*report.Project{{Change: c}}}
}

func TestChangedTextStaysInert(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	hostile := "\n\n::error::x ##[error] \x1b[2J\r\u202e </code></details><img src=x><!-- `` @octocat [a](b)\n  same    all" + strings.Repeat(" ", 300) + secret
	r := changeOf(t,
		map[string]string{"joined": "##one", "long": "a"},
		map[string]string{"joined": "##two", "long": strings.Repeat("word ", 200_000) + "tail", hostile: hostile})
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML, report.JSON} {
		out := string(written(t, r, format))
		if len(out) > 40_000 || !strings.Contains(out, "too long to show whole") || !strings.Contains(out, "octocat") {
			t.Errorf("%s: %d bytes, or a cut that is not owned up to", format, len(out))
		}
		if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && text.Hidden(r) }) {
			t.Errorf("%s has a hidden character", format)
		}
		if found := regexp.MustCompile(`(?m)##\[|^\s*::|^  same    all|` + secret).FindString(out); found != "" {
			t.Errorf("%s has %q", format, found)
		}
		// What is left outside code is live.
		live := regexp.MustCompile("``` .*? ```|<code>.*?</code>").ReplaceAllString(out, "")
		if format == report.Markdown && regexp.MustCompile(`@|<img|<!--|\]\(`).MatchString(live) || format == report.HTML && strings.Contains(out, "<img") {
			t.Errorf("%s has live markup:\n%s", format, text.Clip(live, 2000))
		}
	}
}

func TestMarkdownKeepsItsLimit(t *testing.T) {
	tools := map[string]string{}
	for i := range 100 {
		tools[fmt.Sprint("tool", i)] = fmt.Sprint(i, strings.Repeat(" <&>", 500))
	}
	r := changeOf(t, nil, tools)
	r.Projects[0].Result = sample(t).Projects[0].Result
	out := r.Markdown(64_000)
	if len(out) > 64_000 || !strings.Contains(out, "did not fit") || !strings.Contains(out, "lock-stale") || !strings.Contains(out, "new tools") {
		t.Errorf("%d bytes:\n%s", len(out), text.Clip(out, 2000))
	}
}
