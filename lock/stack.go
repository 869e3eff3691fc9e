package lock

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// Files reads a project's files by their slash-separated names, relative to its root.
type Files interface {
	// ReadFile's error matches [fs.ErrNotExist] for a file that is absent, and for no other.
	ReadFile(name string) ([]byte, error)
}

// A Stack is a manifest with its lock.
type Stack struct {
	Manifest *Manifest
	// Lock is nil if there is none.
	Lock *File
}

// LoadManifest reads the named manifest. The error for an absent one matches [fs.ErrNotExist].
func LoadManifest(files Files, name string) (*Manifest, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return ParseManifest(name, data)
}

// Load reads the named manifest and its lock. The error for an absent manifest matches [fs.ErrNotExist].
func Load(files Files, manifest string) (Stack, error) {
	m, err := LoadManifest(files, manifest)
	if err != nil {
		return Stack{}, err
	}
	s := Stack{Manifest: m}
	data, err := files.ReadFile(PathFor(manifest))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		s.Lock, err = ParseLock(PathFor(manifest), data)
	}
	return s, err
}

// Entry returns the named server's lock entry, or nil.
func (s Stack) Entry(name string) *Entry {
	if s.Lock == nil {
		return nil
	}
	return s.Lock.Servers[name]
}

// Kind returns what the named server, which must be declared, is. A Registry name is what it was locked as.
func (s Stack) Kind(name string) Kind {
	if entry := s.Entry(name); entry != nil {
		return entry.RegistryType
	}
	return s.Manifest.Servers[name].Kind()
}

// The reasons why a declared server has no [Pinned] form.
var (
	ErrUnmanaged = errors.New("is unmanaged")
	ErrNotLocked = errors.New("is not in the lock")
	ErrStale     = errors.New("has changed since it was locked")
)

// Pinned returns the named server as one client starts it, or as none in particular does if client is "".
func (s Stack) Pinned(name, client string) (*Pinned, error) {
	server, err := s.Manifest.Server(name)
	if err != nil {
		return nil, err
	}
	entry := s.Entry(name)
	switch {
	case server.Unmanaged != "":
		return nil, fmt.Errorf("server %q %w\nhint: remove its 'unmanaged' line from the manifest, and run 'mcpgate lock'", name, ErrUnmanaged)
	case entry == nil:
		return nil, fmt.Errorf("server %q %w\nhint: run 'mcpgate lock'", name, ErrNotLocked)
	case s.Lock.Version == MCPMVersion:
		return nil, fmt.Errorf("server %q is locked in mcpm's format\nhint: run 'mcpgate lock', which keeps its version", name)
	case entry.Spec != server.Spec():
		return nil, fmt.Errorf("server %q %w\nhint: run 'mcpgate lock'", name, ErrStale)
	case entry.Satisfies(server) != nil || entry.Deps == "" && DepsPath(name, entry.RegistryType) != "":
		// Anyone can compute a spec, so one that matches does not vouch for the rest of the entry.
		return nil, fmt.Errorf("server %q %w: its lock entry was edited\nhint: run 'mcpgate lock'", name, ErrStale)
	}
	return s.Manifest.Pin(name, client, entry), nil
}

// Find returns the form of the named server that has the pin, or nil if no client's has it.
func (s Stack) Find(name, pin string) (*Pinned, error) {
	p, err := s.Pinned(name, "")
	if err != nil || p.Pin() == pin {
		return p, err
	}
	for _, client := range s.Manifest.Servers[name].Variants() {
		if p := s.Manifest.Pin(name, client, s.Entry(name)); p.Pin() == pin {
			return p, nil
		}
	}
	return nil, nil
}

// Pinned is all that decides what is executed for one server and client, and what the model reads of it.
type Pinned struct {
	Name string `json:"name"`
	// Source is the manifest's. For a Registry name it has no target, so go by the artifact.
	Source   Source   `json:"source"`
	Artifact Artifact `json:"artifact"`
	// Inputs are the listing's, then the manifest's, then the client's override.
	Inputs       Inputs       `json:"inputs"`
	AllowScripts bool         `json:"allowScripts,omitzero"`
	Confine      Confine      `json:"confine,omitzero"`
	Permissions  *Permissions `json:"permissions,omitzero"`
	OAuth        *OAuth       `json:"oauth,omitzero"`
	// Surface is the digest of the file at SurfacePath, or "" if none was captured.
	Surface     string `json:"surface,omitzero"`
	SurfacePath string `json:"-"`
}

// Pin joins the named server, which must be declared, with an entry that was made for it.
func (m *Manifest) Pin(name, client string, entry *Entry) *Pinned {
	server := m.Servers[name]
	p := &Pinned{
		Name: name, Source: server.Source, Artifact: entry.Artifact, Inputs: server.For(client).Inputs,
		AllowScripts: server.AllowScripts, Confine: m.Confinement(server),
		Permissions: server.Permissions, OAuth: server.OAuth,
		Surface: entry.Surface, SurfacePath: SurfacePath(name, ""),
	}
	if listing := entry.Listing; listing != nil {
		own := p.Inputs
		p.Inputs = listing.over(own)
		p.Inputs.Args = slices.Concat(listing.Args, own.Args)
		p.Source.Transport = cmp.Or(p.Source.Transport, listing.Transport)
	}
	if capture, differs := entry.Overrides[client]; differs {
		p.Surface, p.SurfacePath = capture.Surface, SurfacePath(name, client)
	}
	return p
}

// Pin returns the digest that 'mcpgate run' is given: that of p as canonical JSON.
func (p *Pinned) Pin() string { return digestOf(p) }

// Variables returns, sorted, the environment variables that starting the server reads.
func (p *Pinned) Variables() []string {
	var names []string
	for name, env := range p.Inputs.Env {
		if env.Value == nil {
			names = append(names, name)
		}
	}
	for _, part := range p.References() {
		if part.Scope == Environment {
			names = append(names, part.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// References returns every reference in the server's templates.
func (p *Pinned) References() []Part {
	var parts []Part
	for _, s := range append(p.Inputs.Templates(), p.Artifact.URL, p.Source.Command) {
		parts = append(parts, ParseTemplate(s)...)
	}
	return slices.DeleteFunc(parts, func(part Part) bool { return part.Scope == Text })
}

// LoadSurface reads the server's committed surface, and checks it against the lock.
// It returns nil if none was captured.
func (p *Pinned) LoadSurface(files Files) (*Surface, error) {
	data, err := p.ReadSurface(files)
	if err != nil {
		return nil, err
	}
	return p.ParseSurface(data)
}

// ReadSurface is the first half of [Pinned.LoadSurface], for a caller that may not need the second.
func (p *Pinned) ReadSurface(files Files) ([]byte, error) {
	if p.Surface == "" {
		return nil, nil
	}
	return ReadLocked(files, p.SurfacePath, p.Surface)
}

// ParseSurface parses what [Pinned.ReadSurface] returned.
func (p *Pinned) ParseSurface(data []byte) (*Surface, error) {
	if p.Surface == "" {
		return nil, nil
	}
	return ParseSurface(p.SurfacePath, data)
}

// ReadLocked reads a file that must have the digest which the lock holds of it.
func ReadLocked(files Files, name, digest string) ([]byte, error) {
	data, err := files.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err != nil || FileDigest(name, data) != digest {
		return nil, fmt.Errorf("%s %w\nhint: restore it from git, or run 'mcpgate lock' and review the change", name, ErrEdited)
	}
	return data, nil
}

// ErrEdited means that a surface or a dependency lock is absent, or is not the one that was locked.
var ErrEdited = errors.New("is missing or does not match the lock")
