package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/lock"
)

// A Row says what an entry starts, in the entry's own words. One of Package, URL and Command is set.
type Row struct {
	Name     string    `json:"name"`
	Kind     lock.Kind `json:"kind"`
	Package  string    `json:"package,omitzero"`
	URL      string    `json:"url,omitzero"`
	Command  *string   `json:"command,omitzero"`
	Version  *string   `json:"version"`
	Disabled bool      `json:"disabled,omitzero"`
}

// key orders rows by name, kind, target and version, with enabled ones first.
func (r Row) key() []string {
	value := func(s *string) string { return *cmp.Or(s, new("")) }
	disabled := ""
	if r.Disabled {
		disabled = "disabled"
	}
	return []string{r.Name, string(r.Kind), r.Package + r.URL + value(r.Command), value(r.Version), disabled}
}

// rows returns the candidates' labels, sorted, and each once.
func rows(candidates []*candidate) []Row {
	var all []Row
	for _, c := range candidates {
		all = append(all, c.label)
	}
	slices.SortFunc(all, func(a, b Row) int { return slices.Compare(a.key(), b.key()) })
	return slices.CompactFunc(all, func(a, b Row) bool { return slices.Equal(a.key(), b.key()) })
}

// labelPackage records the package that a runner was given.
func (c *candidate) labelPackage(kind lock.Kind, name, version string) {
	c.label.Kind, c.label.Package = kind, mask(name)
	if version != "" {
		c.label.Version = new(mask(version))
	}
	if strings.Contains(name+version, "${") {
		c.refuse("a variable chooses its package or version")
	}
	if version != "latest" {
		c.source.Version = version
	}
}

// mask hides the secrets in s, except for a stand-in that calls itself an example.
func mask(s string) string {
	for _, part := range lock.ParseTemplate(s) {
		if part.Default != nil && len(detect.Secrets(part.Name, *part.Default)) > 0 {
			s = strings.ReplaceAll(s, *part.Default, "[redacted]")
		}
	}
	for _, secret := range slices.Backward(detect.Secrets("", s)) {
		if !strings.HasPrefix(s[secret.Start:secret.End], "example-") {
			s = s[:secret.Start] + "[redacted]" + s[secret.End:]
		}
	}
	return s
}
