package publish

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/lock"
)

// The registry's limits, in bytes.
const (
	maxString  = 4096
	maxListing = 128 << 10
)

// faults holds the listing to the registry's schema and limits. The rules are written out, since a
// schema validator would slow the start of every command, and could name no line of the file.
// They quote no value, which may be a secret.
func (d *Draft) faults() (faults []error) {
	fault := func(key, cause, hint string) {
		faults = append(faults, finding.BadInput(d.doc.Value(strings.Split(key, ".")...), key+" "+cause, hint))
	}
	length := func(key, value string, most int) {
		if n := utf8.RuneCountInString(value); n > most {
			fault(key, fmt.Sprintf("has %d characters, and the registry takes %d", n, most), "shorten it")
		}
	}
	address := func(key, value string) {
		if !isWebAddress(value) {
			fault(key, "is not a web address", "write it whole, as in https://example.com/notes, with spaces and accents percent-encoded")
		}
	}
	s, p := d.Server, d.Server.Packages[0]

	if !regexp.MustCompile(`^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$`).MatchString(s.Name) {
		fault("name", "must be a namespace, a slash and a name", "for GitHub's sign-in, write io.github.OWNER/NAME")
	}
	length("name", s.Name, 200)
	if strings.TrimSpace(s.Description) == "" {
		fault("description", "is missing", "say in one sentence what the server does")
	}
	length("description", s.Description, maxProse)
	length("title", s.Title, maxProse)
	switch {
	case s.Version == "":
		fault("version", "is missing", "set it here, or in package.json or pyproject.toml")
	case !isOneVersion(s.Version):
		fault("version", "must be one version, not a range or latest", "write it as in 1.4.2")
	}
	length("version", s.Version, 255)
	if s.WebsiteURL != "" {
		address(d.websiteKey(), s.WebsiteURL)
	}
	if s.Repository != nil {
		if address("repository.url", s.Repository.URL); s.Repository.Source == "" {
			fault("repository.source", "is missing", "name the service, as in github")
		}
	}

	name := p.Identifier
	if p.RegistryType == lock.OCI {
		name, _ = lock.SplitImage(name)
	}
	if !slices.Contains([]lock.Kind{lock.NPM, lock.PyPI, lock.OCI}, p.RegistryType) {
		fault("package.registryType", "must be npm, pypi or oci", "name the registry that has the package")
	} else if err := lock.CheckTarget(p.RegistryType, name); err != nil {
		fault("package.identifier", "is "+err.Error(), "write the name under which the package is published")
	}
	switch t := p.Transport; {
	case t.Type == "stdio" && t.URL != "":
		fault("transport.url", "means nothing for stdio", "remove it, or set transport.type")
	case t.Type == "stdio":
	case t.Type != "streamable-http" && t.Type != "sse":
		fault("transport.type", "must be stdio, streamable-http or sse", "most packages speak stdio")
	case !regexp.MustCompile(`^https?://[^\s\pZ\v\x{feff}]+$`).MatchString(t.URL):
		fault("transport.url", "must be the address at which the package listens", "write it as in http://localhost:3000/mcp")
	}
	seen := map[string]bool{}
	for i, v := range p.Variables {
		key := fmt.Sprintf("environmentVariables.%d.name", i)
		if v.Name == "" || strings.ContainsAny(v.Name, "= \t\r\n") {
			fault(key, "is not the name of a variable", "write it as in NOTES_TOKEN")
		} else if seen[v.Name] {
			fault(key, "is that of an earlier variable", "keep one of them")
		}
		seen[v.Name] = true
	}

	for _, f := range d.fields() {
		if len(f.text) > maxString {
			fault(strings.Join(f.path, "."), fmt.Sprintf("has %d bytes, and the registry takes %d", len(f.text), maxString), "shorten it")
		}
	}
	if len(d.body) > maxListing {
		faults = append(faults, finding.BadInput(finding.Span{File: FileName},
			fmt.Sprintf("the listing is over the registry's limit of %d KiB", maxListing>>10), "shorten the variables and arguments"))
	}
	return faults
}

// isOneVersion takes 1.4 too, which npm reads as a range and Python as a version.
func isOneVersion(v string) bool {
	r, isNPM := version.NPM(v)
	wild := isNPM && !r.Exact && strings.ContainsAny(v, "xX")
	return v != lock.Latest && !wild && !strings.ContainsAny(v, "^~<>=*|") && !strings.ContainsFunc(v, unicode.IsSpace)
}

// isWebAddress is stricter than url.Parse, as the schema's "uri" is.
func isWebAddress(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Hostname() != "" && regexp.MustCompile(`^https?://([-\w.~:/?#@!$&'()*+,;=]|%[[:xdigit:]]{2})+$`).MatchString(s)
}
