package registry

import (
	"strings"
	"testing"
)

// A credential goes only to a host that the file names.
func FuzzNPMRC(f *testing.F) {
	f.Add("; c\nregistry = 'https://a.example/'\r\n@s:registry=https://b.example/x/ # c\n//b.example/x/:_authToken=t\n//a.example/:username=u\n//a.example/:_password=cA==\n")
	f.Fuzz(func(t *testing.T, file string) {
		c := npmConfig{}
		c.add([]byte(file))
		c.authorization(c.registry("@s/name"))
		if c.authorization("https://unnamed.example/x") != "" && !strings.Contains(file, "unnamed") {
			t.Fatal("a credential went astray")
		}
	})
}

func FuzzSimpleHTML(f *testing.F) {
	f.Add([]byte(`<a href="a-1.0-py3-none-any.whl#sha256=00" data-requires-python="&gt;=3" data-yanked>a-1.0-py3-none-any.whl</a><a href=b>`))
	f.Fuzz(func(t *testing.T, page []byte) {
		if files := parseSimpleHTML(page).Files; len(files) > strings.Count(strings.ToLower(string(page)), "<a") {
			t.Fatalf("more files than links: %v", files)
		}
	})
}
