package deps

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

const modules = "node_modules/"

// npmProject is the root project, both as package.json and as the lock's "" entry.
type npmProject struct {
	Name         string            `json:"name"`
	Dependencies map[string]string `json:"dependencies"`
	Overrides    map[string]string `json:"overrides,omitempty"`
}

// PackageJSON returns the package.json that 'npm ci' needs beside a package-lock.json.
func PackageJSON(packageLock []byte) ([]byte, error) {
	var file struct {
		Packages map[string]jsontext.Value `json:"packages"`
	}
	var root npmProject
	if err := json.Unmarshal(text.Decode(packageLock), &file); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(file.Packages[""], &root); err != nil {
		return nil, fmt.Errorf("the dependency lock has no root project\nhint: %s", relock)
	}
	return json.Marshal(root, json.Deterministic(true))
}

// An npmReader walks a lock by its tokens, which gives lines and is several times faster than
// decoding into structs. After its first error it reads nothing.
type npmReader struct {
	*jsontext.Decoder
	err error
}

// members calls read with each name in an object. read must consume the value.
func (r *npmReader) members(read func(name string)) {
	if r.token().Kind() != '{' {
		r.err = cmp.Or(r.err, errors.New("an object was expected"))
	}
	for r.err == nil && r.PeekKind() != '}' {
		if name := r.token().String(); r.err == nil {
			read(name)
		}
	}
	r.token()
}

func (r *npmReader) token() (t jsontext.Token) {
	if r.err == nil {
		t, r.err = r.ReadToken()
	}
	return t
}

func (r *npmReader) skip() { r.err = r.SkipValue() }

func (r *npmReader) text() string {
	t := r.token()
	if t.Kind() != '"' {
		r.err = cmp.Or(r.err, errors.New("a string was expected"))
	}
	return t.String()
}

// truthy reads a flag as JavaScript would, erring towards true.
func (r *npmReader) truthy() bool {
	kind := r.PeekKind()
	r.skip()
	return kind != 'f' && kind != 'n'
}

func parseNPM(file string, data []byte) (*Tree, error) {
	t := &Tree{File: file, Kind: lock.NPM}
	t.Packages = slices.Grow(t.Packages, min(bytes.Count(data, []byte(`"`+modules)), 4096))
	r := &npmReader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	line, counted := 1, 0
	lineNow := func() int {
		offset := int(r.InputOffset())
		line, counted = line+bytes.Count(data[counted:offset], []byte("\n")), offset
		return line
	}
	var version string
	var root *Package
	bundlers := map[string]bool{}
	r.members(func(key string) {
		switch key {
		case "lockfileVersion":
			version = r.token().String()
		case "packages":
			r.members(func(path string) {
				p := Package{Path: path, Line: lineNow()}
				bundles := r.entry(&p)
				if path == "" {
					root = new(p)
					return
				}
				if bundles {
					bundlers[path] = true
				}
				if t.Packages = append(t.Packages, p); len(t.Packages) > maxPackages {
					r.err = errTooMany(file, p.Line)
				}
			})
		default:
			r.skip()
		}
	})
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](r.err); ok {
		r.err = syntax.Err
	}
	switch {
	case len(t.Packages) > maxPackages:
		return nil, r.err
	case r.err != nil:
		return nil, finding.BadInput(finding.Span{File: file, Line: lineNow()}, "not a package-lock.json: "+r.err.Error(), relock)
	case version != "3" || root == nil:
		return nil, finding.BadInput(finding.Span{File: file, Line: 1}, "not a package-lock.json of version 3", relock)
	}
	for i := range t.Packages {
		p := &t.Packages[i]
		p.Direct = slices.Contains(root.Requires, strings.TrimPrefix(p.Path, modules))
		p.Bundled = p.Bundled && under(bundlers, p.Path)
		if p.Unpinned == "" && !p.Bundled && !slices.ContainsFunc(p.Hashes, strongSRI) {
			p.Unpinned = noHash
		}
	}
	return t, nil
}

// entry fills p in, and reports whether the package bundles others.
func (r *npmReader) entry(p *Package) (bundles bool) {
	foreign := !strings.HasPrefix(p.Path, modules) || !fs.ValidPath(p.Path) || strings.Contains(p.Path, `\`)
	p.Name = p.Path
	if i := strings.LastIndex(p.Path, modules); i >= 0 {
		p.Name = p.Path[i+len(modules):]
	}
	r.members(func(key string) {
		switch key {
		case "name":
			p.Name = r.text()
		case "version":
			p.Version = r.text()
		case "integrity":
			p.Hashes = strings.Fields(r.text())
		case "resolved", "link":
			foreign = r.truthy() || foreign
		case "hasInstallScript":
			p.InstallScript = r.truthy()
		case "inBundle":
			p.Bundled = r.truthy()
		case "bundleDependencies":
			bundles = r.truthy()
		case "dependencies", "optionalDependencies", "peerDependencies":
			r.members(func(name string) { p.Requires = append(p.Requires, name); r.skip() })
		case "bin":
			p.Bins = map[string]string{}
			r.members(func(name string) { p.Bins[name] = r.text() })
		default:
			r.skip()
		}
	})
	if foreign || !plainVersion(p.Version) {
		p.Unpinned = notRegistry
	}
	return bundles
}

// under reports whether path lies inside one of the folders.
func under(folders map[string]bool, path string) bool {
	for i := range len(path) {
		if path[i] == '/' && folders[path[:i]] {
			return true
		}
	}
	return false
}

// strongSRI decodes the digest too, since npm drops a hash that it cannot read and then checks nothing.
func strongSRI(hash string) bool {
	algorithm, digest, _ := strings.Cut(hash, "-")
	sum, err := base64.StdEncoding.DecodeString(digest)
	return err == nil && strong(algorithm, sum)
}
