package deps

import (
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

func FuzzPackageLock(f *testing.F) {
	fuzzTree(f, "package-lock.json", `{"lockfileVersion":3,"packages":{"":{"dependencies":{"a":"1"}},
"node_modules/a":{"version":"1.0.0","integrity":"sha512-AA==","dependencies":{"@s/b":"^1"},"bin":{"a":"a.js"},"hasInstallScript":true},
"node_modules/a/node_modules/@s/b":{"name":"c","version":"1.0.0","optional":true,"resolved":"x"}}}`)
}

func FuzzRequirements(f *testing.F) {
	fuzzTree(f, "requirements.txt", "# c\na[x]==1.0 ; python_version < '3.12' \\\n    --hash=sha256:00 \\\n    --hash=sha256:11\n    # via b\nb @ https://b.example\n-e .\n")
}

// fuzzTree demands that a byte order mark changes nothing.
func fuzzTree(f *testing.F, file, seed string) {
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := Parse(file, data)
		if testkit.Refused(t, data, err) || len(data) == 0 || data[0] > 0x7f {
			return
		}
		if marked, err := Parse(file, append([]byte("\ufeff"), data...)); err != nil || len(marked.Packages) != len(tree.Packages) {
			t.Fatalf("with a byte order mark: %v, %v", marked, err)
		}
	})
}
