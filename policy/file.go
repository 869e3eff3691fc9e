package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/policy/shell"
)

// A Disk answers what a decision needs to know of the machine.
type Disk interface {
	// Home returns the user's home folder.
	Home() string
	// Resolve follows the symlinks in a clean, absolute path.
	Resolve(path string) string
	// Glob expands a shell pattern.
	Glob(pattern string) []string
	// Branch returns the branch that is checked out at dir, or "".
	Branch(dir string) string
	// GitDir returns the git directory that all work trees of dir's repository share, or "".
	GitDir(dir string) string
}

// NoDisk is a machine with no files, whose home folder is /home/user.
type NoDisk struct{}

// Home implements [Disk].
func (NoDisk) Home() string { return "/home/user" }

// Resolve implements [Disk].
func (NoDisk) Resolve(path string) string { return path }

// Glob implements [Disk].
func (NoDisk) Glob(string) []string { return nil }

// Branch implements [Disk].
func (NoDisk) Branch(string) string { return "" }

// GitDir implements [Disk].
func (NoDisk) GitDir(string) string { return "" }

type realDisk struct{}

func (realDisk) Home() string {
	home, _ := os.UserHomeDir() // without one, "~" stays a name
	return home
}

func (realDisk) Resolve(path string) string { return safefile.Resolve(path) }

func (realDisk) Glob(pattern string) []string {
	// Each further level multiplies the folders to read, and the hook must not wait for a whole disk.
	const maxLevels, maxMatches = 2, 2000
	if strings.Count(pattern, "*"+string(filepath.Separator)) >= maxLevels {
		return nil
	}
	matches, _ := filepath.Glob(pattern) // the shell takes a bad pattern for a name
	if !strings.HasPrefix(filepath.Base(pattern), ".") {
		matches = slices.DeleteFunc(matches, func(m string) bool { return strings.HasPrefix(filepath.Base(m), ".") })
	}
	return matches[:min(len(matches), maxMatches)]
}

func (realDisk) Branch(dir string) string {
	repo, err := git.Find(dir)
	if err != nil {
		return ""
	}
	head, _ := safefile.Read(filepath.Join(repo.Dir, "HEAD"))
	branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !ok || branch == ".invalid" { // detached, or kept in a reftable
		return ""
	}
	return branch
}

func (realDisk) GitDir(dir string) string {
	repo, err := git.Find(dir)
	if err != nil {
		return ""
	}
	return repo.CommonDir
}

func absolute(dir, name string) string {
	if shell.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}

// A file is a path that a call names. All its names are absolute and have forward slashes.
type file struct {
	shell.File
	in *request
	// real holds where it leads, and named the same with the path itself, which may be a link.
	real, named []string
}

func (f *file) resolved() []string {
	if f == nil {
		return nil
	}
	if f.real != nil {
		return f.real
	}
	// No system opens a longer path, and resolving one takes quadratic time.
	const maxPath = 4096
	name := f.Path
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = f.in.home() + name[1:]
	}
	name = absolute(f.Dir, name)
	clean := filepath.Clean(name)
	f.real = []string{f.in.resolve(clean, maxPath)}
	if segments := strings.Split(filepath.ToSlash(name), "/"); len(name) <= maxPath && slices.Contains(segments, "..") {
		// The system follows a link before it goes up, whereas some tools clean the path first.
		walked := segments[0] + "/"
		for _, segment := range segments[1:] {
			if segment == ".." {
				walked = f.in.resolve(walked, maxPath)
			}
			walked = filepath.Join(walked, segment)
		}
		f.real = slices.Compact(append(f.real, f.in.resolve(walked, maxPath)))
	}
	f.named = slices.Compact(append(slices.Clone(f.real), filepath.ToSlash(clean)))
	return f.real
}

// test reports whether match holds for any of the file's names, if loose, or else for all its real ones.
func (f *file) test(loose bool, match func(name string) bool) bool {
	if real := f.resolved(); !loose {
		return !f.Unsure && holds(real, false, match)
	}
	return slices.ContainsFunc(f.named, match)
}

// cutFolder returns what follows dir in name, if name is dir or lies under it.
func cutFolder(name, dir string, fold bool) (rest string, ok bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(name) < len(dir) || name[:len(dir)] != dir && (!fold || !strings.EqualFold(name[:len(dir)], dir)) {
		return "", false
	}
	rest = name[len(dir):]
	return strings.TrimPrefix(rest, "/"), rest == "" || rest[0] == '/'
}

// compare relates the file to a rule's path, which is absolute, or relative to "~" or to the project.
// A loose test ignores case, as macOS and Windows do, so that a policy decides alike everywhere.
func (f *file) compare(literal string, loose bool, relation func(name, other string) bool) bool {
	bases, rest := f.in.anchor(literal)
	var inGit string
	if loose {
		inGit = f.in.inGitDir(literal)
	}
	return f.test(loose, func(name string) bool {
		return inGit != "" && relation(name, inGit) || slices.ContainsFunc(bases, func(base string) bool { return relation(name, path.Join(base, rest)) })
	})
}

// under reports whether the file is literal or lies under it. Deleting a folder deletes all in it.
func (f *file) under(literal string, loose bool) bool {
	return f.compare(literal, loose, func(name, dir string) bool {
		_, inside := cutFolder(name, dir, loose)
		_, around := cutFolder(dir, name, loose)
		return inside || around && loose && f.Tree && !f.Unsure
	})
}

func (f *file) is(literal string, loose bool) bool {
	return (!f.Unsure || !f.Tree) && f.compare(literal, loose, func(name, other string) bool {
		return name == other || loose && strings.EqualFold(name, other)
	})
}

// like spells the file as the pattern does: from the root folder, from "~" or from the project.
func (f *file) like(g *glob, loose bool) bool {
	match := func(name string) bool {
		return g.match(name) || loose && g.match(strings.ToLower(name)) || strings.HasSuffix(f.Path, "/") && g.match(name+"/")
	}
	source := g.source()
	if loose && strings.Contains(source, "..") && match(f.Path) {
		return true
	}
	if f.Unsure && !loose && strings.LastIndexByte(source, '*') == 0 {
		return match(f.Path) // the end of "$DIR/a.md" is sure
	}
	return f.test(loose, func(name string) bool {
		if source == "" || source[0] == '*' || shell.IsAbs(source) {
			roots := f.in.roots()
			rest, inside := cutFolder(name, roots[0], false)
			return match(name) || inside && len(roots) > 1 && match(path.Join(roots[1], rest))
		}
		bases, _ := f.in.anchor(source)
		lead := ""
		if strings.HasPrefix(source, "./") || strings.HasPrefix(source, "~/") {
			lead = source[:2]
		}
		return slices.ContainsFunc(bases, func(base string) bool {
			rest, ok := cutFolder(name, base, loose)
			return ok && match(lead+rest)
		})
	})
}

func (r *request) resolve(name string, limit int) string {
	if len(name) <= limit {
		name = r.disk.Resolve(name)
	}
	return filepath.ToSlash(name)
}

// spellings gives a folder's real name and, if that differs, the one it was given by.
func (r *request) spellings(dir string) []string {
	return slices.Compact([]string{filepath.ToSlash(r.disk.Resolve(dir)), filepath.ToSlash(filepath.Clean(dir))})
}

func (r *request) roots() []string {
	if r.rootNames == nil {
		r.rootNames = r.spellings(r.call.Root)
	}
	return r.rootNames
}

// inGitDir returns where a rule's ".git/…" really is, or "". A linked work tree, and a project in a
// subfolder, have their git directory elsewhere.
func (r *request) inGitDir(literal string) string {
	rest, ok := cutFolder(strings.TrimPrefix(literal, "./"), ".git", false)
	if !ok {
		return ""
	}
	if r.gitDir == nil {
		r.gitDir = new(filepath.ToSlash(r.disk.GitDir(r.call.Root)))
	}
	name := path.Join(*r.gitDir, rest)
	// Some people keep their work trees inside a bare repository.
	if _, holdsProject := cutFolder(r.roots()[0], name, false); holdsProject || *r.gitDir == "" {
		return ""
	}
	return name
}

func (r *request) home() string { return r.disk.Home() }

// anchor splits a rule's path into the folder that it starts from, in each spelling, and the rest.
func (r *request) anchor(literal string) (bases []string, rest string) {
	switch {
	case literal == "~" || strings.HasPrefix(literal, "~/"):
		if r.homeNames == nil {
			r.homeNames = r.spellings(r.home())
		}
		return r.homeNames, literal[1:]
	case shell.IsAbs(literal):
		// macOS keeps /tmp, /etc and /var behind links.
		if r.absolute[literal] == nil {
			if r.absolute == nil {
				r.absolute = map[string][]string{}
			}
			r.absolute[literal] = r.spellings(literal)
		}
		return r.absolute[literal], ""
	}
	return r.roots(), literal
}
