package clients

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestRewordingIsUndoneByteForByte(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		// Each _ becomes some white space or comment.
		file, gaps := "mcp.json", []string{"", " ", "\n  ", "\r\n\t", " /* c */ ", " // c\n"}
		layout := rapid.SampledFrom([]string{
			`{"mcpServers":{"a":{_"command":_"x\/y",_"args":_[_"1"_,_"--"_]_}}}`,
			`{"mcpServers":{"a":{_"args":[_],_"command":"x"_}}}`,
			`{"mcpServers":{"a":{_"command":"x"_}}}`,
			`{"mcpServers":{"a":{"command":[_"x",_"x",_]}}}`,
			"[mcpServers.a]\ncommand = 'C:\\x'\nargs = [_'1',_'2'_]\n",
			"[mcpServers]\na.command = 'x'\n",
		}).Draw(t, "layout")
		if layout[0] == '[' {
			file, gaps = "config.toml", []string{"", " ", "\n  ", " # c\n"}
		}
		for strings.Contains(layout, "_") {
			layout = strings.Replace(layout, "_", rapid.SampledFrom(gaps).Draw(t, "gap"), 1)
		}
		original := (&Config{File: file, Clients: All[:1]}).Version([]byte(layout))
		words := original.Find("a").Words()
		reword := func(c, earlier *Config, line []string) *Config {
			data, err := c.Reword(map[string][]string{"a": line}, earlier)
			if c = c.Version(data); err != nil || c == nil || !slices.Equal(c.Find("a").Words(), line) {
				t.Fatalf("%v: %s", err, data)
			}
			return c
		}
		wrapped := reword(original, nil, Wrap{[]string{`C:\mcpgate.exe`}, []string{"--server-name", "a"}, words}.Words())
		if wrap, ok := SplitWrap(wrapped.Find("a").Words()); !ok || !wrap.ByMCPGate() || !slices.Equal(wrap.Command, words) {
			t.Fatalf("read back as %v", wrap)
		}
		if got := reword(wrapped, original, words).Bytes(); string(got) != layout {
			t.Fatalf("with the backup: %s", got)
		}
		if got := string(reword(wrapped, nil, words).Bytes()); strings.Count(got, " c") != strings.Count(layout, " c") {
			t.Fatalf("without it, a comment is lost: %s", got)
		}
	})
}
