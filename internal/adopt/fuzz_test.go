package adopt

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// Any command line is adopted into a manifest that can be read, if only as unmanaged.
func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{
		"npx  -p  a@1  --  c  ${A:-d}", "uvx  -p3.12  --with  b[c]>1,<3  a[f]==1.*", "docker  run  -i  -e  A=1  -v  a:b  a/b:1  c",
		`sh  -c  A="$B" C=1 exec npx 'a' ${D}`, "cmd  /c  env A=1 npx a", "npx  mcp-remote  https://a.example  --header  A:b", "mcpm  guard  run  --  a",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if utf8.ValidString(line) {
			adopt(t, files{".mcp.json": entry(strings.Split(line, "  "))})
		}
	})
}
