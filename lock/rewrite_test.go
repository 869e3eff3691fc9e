package lock

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// Each server's lines hold its name, so that a test can tell whose they are.
func layouts() []string {
	return []string{
		"  NAME: {npm: NAME}\n",
		"  # above NAME\n  NAME:   # beside NAME\n      npm:   \"NAME\"  # after NAME\n",
		"\n  NAME:\n    command: NAME\n    args:\n    - NAME # first of NAME\n    - |\n      NAME\n      # text of NAME\n",
		"  NAME:\n    pypi: NAME\n    # disabled: true # in NAME\n",
		"  'NAME':\n    url: https://example.com/NAME\n    clients: [cursor,\n      codex]  # for NAME\n",
	}
}

func TestRewriteChangesOnlyTheLinesOfWhatChanged(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		names := []string{"zebra", "aardvark", "moose"}
		file := "# head\n\nversion:   '1'\nservers: # all\n"
		for _, name := range names {
			file += strings.ReplaceAll(rapid.SampledFrom(layouts()).Draw(t, "layout"), "NAME", name)
		}
		file += rapid.SampledFrom([]string{"", "\n# foot\n", "# policy\npolicy: {frozen:  true}"}).Draw(t, "end")
		if rapid.Bool().Draw(t, "windows") {
			file = "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")
		}
		m, err := ParseManifest(ManifestName, []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		changed := rapid.SampledFrom(names).Draw(t, "server")
		edit := rapid.IntRange(0, 5).Draw(t, "edit")
		switch edit {
		case 0:
			delete(m.Servers, changed)
		case 1:
			m.Servers[changed].Disabled = new(true)
		case 2:
			m.Servers[changed].Clients = Words{"vscode"}
		case 3:
			m.Servers["new"], changed = &Server{Source: Source{NPM: "new"}}, "new"
		case 4:
			m.Clients, changed = Words{"cursor"}, "clients: [cursor]"
		case 5:
			changed = "nothing"
		}
		got, err := m.Rewrite()
		want, _ := m.Marshal()
		if err != nil || !marshalsTo(got, want) || edit == 5 && string(got) != file {
			t.Fatalf("%v\n%s", err, got)
		}
		lines := strings.Split(strings.ReplaceAll(string(got), "\r", ""), "\n")
		for line := range strings.SplitSeq(strings.ReplaceAll(file, "\r", ""), "\n") {
			ours := strings.Contains(line, changed) || strings.Contains(line, "args:") || strings.Contains(line, "- |") || strings.Contains(line, "clients:")
			if !ours && !slices.Contains(lines, line) {
				t.Fatalf("lost %q:\n%s", line, got)
			}
			if _, comment, found := strings.Cut(line, "# "); found && edit != 0 && !bytes.Contains(got, []byte(comment)) {
				t.Fatalf("lost the comment %q:\n%s", comment, got)
			}
		}
		if crlf := strings.Contains(file, "\r"); crlf != (bytes.Count(got, []byte("\r\n")) == bytes.Count(got, []byte("\n"))) {
			t.Fatalf("line ends changed: %q", got)
		}
	})
}

func TestRewriteOfWhatHasNoLinesOfItsOwn(t *testing.T) {
	for _, file := range []string{
		"{version: '1', servers: {a: {npm: a}, b: {npm: b}}} # kept\n",
		"version: '1' # kept\nservers:\n  a: &both {npm: a}\n  b: *both\n",
	} {
		m, err := ParseManifest(ManifestName, []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		delete(m.Servers, "a")
		got, err := m.Rewrite()
		if want, _ := m.Marshal(); err != nil || !marshalsTo(got, want) || !bytes.Contains(got, []byte("# kept")) {
			t.Errorf("%s gave %v\n%s", file, err, got)
		}
	}
}

func marshalsTo(file, want []byte) bool {
	m, err := ParseManifest(ManifestName, file)
	if err != nil {
		return false
	}
	got, err := m.Marshal()
	return err == nil && bytes.Equal(got, want)
}
