package launch

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"
)

// Each value is a piece of the file, and the line ends change nothing.
func FuzzDotenv(f *testing.F) {
	f.Add("# c\nexport A = 'b\" #' # c\nB=\"x\nC=y #z\n")
	f.Fuzz(func(t *testing.T, file string) {
		values := parseDotenv([]byte(file))
		if !utf8.ValidString(file) {
			return
		}
		for name, value := range values {
			if !strings.Contains(file, value) || strings.Contains(value, "\n") {
				t.Fatalf("%s is %q", name, value)
			}
		}
		if other := parseDotenv([]byte(strings.ReplaceAll(file, "\n", "\r\n"))); !maps.Equal(values, other) {
			t.Fatalf("%q, but with CRLF %q", values, other)
		}
	})
}
