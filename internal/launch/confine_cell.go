package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/sandbox"
)

// A cell is a sandbox that is being built around a server.
type cell struct {
	*sandbox.Profile
	*Ready
}

// newCell confines the server to its runtime and its own folders.
func newCell(ready *Ready, at sandbox.Places, scratchHome bool, programs ...string) cell {
	c := cell{&sandbox.Profile{Write: []string{at.Data}, Temp: sandbox.TempName(), ScratchHome: scratchHome, Places: at}, ready}
	c.Target.Sandbox = c.Profile
	c.Read = at.Runtime(c.getenv("PATH"), append(programs, c.Target.Path)...)
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		c.readIfHarmless(c.getenv(name))
	}
	// A server's surface must not depend on whether it was confined.
	c.Placeholders.StandIn(c.Temp, filepath.Clean(os.TempDir()))
	c.Placeholders.StandIn(c.Home(), at.Home)
	return c
}

func (c cell) getenv(name string) string {
	for _, pair := range slices.Backward(c.Target.Env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

func (c cell) readIfHarmless(path string) bool {
	ok := filepath.IsAbs(path) && c.Places.Harmless(sandbox.Grant{Path: path})
	if ok {
		c.Read = append(c.Read, path)
	}
	return ok
}

// readNamed lets the server read the paths among its words, and a script the package that it is in.
func (c cell) readNamed(words []string) {
	for _, word := range words {
		path := c.abs(pathIn(word))
		if _, err := os.Stat(path); word == "" || err != nil || !c.readIfHarmless(path) {
			continue
		}
		if !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py"}, filepath.Ext(path)) {
			continue
		}
		for dir := filepath.Dir(path); c.Places.Harmless(sandbox.Grant{Path: dir}); dir = filepath.Dir(dir) {
			if slices.ContainsFunc([]string{"node_modules", "pyproject.toml"}, func(sign string) bool { return !absent(filepath.Join(dir, sign)) }) {
				c.Read = append(c.Read, dir)
				break
			}
		}
	}
}

func (c cell) abs(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		return filepath.Join(c.Places.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Target.Dir, path)
}

// pathIn returns the value of --option=value or NAME=value, and any other word whole.
func pathIn(word string) string {
	if name, value, found := strings.Cut(word, "="); found && value != "" && !strings.Contains(name, "/") {
		return value
	}
	return word
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// divert gives the server a throwaway file in the place of each new one that its words name, such as a database.
func (c cell) divert(words []string) {
	for i, word := range words {
		named := pathIn(word)
		path := c.abs(named)
		if (filepath.IsAbs(named) || strings.HasPrefix(named, "./") || strings.HasPrefix(named, "~/")) && !strings.Contains(named, string(os.PathListSeparator)) &&
			absent(path) && !c.Allows(sandbox.Grant{Path: path, Write: true}) && (safefile.Within(c.Places.Root, path) || safefile.Within(c.Places.Home, path)) {
			standIn := filepath.Join(c.Temp, filepath.Base(path))
			words[i] = strings.TrimSuffix(word, named) + standIn
			c.Placeholders.StandIn(standIn, named)
		}
	}
}

// grant adds what the user asked for. Landlock can name only what exists, so it makes a folder that is to be written.
func (c cell) grant(g sandbox.Grant) error {
	// No pin covers a link that a branch has committed, or that the server has made.
	for _, folder := range append([]string{c.Places.Root}, c.Write...) {
		if rel, err := filepath.Rel(folder, g.Path); err == nil && filepath.IsLocal(rel) && safefile.Resolve(g.Path) != filepath.Join(safefile.Resolve(folder), rel) {
			return fmt.Errorf("the grant of %s leads through a symbolic link\nhint: grant what the link points to", g.Path)
		}
	}
	if !g.Write {
		c.Read = append(c.Read, g.Path)
		return nil
	}
	if absent(g.Path) && sandbox.NamesFile(g.Path) {
		return fmt.Errorf("%s cannot be granted, since it does not exist\nhint: create it, or grant its folder", g.Path)
	}
	c.Write = append(c.Write, g.Path)
	if absent(g.Path) {
		return os.MkdirAll(g.Path, 0o755)
	}
	return nil
}

// settle points programs away from what they can no longer reach. A cache that other programs share
// stays closed, since they would run what the server put there.
func (c cell) settle() {
	c.CloseSecrets()
	if c.ScratchHome {
		return
	}
	cache := filepath.Join(c.Places.Data, ".cache")
	c.Target.Env = append(c.Target.Env, "XDG_CACHE_HOME="+cache, "npm_config_cache="+cache+"/npm",
		"UV_CACHE_DIR="+cache+"/uv", "UV_TOOL_DIR="+cache+"/uv-tools", "PYTHONPYCACHEPREFIX="+cache+"/python")
	if !c.Allows(sandbox.Grant{Path: filepath.Join(c.Places.Home, ".gitconfig")}) {
		c.Target.Env = append(c.Target.Env, "GIT_CONFIG_GLOBAL="+os.DevNull) // git stops at settings that it may not read
	}
}
