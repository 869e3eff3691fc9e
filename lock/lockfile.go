package lock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
)

// The versions of the lock format: the one that mcpm writes, and the one written here.
const (
	MCPMVersion = 1
	FileVersion = 2
)

const header = "# Written by 'mcpgate lock'. Review it and commit it, but do not edit it.\n"

// A File is mcpm-lock.yaml. It holds no time of writing, so locking again changes nothing.
type File struct {
	// Doc gives the position of any key or value. It is nil in a lock that was not parsed.
	Doc *Doc `yaml:"-"`

	Version int               `yaml:"lockfileVersion"`
	Servers map[string]*Entry `yaml:"servers"`
}

// An Entry is what one server of the manifest resolved to.
type Entry struct {
	// Spec is the [Server.Spec] that the entry was made from. mcpm's entries have none.
	Spec string `yaml:"spec,omitempty"`
	// Version is that of the MCP Registry's listing, for a server named there.
	Version string `yaml:"version,omitempty"`
	// DistTag is the npm tag, other than latest, that the version was taken from.
	DistTag string `yaml:"distTag,omitempty"`

	Artifact `yaml:",inline"`
	Capture  `yaml:",inline"`
	// Overrides holds, by client id, the captures that differ under that client's override.
	Overrides map[string]Capture `yaml:"overrides,omitempty"`

	Trust      *Trust      `yaml:"trust,omitempty"`
	Provenance *Provenance `yaml:"provenance,omitempty"`
}

// An Artifact is the part of an entry that decides what is executed.
type Artifact struct {
	// RegistryType is never [Registry].
	RegistryType Kind `yaml:"registryType,omitempty" json:"registryType"`
	// Identifier is the package, the program, or the image without tag or digest (mcpm's has them).
	Identifier string `yaml:"identifier,omitempty" json:"identifier,omitzero"`
	URL        string `yaml:"url,omitempty" json:"url,omitzero"`
	// PackageVersion is an exact version, or an image's tag.
	PackageVersion string        `yaml:"packageVersion,omitempty" json:"packageVersion,omitzero"`
	NPMIntegrity   *NPMIntegrity `yaml:"npmIntegrity,omitempty" json:"npmIntegrity,omitzero"`
	// ImageDigest is that of an image's index, which covers every platform.
	ImageDigest string `yaml:"imageDigest,omitempty" json:"imageDigest,omitzero"`
	// Bin is the package's program.
	Bin     string   `yaml:"bin,omitempty" json:"bin,omitzero"`
	Listing *Listing `yaml:"listing,omitempty" json:"listing,omitzero"`
	// Deps is the [FileDigest] of the file at [DepsPath].
	Deps string `yaml:"deps,omitempty" json:"deps,omitzero"`
}

// NPMIntegrity is the subresource integrity of an npm package's tarball.
type NPMIntegrity struct {
	NPMVersion string `yaml:"npmVersion" json:"npmVersion"`
	Integrity  string `yaml:"integrity" json:"integrity"`
}

// A Listing is what an MCP Registry entry adds to the launch. Administrators can edit a published
// entry, so it is copied here.
type Listing struct {
	Inputs    `yaml:",inline" json:"inputs"`
	Transport Transport `yaml:"transport,omitempty" json:"transport,omitzero"`
}

// A Capture is the outcome of asking a server for its surface. One field is set.
type Capture struct {
	// Surface is the [FileDigest] of the file at [SurfacePath].
	Surface string `yaml:"surface,omitempty"`
	// NotCaptured says why there is none, in words that are the same on every machine.
	NotCaptured string `yaml:"surfaceNotCaptured,omitempty"`
}

// The reasons for having no surface that count against a server.
const (
	DidNotStart  = "it did not start"
	DidNotAnswer = "it did not answer"
)

// ParseLock reads a lock, mcpm's or ours. Each fault in it is a [finding.InputError].
func ParseLock(file string, data []byte) (*File, error) {
	doc, err := parseYAML(file, data)
	if err != nil {
		return nil, err
	}
	f := &File{Doc: doc}
	_, version, _ := doc.find([]string{"lockfileVersion"})
	switch version.Value {
	case fmt.Sprint(MCPMVersion), fmt.Sprint(FileVersion):
	case "":
		return nil, finding.BadInput(doc.Key(), "the lock has no lockfileVersion", "restore the file from git, or delete it and run 'mcpgate lock'")
	default:
		return nil, finding.BadInput(doc.Value("lockfileVersion"), fmt.Sprintf("unknown lockfileVersion %q", version.Value), "use a newer mcpgate")
	}
	// mcpm accepts unknown keys in its locks.
	if err := decode(doc, f, version.Value != fmt.Sprint(MCPMVersion)); err != nil {
		return nil, err
	}
	v := &validator{doc: doc}
	for _, name := range f.Names() {
		if err := f.Servers[name].settle(name, f.Version); err != nil {
			v.fault(doc.Key("servers", name), "restore the file from git, or delete this entry and run 'mcpgate lock'", "the entry is not valid: %v", err)
		}
	}
	if len(v.errs) > 0 {
		return nil, errors.Join(v.errs...)
	}
	return f, nil
}

// settle checks an entry, and fills in what mcpm leaves implied.
func (e *Entry) settle(name string, version int) error {
	if e == nil {
		return errors.New("it is empty")
	}
	if err := CheckName(name); err != nil {
		return fmt.Errorf("its name is refused: %w", err)
	}
	if version == MCPMVersion {
		*e = Entry{Version: e.Version, Trust: e.Trust, Provenance: e.Provenance, Artifact: Artifact{
			RegistryType: e.RegistryType, Identifier: e.Identifier, URL: e.URL, PackageVersion: e.PackageVersion, NPMIntegrity: e.NPMIntegrity,
		}}
		if e.URL != "" {
			e.RegistryType = URL
		}
	} else if !slices.Contains([]Kind{NPM, PyPI, OCI, URL, Command}, e.RegistryType) {
		return fmt.Errorf("unknown registryType %q", e.RegistryType)
	}
	for _, npmVersion := range e.npmVersions() {
		if e.PackageVersion = cmp.Or(e.PackageVersion, npmVersion); e.PackageVersion != npmVersion {
			return errors.New("its packageVersion and npmVersion differ")
		}
	}
	if version == MCPMVersion && e.RegistryType == OCI {
		return nil
	}
	return CheckTarget(e.RegistryType, cmp.Or(e.URL, e.Identifier))
}

func (e *Entry) npmVersions() []string {
	var versions []string
	if e.NPMIntegrity != nil {
		versions = append(versions, e.NPMIntegrity.NPMVersion)
	}
	if e.Provenance != nil && e.Provenance.NPMVersion != "" {
		versions = append(versions, e.Provenance.NPMVersion)
	}
	return versions
}

// Names returns the names of the locked servers, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.Servers)) }

// Marshal returns the lock as a file of the current version.
func (f *File) Marshal() ([]byte, error) {
	body, err := EncodeYAML(File{Version: FileVersion, Servers: f.Servers})
	return append([]byte(header), body...), err
}

// A LockedFile is a file whose digest an entry holds.
type LockedFile struct {
	Path, Digest string
	// Key is the path of the digest in the lock, for [Doc.Value].
	Key []string
}

// Files returns the dependency lock and the surfaces of the named server's entry.
func (e *Entry) Files(name string) []LockedFile {
	all := []LockedFile{
		{DepsPath(name, e.RegistryType), e.Deps, []string{"servers", name, "deps"}},
		{SurfacePath(name, ""), e.Surface, []string{"servers", name, "surface"}},
	}
	for _, client := range slices.Sorted(maps.Keys(e.Overrides)) {
		all = append(all, LockedFile{SurfacePath(name, client), e.Overrides[client].Surface, []string{"servers", name, "overrides", client, "surface"}})
	}
	return slices.DeleteFunc(all, func(f LockedFile) bool { return f.Path == "" || f.Digest == "" })
}
