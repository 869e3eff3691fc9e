// Npm is [fakeregistry.NPM] with dependency locks of a real size, and no time spent on them. Each
// package is locked with the tree of the file system server in examples/team, and installed without it.
package main

import (
	"bytes"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
	"github.com/mcpgate/mcpgate/internal/text"
)

const name = "package-lock.json"

type tree struct {
	Version  int                                  `json:"lockfileVersion"`
	Packages map[string]map[string]jsontext.Value `json:"packages"`
}

func main() {
	model := read(filepath.Join(testkit.Root(), "examples", "team", ".mcpm", "deps", "files", name))
	const server = "node_modules/@modelcontextprotocol/server-filesystem"
	needs := model.Packages[server]["dependencies"]
	delete(model.Packages, server)
	delete(model.Packages, "")

	if slices.Contains(os.Args, "ci") {
		t := read(name)
		for path := range model.Packages {
			delete(t.Packages, path)
		}
		t.write()
	}
	fakeregistry.NPM()
	if slices.Contains(os.Args, "ci") {
		bundleServer()
	}
	if slices.Contains(os.Args, "--package-lock-only") {
		t := read(name)
		for path, entry := range t.Packages {
			if path != "" {
				entry["dependencies"] = needs
			}
		}
		maps.Copy(t.Packages, model.Packages)
		t.write()
	}
}

// bundleServer puts fakemcp in the installed tree, since a confined server may run only what is its own.
func bundleServer() {
	program, err := exec.LookPath("fakemcp")
	check(err)
	own, err := filepath.Abs("node_modules/fakemcp")
	check(err)
	check(os.Link(program, own))
	bins, _ := filepath.Glob("node_modules/.bin/*")
	for _, bin := range bins {
		script, err := os.ReadFile(bin)
		check(err)
		check(os.WriteFile(bin, bytes.Replace(script, []byte("fakemcp"), []byte(text.ShellWord(own)), 1), 0o600))
	}
}

func read(path string) (t tree) {
	data, err := os.ReadFile(path)
	check(err)
	check(json.Unmarshal(data, &t))
	return t
}

func (t tree) write() {
	data, err := json.Marshal(t, json.Deterministic(true), jsontext.WithIndent("  "))
	check(err)
	check(os.WriteFile(name, append(data, '\n'), 0o600))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
