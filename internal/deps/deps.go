// Package deps reads and makes a server's dependency lock, in its ecosystem's own format:
//
//	package-lock.json  npm's version 3, without "resolved" addresses
//	requirements.txt   name==version, each with its hashes, for every platform
//
// Neither holds a path or a registry's address. npm's root project is not stored, since
// [PackageJSON] derives it. A requirements.txt begins with two comments: [Tree.Python], and what
// was asked for.
package deps

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// A Tree is a parsed dependency lock.
type Tree struct {
	File string
	// Kind is [lock.NPM] or [lock.PyPI].
	Kind lock.Kind
	// Packages are in the file's order. One name can appear at several versions.
	Packages []Package
	// Python is the versions of Python that a PyPI tree was made for, such as ">=3.10".
	Python string

	routed  sync.Once
	parents map[string]*Package
}

// A Package is one entry of a dependency lock.
type Package struct {
	// Name is the registry's: an npm alias is resolved, and a PyPI name is normalised.
	Name, Version string
	// Path is where npm installs it, such as node_modules/a/node_modules/b.
	Path string
	// Hashes are as the file spells them: "sha512-" and base64 for npm, "sha256:" and hex for PyPI.
	Hashes []string
	// Direct says that the manifest asked for it, as the server or under with.
	Direct bool
	// Bundled says that it arrives inside another package's tarball, whose hash covers it.
	Bundled       bool
	InstallScript bool
	// Requires names the packages that it depends on.
	Requires []string
	// Bins maps an npm package's programs to their files.
	Bins map[string]string
	Line int
	// Unpinned, if set, says why the entry does not fix what is installed. It reads on from the name.
	Unpinned string
}

const (
	noHash      = "has no strong integrity hash"
	notRegistry = "comes from git, a URL or a folder, and not from the registry"
	relock      = "restore the file from git, or run 'mcpgate lock'"
)

// Parse reads the dependency lock that has that file name. A fault in it is a [finding.InputError].
func Parse(file string, data []byte) (*Tree, error) {
	if path.Ext(file) == ".json" {
		return parseNPM(file, text.Decode(data))
	}
	t := parseRequirements(file, string(text.LF(data)))
	if len(t.Packages) > maxPackages {
		return nil, errTooMany(file, t.Packages[maxPackages].Line)
	}
	return t, nil
}

// maxPackages bounds the memory that a tree takes. Large ones have a thousand.
const maxPackages = 50_000

func errTooMany(file string, line int) error {
	return finding.BadInput(finding.Span{File: file, Line: line}, fmt.Sprintf("more than the limit of %d packages", maxPackages), relock)
}

// Span returns the line on which a package's entry begins.
func (t *Tree) Span(p Package) finding.Span { return finding.Span{File: t.File, Line: p.Line} }

// Direct returns the named package that the manifest asked for, or nil.
func (t *Tree) Direct(name string) *Package {
	if t.Kind == lock.PyPI {
		name = NormalName(name)
	}
	if i := slices.IndexFunc(t.Packages, func(p Package) bool { return p.Direct && p.Name == name }); i >= 0 {
		return &t.Packages[i]
	}
	return nil
}

// CheckPinned returns an error for each entry that does not fix what is installed. Call it before
// installing: npm takes an entry without a hash and says nothing.
func (t *Tree) CheckPinned() error {
	var errs []error
	for _, p := range t.Packages {
		if p.Unpinned != "" {
			errs = append(errs, finding.BadInput(t.Span(p), fmt.Sprintf("%q %s", p.Name, p.Unpinned), relock))
		}
	}
	return errors.Join(errs...)
}

// NormalName returns a PyPI name in the form in which names are compared (PEP 503).
func NormalName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

// plainVersion reports whether s could be a version, and could not be a range, a path or an address.
func plainVersion(s string) bool {
	return s != "" && '0' <= s[0] && s[0] <= '9' && !strings.ContainsAny(s, " \t/\\:*@|,<>=") &&
		!strings.HasSuffix(s, ".tgz") && !strings.Contains(s, ".tar")
}

func strong(algorithm string, sum []byte) bool {
	return algorithm == "sha256" && len(sum) == 32 || algorithm == "sha384" && len(sum) == 48 || algorithm == "sha512" && len(sum) == 64
}
