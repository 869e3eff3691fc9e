//go:build unix

package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func TestSeatbeltProfile(t *testing.T) {
	at := Places{Home: "/Users/ada"}
	for name, p := range map[string]*Profile{
		"default": {Read: []string{"/Users/ada/src/app", "/Users/ada/.nvm/versions/node/v24/bin"}, Write: []string{"/Users/ada/.mcpm/projects/app/data/notes"}, Network: true,
			Closed: []string{"/Users/ada/src/app/.env"}},
		"offline": {Read: []string{`/Users/ada/a "b") (allow default) \`}},
	} {
		p.Places, p.Temp = at, "/private/tmp/mcpgate-x"
		testkit.Golden(t, filepath.Join("testdata", name+".sb"), []byte(p.seatbelt("/Users/ada/src/app")))
	}
}

// tree makes files under a new folder. "-> x" is a link, and anything else a program's content.
func tree(t *testing.T, files map[string]string) string {
	dir := safefile.Resolve(t.TempDir())
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, link := strings.CutPrefix(content, "-> "); link && err == nil {
			err = os.Symlink(strings.Replace(target, "~", dir, 1), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(strings.Replace(content, "~", dir, 1)), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRuntimeOfVersionManagers(t *testing.T) {
	const node, python = "#!/usr/bin/env -S A=b node --flag\n", "#!~/venv/bin/python\n"
	for name, c := range map[string]struct {
		script, path string
		files        map[string]string
	}{
		"nvm":   {node, ".nvm/versions/node/v24/bin", map[string]string{".nvm/versions/node/v24/bin/node": "", ".nvm/versions/node/v24/lib/node_modules/npm/x": ""}},
		"fnm":   {node, "shells/1/bin", map[string]string{"shells/1": "-> ~/.local/share/fnm/v24/installation", ".local/share/fnm/v24/installation/bin/node": "", ".local/share/fnm/v24/installation/lib/x": ""}},
		"volta": {node, ".volta/bin", map[string]string{".volta/bin/node": "-> volta-shim", ".volta/bin/volta-shim": "", ".volta/tools/image/node/24/bin/node": ""}},
		"asdf":  {node, ".asdf/shims", map[string]string{".asdf/shims/node": "#!/bin/sh\n", ".asdf/installs/nodejs/24/bin/node": "", ".tool-versions": ""}},
		"mise": {node, ".local/share/mise/shims", map[string]string{
			".local/share/mise/shims/node": "-> ~/.local/bin/mise", ".local/bin/mise": "", ".local/share/mise/installs/node/24/bin/node": "", ".config/mise/config.toml": "",
		}},
		"homebrew": {node, "brew/bin", map[string]string{"brew/bin/node": "-> ../Cellar/node/24/bin/node", "brew/Cellar/node/24/bin/node": "", "brew/Cellar/icu4c/77/lib/x": ""}},
		"pyenv":    {"#!/usr/bin/env python\n", ".pyenv/shims", map[string]string{".pyenv/shims/python": "#!/bin/sh\n", ".pyenv/versions/3.13/lib/os.py": "", ".pyenv/libexec/pyenv": ""}},
		"uv": {python, "", map[string]string{
			"venv/bin/python": "-> ~/.local/share/uv/python/3.13/bin/python3", "venv/pyvenv.cfg": "", "venv/lib/x.py": "",
			".local/share/uv/python/3.13/bin/python3": "", ".local/share/uv/python/3.13/lib/os.py": "",
		}},
		"conda":     {python, "", map[string]string{"venv/bin/python": "-> ~/conda/envs/a/bin/python", "conda/envs/a/bin/python": "", "conda/envs/a/lib/os.py": "", "conda/envs/a/ssl/cacert.pem": ""}},
		"~/bin":     {node, "bin", map[string]string{"bin/node": "", "lib/x": ""}},
		"home":      {node, ".", map[string]string{"node": ""}},
		"~/shims":   {node, "shims", map[string]string{"shims/node": ""}},
		"~/.local":  {node, ".local/bin", map[string]string{".local/bin/node": "", ".local/lib/x": ""}},
		"link loop": {node, "bin", map[string]string{"bin/node": "-> node"}},
	} {
		needed := slices.Collect(func(yield func(string) bool) {
			for file := range c.files {
				if file != "shells/1" && name != "link loop" && !yield(file) {
					return
				}
			}
		})
		private := []string{".ssh/id", "Documents/tax", ".local/share/app/db", ".config/app/token", ".cargo/credentials.toml"}
		for _, file := range private {
			c.files[file] = ""
		}
		c.files["server"] = c.script
		home := tree(t, c.files)
		p := Profile{Temp: "/nowhere", Read: Places{Home: home}.Runtime(filepath.Join(home, c.path)+":relative/bin", filepath.Join(home, "server"))}
		for _, file := range slices.Concat(needed, private) {
			if got := p.Allows(Grant{Path: filepath.Join(home, file)}); got != slices.Contains(needed, file) {
				t.Errorf("%s: %s readable = %v, by %q", name, file, got, p.Read)
			}
		}
	}
}

func TestSystemFoldersLeaveOutHome(t *testing.T) {
	usr := tree(t, map[string]string{"lib/x": "", "home/ada/x": "", "home/shared/x": ""})
	if got, want := around([]string{usr}, usr+"/home/ada"), []string{usr + "/home/shared", usr + "/lib"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestControlsByABI(t *testing.T) {
	for abi, want := range map[int]string{
		1: "files", 3: "files truncate", 4: "files truncate tcp", 6: "files truncate tcp abstract-sockets signals",
		9: "files truncate tcp unix-sockets abstract-sockets signals", 11: "files truncate tcp udp unix-sockets abstract-sockets signals",
	} {
		var got []string
		for _, c := range supportOf("landlock", abi).Controls {
			if c.Enforced {
				got = append(got, c.ID)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("ABI %d enforces %q", abi, got)
		}
	}
}

func TestAdvice(t *testing.T) {
	home := tree(t, map[string]string{"app/src/a.go": "", "notes/a.md": "", ".ssh/id": "", "app/.env": "", "app/late.md": ""})
	if err := os.Chtimes(home+"/app/late.md", time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	p := &Profile{Read: []string{home + "/app"}, Temp: "/nowhere", Places: Places{home, home + "/app", home + "/.mcpm/data"}}
	p.CloseSecrets()
	p.Advise = func(g Grant) string { return fmt.Sprint("grant ", g) }
	for complaint, want := range map[string]string{
		"Error: EACCES: permission denied, open '~/notes/a.md'\n    at x (~/app/src/a.go:1)": "grant {~/notes/a.md false}",
		"PermissionError: [Errno 13] Permission denied: 'src/new.db'":                        "grant {~/app/src true}",
		"open ~/app/src/a.go: permission denied":                                             "grant {~/app/src/a.go true}",
		"EPERM: operation not permitted, mkdir '~/.cache'":                                   "writing ~/.cache",
		"/bin/cat: ~/.ssh/id: Permission denied":                                             "reading ~/.ssh/id, which is not safe to grant",
		"EACCES: permission denied, open '~/app/new.db'":                                     "not safe to grant; it can keep its files in ~/.mcpm/data",
		"Error: connect EACCES 127.0.0.1:80":                                                 "from the network",
		"EACCES: permission denied, open '~/app/.env'":                                       "which holds secrets",
		"EACCES: permission denied, open '~/app/late.md'":                                    "restart it",
		"out of memory": "the server ran in a sandbox",
	} {
		var out bytes.Buffer
		w := p.Watch(home+"/app", &out)
		fmt.Fprintln(w, strings.ReplaceAll(complaint, "~", home))
		before := out.Len()
		w.Exited(0)
		if w.Exited(143); out.Len() != before {
			t.Errorf("advice though the program did not fail: %s", &out)
		}
		if w.Exited(1); !strings.Contains(strings.ReplaceAll(out.String()[before:], home, "~"), want) {
			t.Errorf("%s\nwant %s", &out, want)
		}
	}
}
