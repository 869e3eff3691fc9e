// Package publish turns a .mcpm-publish.yaml into a listing, checks it, and sends it to the MCP Registry.
//
// The file says what is published and never where: every address that gets a token comes from the
// command line, the environment or the user's setting.
package publish

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/lock"
)

// FileName is mcpm's.
const FileName = ".mcpm-publish.yaml"

const schemaURL = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"

// maxProse is the most characters that the schema allows a title or a description.
const maxProse = 100

// A file is a parsed [FileName].
type file struct {
	Name        string      `yaml:"name"`
	Title       string      `yaml:"title,omitempty"`
	Description string      `yaml:"description"`
	Version     string      `yaml:"version,omitempty"`
	Homepage    string      `yaml:"homepage,omitempty"`
	WebsiteURL  string      `yaml:"websiteUrl,omitempty"`
	Repository  *Repository `yaml:"repository,omitempty"`
	// Tags are read and never sent: the registry has none.
	Tags    []string `yaml:"tags,omitempty"`
	Package struct {
		RegistryType lock.Kind `yaml:"registryType"`
		Identifier   string    `yaml:"identifier"`
	} `yaml:"package"`
	Transport        Transport  `yaml:"transport,omitempty"`
	RuntimeHint      string     `yaml:"runtimeHint,omitempty"`
	RuntimeArguments []string   `yaml:"runtimeArguments,omitempty"`
	PackageArguments []string   `yaml:"packageArguments,omitempty"`
	Variables        []Variable `yaml:"environmentVariables,omitempty"`
}

// A Server is the registry's server.json, as far as the file can fill one in.
type Server struct {
	Schema      string      `json:"$schema"`
	Name        string      `json:"name"`
	Title       string      `json:"title,omitzero"`
	Description string      `json:"description"`
	Version     string      `json:"version"`
	WebsiteURL  string      `json:"websiteUrl,omitzero"`
	Repository  *Repository `json:"repository,omitzero"`
	Packages    [1]Package  `json:"packages"`
}

// A Repository is where the publisher says that the source is.
type Repository struct {
	Source string `yaml:"source" json:"source"`
	URL    string `yaml:"url" json:"url"`
}

// A Package is what a client installs. An image has its version in its identifier.
type Package struct {
	RegistryType     lock.Kind  `json:"registryType"`
	Identifier       string     `json:"identifier"`
	Version          string     `json:"version,omitzero"`
	Transport        Transport  `json:"transport"`
	RuntimeHint      string     `json:"runtimeHint,omitzero"`
	RuntimeArguments []Argument `json:"runtimeArguments,omitempty"`
	PackageArguments []Argument `json:"packageArguments,omitempty"`
	Variables        []Variable `json:"environmentVariables,omitempty"`
}

// A Transport is how a client talks to the package once it runs.
type Transport struct {
	Type string `yaml:"type" json:"type"`
	URL  string `yaml:"url,omitempty" json:"url,omitzero"`
}

// An Argument is one word of a command line.
type Argument struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// A Variable is one that the server reads from its environment.
type Variable struct {
	Name        string `yaml:"name" json:"name"`
	Description string `yaml:"description" json:"description,omitzero"`
	Required    bool   `yaml:"isRequired" json:"isRequired,omitzero"`
	Secret      bool   `yaml:"isSecret" json:"isSecret,omitzero"`
	Default     string `yaml:"default" json:"default,omitzero"`
}

// A Draft is a listing that fits the registry's schema.
type Draft struct {
	Server Server

	body []byte
	doc  *lock.Doc
	// own is the package in the same folder.
	own ownPackage
}

// ErrRefused matches the error for a listing that the checks here, or the registry, turn down.
var ErrRefused = errors.New("cannot publish")

// Load reads the [FileName] among files.
func Load(files lock.Files) (*Draft, error) {
	data, err := files.ReadFile(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no %s here\nhint: run 'mcpgate publish scaffold' in the server's folder", FileName)
	} else if err != nil {
		return nil, err
	}
	var f file
	d := &Draft{}
	if d.doc, err = lock.DecodeYAML(FileName, data, &f); err != nil {
		return nil, err
	}
	// With a version given, the package's own file only serves a note.
	if d.own, err = readOwn(files, f.Package.RegistryType); err != nil && f.Version == "" {
		return nil, err
	}
	d.Server = f.server(cmp.Or(f.Version, d.own.version))
	if d.body, err = json.Marshal(d.Server); err != nil {
		return nil, err
	}
	if faults := d.faults(); faults != nil {
		return nil, fmt.Errorf("%w: the listing is not valid\n%w", ErrRefused, errors.Join(faults...))
	}
	return d, nil
}

func (f *file) server(version string) Server {
	p := Package{
		RegistryType: f.Package.RegistryType, Identifier: f.Package.Identifier, Version: version,
		Transport: Transport{cmp.Or(f.Transport.Type, "stdio"), f.Transport.URL}, RuntimeHint: f.RuntimeHint,
		RuntimeArguments: positional(f.RuntimeArguments), PackageArguments: positional(f.PackageArguments), Variables: f.Variables,
	}
	if p.RegistryType == lock.OCI {
		if _, tag := lock.SplitImage(p.Identifier); tag == "" {
			p.Identifier += ":" + version
		}
		p.Version = ""
	}
	return Server{
		Schema: schemaURL, Name: f.Name, Title: f.Title, Description: f.Description, Version: version,
		WebsiteURL: cmp.Or(f.WebsiteURL, f.Homepage), Repository: f.Repository, Packages: [1]Package{p},
	}
}

func positional(words []string) (arguments []Argument) {
	for _, word := range words {
		arguments = append(arguments, Argument{"positional", word})
	}
	return arguments
}

// A field is a text that is sent, and its path in the file.
type field struct {
	path []string
	text string
}

func (d *Draft) websiteKey() string {
	if d.doc.Has("websiteUrl") {
		return "websiteUrl"
	}
	return "homepage"
}

// fields returns every text that is sent.
func (d *Draft) fields() (all []field) {
	add := func(text string, path ...string) { all = append(all, field{path, text}) }
	s, p := d.Server, d.Server.Packages[0]
	add(s.Name, "name")
	add(s.Title, "title")
	add(s.Description, "description")
	add(s.Version, "version")
	add(s.WebsiteURL, d.websiteKey())
	if s.Repository != nil {
		add(s.Repository.Source, "repository", "source")
		add(s.Repository.URL, "repository", "url")
	}
	add(p.Identifier, "package", "identifier")
	add(p.Transport.URL, "transport", "url")
	add(p.RuntimeHint, "runtimeHint")
	for i, a := range p.RuntimeArguments {
		add(a.Value, "runtimeArguments", fmt.Sprint(i))
	}
	for i, a := range p.PackageArguments {
		add(a.Value, "packageArguments", fmt.Sprint(i))
	}
	for i, v := range p.Variables {
		add(v.Name, "environmentVariables", fmt.Sprint(i), "name")
		add(v.Description, "environmentVariables", fmt.Sprint(i), "description")
		add(v.Default, "environmentVariables", fmt.Sprint(i), "default")
	}
	return all
}
