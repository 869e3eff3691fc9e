// Package trust concludes from what is known of a server: [Subject.Assess] gives its score, in mcpm's
// arithmetic, and [Subject.Judge] holds it to the manifest's policy. Neither does any I/O.
//
// The score is the sum of four parts. A finding costs 20, 10, 5 or 2 points, from critical to low.
//
//	health check   30 if the surface was captured, 0 if the server failed, 15 if it was not tried
//	static scan    40, less the cost of the findings here
//	external scan  20, less the cost of the scanner's findings; out of the total if there is no scanner
//	registry       4 for an active listing, 3 for a release over 30 days old; 0 with a high or critical finding
//
// A server is safe from 80% of the total, and risky under 50%. Advisories do not move the score.
package trust

import (
	"cmp"
	"errors"
	"io/fs"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/osv"
	"github.com/mcpgate/mcpgate/lock"
)

// A Subject is all that is known of one server. What is not known is left zero.
type Subject struct {
	Name string
	// Span is where the server is declared.
	Span   finding.Span
	Server *lock.Server
	// Entry is never nil. For a server that is not locked it holds what the manifest says.
	Entry *lock.Entry
	// Tree is nil for a kind that has none. Partial says that it has only the server's own package.
	Tree    *deps.Tree
	Partial bool
	// Surface is the surface file.
	Surface []byte
	// Prose is what its listing says, where that is about to be shown to a model or published.
	Prose []Prose

	// Published is when the release came out, and Status is that of its listing in the MCP Registry.
	Published time.Time
	Status    string
	// Dates are when dependencies came out, by NAME@VERSION.
	Dates      map[string]time.Time
	Advisories []osv.Advisory
	// Scan is nil if no external scanner is set.
	Scan *Scan
	// Previous is the score that policy.blockOnScoreDrop compares with.
	Previous *lock.Trust
	// Unstarted says that the health check is still to come, so that the score cannot be judged yet.
	Unstarted bool
	// Err is why advisories or dates are missing.
	Err error

	scan *surfaceScan
}

// Load reads what a project's files say of a server that is declared or locked. The dates and the
// previous score are the lock's word. A locked file that is absent or edited is the gate's to report.
func Load(files lock.Files, stack lock.Stack, name string) (*Subject, error) {
	s := &Subject{Name: name, Server: cmp.Or(stack.Manifest.Servers[name], &lock.Server{}), Entry: stack.Entry(name), scan: &surfaceScan{}}
	if stack.Manifest.Doc != nil {
		s.Span = stack.Manifest.Doc.Key("servers", name)
	} else if stack.Lock != nil && stack.Lock.Doc != nil {
		s.Span = stack.Lock.Doc.Key("servers", name)
	}
	e := s.Entry
	if e == nil {
		s.Entry = &lock.Entry{Artifact: lock.Artifact{RegistryType: s.Server.Kind(), Identifier: s.Server.Target(), URL: s.Server.URL}}
		return s, nil
	}
	packaged := e.RegistryType == lock.NPM || e.RegistryType == lock.PyPI
	if s.Previous = e.Trust; e.Trust != nil && (packaged || s.listed()) {
		s.Published, _ = time.Parse(time.RFC3339, e.Trust.PublishedAt)
		s.Status = e.Trust.Status
	}
	read := func(name, digest string) ([]byte, error) {
		if digest == "" {
			return nil, nil
		}
		data, err := files.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return data, err
	}
	var err error
	if s.Surface, err = read(lock.SurfacePath(name, ""), e.Surface); err != nil || !packaged {
		return s, err
	}
	file := lock.DepsPath(name, e.RegistryType)
	data, err := read(file, e.Deps)
	if data != nil {
		s.Tree, err = deps.Parse(file, data)
		return s, err
	}
	own := deps.Package{Name: e.Identifier, Version: e.PackageVersion, Line: s.Span.Line, Direct: true}
	if e.RegistryType == lock.PyPI {
		own.Name = deps.NormalName(own.Name)
	}
	s.Tree, s.Partial = &deps.Tree{File: s.Span.File, Kind: e.RegistryType, Packages: []deps.Package{own}}, true
	return s, err
}

// listed reports whether the server's name is one in the MCP Registry, and not a mere label.
func (s *Subject) listed() bool { return s.Server.Kind() == lock.Registry }

// Unscanned says why no advisory can be known for the server, or for its dependencies, if that is so.
func (s *Subject) Unscanned() string {
	switch kind := s.Entry.RegistryType; {
	case s.Partial:
		return "no dependency lock"
	case s.Tree != nil:
		return ""
	case kind == lock.OCI:
		return "an image"
	case kind == lock.URL:
		return "a remote server"
	case kind == lock.Command:
		return "a local command"
	}
	return "not locked"
}
