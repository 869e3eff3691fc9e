//go:build linux

package bench

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit/fakemcp"
)

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputSchema schema `json:"inputSchema"`
}

type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

var knownTools []tool

// goTools describes documented functions of Go's library as tools: prose that was not written for
// mcpgate, and in which no two are alike.
func goTools(b *testing.B, count int) []tool {
	if len(knownTools) >= count {
		return knownTools[:count]
	}
	knownTools = nil
	seen := map[string]bool{}
	must(b, filepath.WalkDir(filepath.Join(build.Default.GOROOT, "src"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(knownTools) >= count:
			return fs.SkipAll
		case entry.Name() == "testdata":
			return fs.SkipDir
		case filepath.Ext(path) != ".go" || entry.IsDir():
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && len(f.Doc.Text()) > 120 && len(f.Doc.Text()) < 1500 {
				if t := toolOf(f); !seen[strings.ToLower(t.Name)] && len(t.Name) <= 64 && !strings.ContainsFunc(t.Name, beyondASCII) {
					seen[strings.ToLower(t.Name)], knownTools = true, append(knownTools, t)
				}
			}
		}
		return nil
	}))
	if len(knownTools) < count {
		b.Skip("too little Go source under GOROOT")
	}
	return knownTools[:count]
}

func beyondASCII(r rune) bool { return r > unicode.MaxASCII }

func toolOf(f *ast.FuncDecl) tool {
	t := tool{f.Name.Name, f.Doc.Text(), schema{Type: "object", Properties: map[string]schema{}}}
	for _, field := range f.Type.Params.List {
		for _, name := range field.Names {
			t.InputSchema.Properties[name.Name] = schema{Type: "string", Description: "The " + name.Name + " to use, as a value of type " + types.ExprString(field.Type)}
			t.InputSchema.Required = append(t.InputSchema.Required, name.Name)
		}
	}
	t.InputSchema.Required = slices.Compact(t.InputSchema.Required)
	return t
}

// script returns what makes [fakemcp] offer the tools.
func script(b *testing.B, tools []tool) []byte {
	var lists fakemcp.Lists
	for _, t := range tools {
		data, err := json.Marshal(t, json.Deterministic(true))
		must(b, err)
		lists.Tools = append(lists.Tools, jsontext.Value(data))
	}
	data, err := json.Marshal(lists)
	must(b, err)
	return data
}
