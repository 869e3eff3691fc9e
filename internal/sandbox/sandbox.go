// Package sandbox confines a program and all that it starts: with Landlock on Linux and Seatbelt on
// macOS. Neither needs root or user namespaces.
//
// A [Profile] is the one description of what is allowed. On top of it a program may read the
// system's own folders, and use the null and random devices. It may not signal a process outside the
// sandbox, or reach a UNIX socket outside the folders that it can write. [Probe] says how much of
// that this machine enforces.
package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A Profile says what a confined program may do. Each path is absolute, and covers all beneath it.
type Profile struct {
	// Read may be read and executed. Write may be changed too. A path that is absent grants nothing.
	Read, Write []string
	Network     bool
	// Closed are files, with links resolved, that no folder in Read gives.
	Closed []string
	// Temp, from [TempName], is the program's temporary folder. It lasts for one start.
	Temp string
	// ScratchHome gives the program [Profile.Home] for a home folder, in which there is nothing but
	// links to what it was granted of the real one.
	ScratchHome bool

	// Places and Advise serve to explain a failure. Advise words the advice to add a grant.
	Places Places
	Advise func(Grant) string
}

// A Grant is leave to read or to write a path or, if Path is "", to use the network.
type Grant struct {
	Path  string
	Write bool
}

// TempName returns an unused name for [Profile.Temp]. It is short, because a socket's path must be.
func TempName() string {
	return filepath.Join(safefile.Resolve(os.TempDir()), "mcpgate-"+strings.ToLower(rand.Text()[:10]))
}

// Home returns the scratch home.
func (p *Profile) Home() string { return filepath.Join(p.Temp, "home") }

func (p *Profile) writable() []string { return append(slices.Clip(p.Write), p.Temp) }

// Allows reports whether the profile itself holds the grant of a path.
func (p *Profile) Allows(g Grant) bool {
	return covers(p.writable(), g.Path) || !g.Write && covers(p.Read, g.Path) && !p.closes(g.Path)
}

func covers(folders []string, path string) bool {
	path = safefile.Resolve(path)
	return slices.ContainsFunc(folders, func(folder string) bool { return safefile.Within(safefile.Resolve(folder), path) })
}

// Confine changes cmd so that it starts in the sandbox. Call release once it has ended.
func (p *Profile) Confine(cmd *exec.Cmd) (release func(), err error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	if err := os.Mkdir(p.Temp, 0o700); err != nil {
		return nil, fmt.Errorf("the sandbox needs a temporary folder: %w\nhint: check TMPDIR", err)
	}
	release = func() { _ = os.RemoveAll(p.Temp) }
	cmd.Env = append(cmd.Environ(), "TMPDIR="+p.Temp, "TMP="+p.Temp, "TEMP="+p.Temp)
	if p.ScratchHome {
		cmd.Env = append(cmd.Env, "HOME="+p.Home())
		err = p.furnishHome()
	}
	if err == nil && p.Closed != nil {
		var variable string
		variable, err = p.soothePython(cmd.Env)
		cmd.Env = append(cmd.Env, variable)
	}
	if err = errors.Join(err, p.wrap(cmd)); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// furnishHome links the grants in, since version managers and servers look for them under $HOME.
func (p *Profile) furnishHome() error {
	if err := os.Mkdir(p.Home(), 0o700); err != nil {
		return err
	}
	var linked []string
	for _, path := range slices.Sorted(slices.Values(slices.Concat(p.Read, p.Write))) {
		rel, err := filepath.Rel(p.Places.Home, path)
		if err != nil || !filepath.IsLocal(rel) || slices.ContainsFunc(linked, func(l string) bool { return safefile.Within(l, path) }) || !exists(path) {
			continue
		}
		link := filepath.Join(p.Home(), rel)
		if rel == "." {
			_ = os.Remove(link) // the whole home was granted, and it sorts first
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(path, link)); err != nil {
			return err
		}
		linked = append(linked, path)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// around returns paths that cover the folders but for home, which some systems keep in /usr or /opt.
func around(folders []string, home string) []string {
	var paths []string
	for _, folder := range folders {
		switch real := safefile.Resolve(folder); {
		case !safefile.Within(real, home) || filepath.Dir(home) == home:
			paths = append(paths, folder)
		case real != home:
			entries, _ := os.ReadDir(real)
			for _, e := range entries {
				paths = append(paths, around([]string{filepath.Join(real, e.Name())}, home)...)
			}
		}
	}
	return paths
}
