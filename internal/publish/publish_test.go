package publish

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

func sound() *file {
	f := &file{Name: "io.github.acme/notes", Description: "Notes.", Version: "1.0.0", Repository: &Repository{"github", "https://github.com/acme/notes"}}
	f.Package.RegistryType, f.Package.Identifier = lock.NPM, "notes"
	f.RuntimeArguments, f.PackageArguments, f.Variables = []string{"-y"}, []string{"serve"}, []Variable{{Name: "A"}}
	return f
}

func load(f *file) (*Draft, error) {
	data, err := yaml.Marshal(f)
	if err != nil {
		return nil, err
	}
	return Load(fstest.MapFS{FileName: {Data: data}})
}

func TestWhatLoadsFitsTheRegistrysSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(testkit.Shared(t, "data", "services", "schemas", "server-2025-12-11.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	tried, loaded := 0, 0
	try := func(t rapid.TB, f *file) {
		tried++
		d, err := load(f)
		if err != nil {
			return
		}
		loaded++
		body, _ := jsonschema.UnmarshalJSON(bytes.NewReader(d.body))
		if err := schema.Validate(body); err != nil {
			t.Fatalf("%s: %v", d.body, err)
		}
	}
	texts := func(f *file) []*string {
		return []*string{
			&f.Name, &f.Title, &f.Description, &f.Version, &f.Homepage, &f.WebsiteURL, &f.Repository.Source, &f.Repository.URL,
			(*string)(&f.Package.RegistryType), &f.Package.Identifier, &f.Transport.Type, &f.Transport.URL, &f.RuntimeHint,
			&f.RuntimeArguments[0], &f.PackageArguments[0], &f.Variables[0].Name, &f.Variables[0].Default,
		}
	}
	odd := []string{
		"", " ", "latest", "a/b", "a/b/c", "a_b/c", "a/b\n", "oci", "pypi", "sse", "example.com", "https://example.com/a b", "https://example.com/é",
		"https://example.com/%zz", "http://localhost:{port}/mcp", "https://", "a/" + strings.Repeat("b", 199),
		strings.Repeat("é", 100), strings.Repeat("é", 101), strings.Repeat("1", 256),
	}
	for _, transport := range []Transport{{}, {"sse", "http://localhost:1/"}} {
		for i := range texts(sound()) {
			for _, value := range odd {
				f := sound()
				f.Transport, *texts(f)[i] = transport, value
				try(t, f)
			}
		}
	}
	testkit.Property(t, func(t *rapid.T) {
		f := sound()
		*rapid.SampledFrom(texts(f)).Draw(t, "field") = rapid.SampledFrom([]string{"", "https://a/", "a/"}).Draw(t, "head") + rapid.String().Draw(t, "tail")
		try(t, f)
	})
	if loaded < tried/4 || loaded == tried {
		t.Errorf("%d of %d loaded, so one side is hardly tested", loaded, tried)
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*file)
		refused bool
	}{
		"100 code points":  {func(f *file) { f.Description = strings.Repeat("😀", 100) }, false},
		"a long string":    {func(f *file) { f.Variables[0].Default = strings.Repeat("a", maxString+1) }, true},
		"a large listing":  {func(f *file) { f.PackageArguments = strings.Fields(strings.Repeat("word ", 5000)) }, true},
		"a caret range":    {func(f *file) { f.Version = "^1.0.0" }, true},
		"a wildcard":       {func(f *file) { f.Version = "1.x" }, true},
		"a prerelease":     {func(f *file) { f.Version = "1.0.0-next.1+x" }, false},
		"Python's version": {func(f *file) { f.Version = "2026.1" }, false},
	} {
		f := sound()
		c.change(f)
		if _, err := load(f); c.refused != errors.Is(err, ErrRefused) || !c.refused && err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRealListingsRaiseNoFinding(t *testing.T) {
	var walk func(value any)
	walk = func(value any) {
		switch v := value.(type) {
		case string:
			if found := (trust.Prose{Text: v}).Findings(); found != nil {
				t.Errorf("%q: %v", v, found)
			}
		case []any:
			for _, item := range v {
				walk(item)
			}
		case map[string]any:
			for _, item := range v {
				walk(item)
			}
		}
	}
	for _, name := range []string{"list-varied.json", "search-filesystem-latest.json", "version-sentry-mcp.json"} {
		var page any
		if err := json.Unmarshal(testkit.Read(t, testkit.Shared(t, "data", "services", "mcp-registry", name)), &page); err != nil {
			t.Fatal(err)
		}
		walk(page)
	}
}

func TestOnGitHub(t *testing.T) {
	for address, want := range map[string]string{
		"git+https://github.com/a/b.c.git": "a/b.c", "git@github.com:a/b.git": "a/b", "ssh://git@github.com/a/b": "a/b", "github:a/b": "a/b", "a/b": "a/b",
		"https://x:y@github.com/a/b/": "a/b", "https://gitlab.com/a/b": "", "https://github.com.example/a/b": "", "../b": "",
	} {
		if got := onGitHub(address); got != want {
			t.Errorf("%s: %q, want %q", address, got, want)
		}
	}
}
