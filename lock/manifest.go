package lock

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/internal/text"
)

// ManifestVersion is the one version of the manifest format.
const ManifestVersion = "1"

// A Manifest is mcpm.yaml.
type Manifest struct {
	// Doc gives the position of any key or value. It is nil in a manifest that was not parsed.
	Doc *Doc `yaml:"-"`

	Version string `yaml:"version"`
	// Clients are the ids of the clients whose configs are written. Nil means those that have one.
	Clients Words              `yaml:"clients,omitempty,flow"`
	Policy  Policy             `yaml:"policy,omitempty"`
	Servers map[string]*Server `yaml:"servers"`
	Waivers []Waiver           `yaml:"waivers,omitempty"`
}

// ParseManifest reads a manifest. Each fault in it is a [finding.InputError].
func ParseManifest(file string, data []byte) (*Manifest, error) {
	m := &Manifest{}
	var err error
	if m.Doc, err = DecodeYAML(file, data, m); err != nil {
		return nil, err
	}
	if m.Servers == nil {
		m.Servers = map[string]*Server{}
	}
	if err := m.validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// Marshal returns the manifest as a new file, without comments.
func (m *Manifest) Marshal() ([]byte, error) { return EncodeYAML(m) }

// Names returns the names of the servers, sorted.
func (m *Manifest) Names() []string { return slices.Sorted(maps.Keys(m.Servers)) }

// Server returns the named server, or an error that suggests the nearest name.
func (m *Manifest) Server(name string) (*Server, error) {
	if s := m.Servers[name]; s != nil {
		return s, nil
	}
	if near := text.NearestName(name, m.Names()); near != "" {
		return nil, fmt.Errorf("the manifest has no server %q\nhint: did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("the manifest has no server %q\nhint: 'mcpgate list' shows its servers; a new one goes under 'servers:'", name)
}

// AddClients makes the manifest's clients those that it had, and more. Its servers stay with the clients that they had.
func (m *Manifest) AddClients(had, more []string) {
	m.Clients = slices.Clone(had)
	for _, id := range more {
		if !slices.Contains(m.Clients, id) {
			m.Clients = append(m.Clients, id)
		}
	}
	for _, s := range m.Servers {
		if s.Clients == nil && len(had) > 0 && len(m.Clients) > len(had) {
			s.Clients = slices.Clone(had)
		}
	}
}

// Words is a list in which absent (nil) and empty differ.
type Words []string

// IsZero tells encoders to leave out only an absent list.
func (w Words) IsZero() bool { return w == nil }
