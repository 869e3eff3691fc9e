package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Runtime returns what must be readable for the programs to run: each with its links, its interpreter
// and their installations, and the folders of programs on searchPath. It goes by how those are laid
// out, so it holds wherever a version manager keeps them. Nothing that it returns exposes anything.
func (at Places) Runtime(searchPath string, programs ...string) []string {
	r := runtimeSearch{home: at.Home, folders: slices.DeleteFunc(filepath.SplitList(searchPath), func(f string) bool { return !filepath.IsAbs(f) })}
	for _, folder := range r.folders {
		if slices.Contains([]string{"bin", "sbin", ".bin", "shims"}, filepath.Base(folder)) {
			r.found = append(r.found, filepath.Clean(folder))
		}
	}
	for _, program := range programs {
		r.follow(program)
	}
	slices.Sort(r.found)
	return slices.DeleteFunc(slices.Compact(r.found), func(path string) bool { return !exists(path) || !at.Harmless(Grant{Path: path}) })
}

type runtimeSearch struct {
	home           string
	folders, found []string
	seen           []string
}

func (r *runtimeSearch) add(dir string, names ...string) {
	for _, name := range names {
		r.found = append(r.found, filepath.Join(dir, name))
	}
}

func (r *runtimeSearch) follow(program string) {
	if !filepath.IsAbs(program) {
		for _, folder := range r.folders {
			if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
				r.follow(path)
				return
			}
		}
		return
	}
	if _, err := exec.LookPath(program); err != nil || slices.Contains(r.seen, program) {
		return
	}
	r.seen = append(r.seen, program)
	// Both spellings: fnm's folder is a link to the real one, and a scratch home needs the first.
	dir := safefile.Resolve(filepath.Dir(program))
	r.installation(program)
	r.installation(filepath.Join(dir, filepath.Base(program)))
	if target, err := os.Readlink(program); err != nil {
		r.follow(interpreter(program))
	} else if filepath.IsAbs(target) {
		r.follow(target)
	} else {
		r.follow(filepath.Join(dir, target))
	}
}

// installation adds what a program needs of the folders around it.
func (r *runtimeSearch) installation(program string) {
	dir := filepath.Dir(program)
	prefix := filepath.Dir(dir)
	r.found = append(r.found, program)
	switch name := filepath.Base(program); {
	case name == "volta-shim":
		r.add(prefix, "bin", "tools")
		r.add(r.home, ".volta")
	case name == "uv" || name == "uvx":
		r.add(dir, "uv")
		r.add(r.home, ".local/share/uv/python")
	case filepath.Base(dir) == "shims": // pyenv, asdf, mise, rbenv, nodenv
		r.add(prefix, "")
		r.add(r.home, ".tool-versions", ".python-version", ".node-version", ".nvmrc", ".asdfrc", ".config/mise", ".local/state/mise")
	}
	if filepath.Base(dir) == "bin" { // nvm, fnm, conda, uv's Pythons, a virtual environment
		r.add(prefix, "bin", "lib", "lib64", "libexec", "pyvenv.cfg")
		if prefix != r.home && filepath.Base(prefix) != ".local" {
			r.add(prefix, "include", "share", "ssl", "conf")
		}
	}
	if brew, _, found := strings.Cut(program, "/Cellar/"); found {
		r.add(brew, "Cellar", "opt", "lib", "etc", "share")
	}
	if before, _, found := strings.Cut(program, "/node_modules/"); found {
		r.add(before, "node_modules")
	}
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512))
	line, _, _ := strings.Cut(string(head), "\n")
	if line, isScript := strings.CutPrefix(line, "#!"); isScript {
		for word := range strings.FieldsSeq(line) {
			if filepath.Base(word) != "env" && word[0] != '-' && !strings.Contains(word, "=") {
				return word
			}
		}
	}
	return ""
}
