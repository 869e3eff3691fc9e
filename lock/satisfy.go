package lock

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/mcpgate/mcpgate/internal/version"
)

// Latest is the version that stands for whichever a registry calls its latest.
const Latest = "latest"

// Satisfies returns nil if the entry, mcpm's or ours, is of the server's source and within its
// version, and otherwise an error that says how they differ. Where a tag points cannot be known
// offline, so any version that was taken from it satisfies it.
func (e *Entry) Satisfies(s *Server) error {
	kind, locked := s.Kind(), e.PackageVersion
	switch {
	case kind == Registry && e.Version == "":
		return fmt.Errorf("the manifest names a server in the MCP Registry, but the lock has one from %s", e.RegistryType)
	case kind == Registry:
		locked = e.Version
	case e.Version != "":
		return fmt.Errorf("the manifest has a server from %s, but the lock has one from the MCP Registry", kind)
	case e.RegistryType != kind:
		return fmt.Errorf("the manifest has a server from %s, but the lock has one from %s", kind, e.RegistryType)
	case kind == URL && e.URL != s.URL || kind == Command && e.Identifier != s.Command:
		return fmt.Errorf("the lock has another %s than the manifest", kind) // either may hold a secret
	case kind == URL || kind == Command:
		return nil
	case e.Identifier != s.Target():
		return fmt.Errorf("the manifest names %q, but the lock has %q", s.Target(), e.Identifier)
	}
	if kind == OCI {
		if tag, digest := ImageVersion(s.Version); tag == e.PackageVersion && (digest == "" || digest == e.ImageDigest) {
			return nil
		}
	} else if r, tag, err := s.Versions(); locked != "" && locked == s.Version {
		return nil // the Registry takes any text for a version, "1.0" included
	} else if err != nil {
		return err
	} else if tag == cmp.Or(e.DistTag, Latest) || tag == "" && r.Has(locked) {
		return nil
	}
	return fmt.Errorf("the manifest asks for %q, but the lock has %q", cmp.Or(s.Version, Latest), cmp.Or(locked, e.ImageDigest))
}

// Versions returns what the version of an npm, PyPI or Registry source asks for: a tag or, if that
// is "", a range. In the Registry, a version that is not semver counts as a tag.
func (s Source) Versions() (r version.Range, tag string, err error) {
	parse, grammar := version.NPM, `a version, a tag, or a range such as "^1.2.0"`
	if s.Kind() == PyPI {
		parse, grammar = version.PEP440, `a version, or specifiers such as ">=1.2,<2"`
	}
	if s.Version == "" || s.Version == Latest {
		r, _ = parse("")
		return r, Latest, nil
	}
	r, ok := parse(s.Version)
	switch {
	case ok:
		return r, "", nil
	case s.Kind() != PyPI && url.PathEscape(s.Version) == s.Version && !strings.ContainsAny(s.Version, ":@"):
		return r, s.Version, nil
	}
	return r, "", fmt.Errorf("%q is not %s", s.Version, grammar)
}

// ImageVersion splits the version of an OCI source, which is TAG, DIGEST or TAG@DIGEST.
func ImageVersion(text string) (tag, digest string) {
	tag, digest, _ = strings.Cut(cmp.Or(text, Latest), "@")
	if strings.Contains(tag, ":") {
		return "", tag
	}
	return tag, digest
}

// SplitImage splits a reference such as ghcr.io/a/b:1.0 into the image and an OCI source's version.
func SplitImage(reference string) (image, version string) {
	image, digest, _ := strings.Cut(reference, "@")
	if i := strings.LastIndex(image, ":"); i > strings.LastIndex(image, "/") {
		image, version = image[:i], image[i+1:]
	}
	return image, strings.Trim(version+"@"+digest, "@")
}
