// Package docs holds the tests that keep the manual true. Stories run its examples.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func pages(t *testing.T) []string {
	t.Helper()
	here, _ := filepath.Glob("*.md") // the patterns are well formed
	above, _ := filepath.Glob("../*.md")
	return append(here, above...)
}

func TestLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(string(testkit.Read(t, page)), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !hasHeading(string(testkit.Read(t, target)), m[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, m[2])
			}
		}
	}
}

// hasHeading makes anchors as GitHub does.
func hasHeading(page, anchor string) bool {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for line := range strings.Lines(page) {
		title := strings.TrimSpace(strings.TrimLeft(line, "#"))
		if line[0] == '#' && strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestIndex(t *testing.T) {
	index := string(testkit.Read(t, "..", "README.md"))
	for _, page := range pages(t) {
		if filepath.Dir(page) == "." && !strings.Contains(index, "](docs/"+page+")") {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
