package lock

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/internal/text"
)

// The files and folders of a project, relative to its root.
const (
	ManifestName = "mcpm.yaml"
	PolicyName   = "protect.cedar"
	SurfaceDir   = ".mcpm/surface"
	DepsDir      = ".mcpm/deps"
)

// PathFor returns the name of the lock that belongs to the named manifest.
func PathFor(manifest string) string {
	if ext := path.Ext(manifest); strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml") {
		return strings.TrimSuffix(manifest, ext) + "-lock" + ext
	}
	return manifest + "-lock.yaml"
}

// SurfacePath returns the file of a server's surface or, given a client, of the surface that the
// server shows under that client's override.
func SurfacePath(server, client string) string {
	if client != "" {
		client = "@" + Slug(client)
	}
	return SurfaceDir + "/" + Slug(server) + client + ".json"
}

// DepsPath returns the file of a server's dependency lock, or "" for a kind that has none.
func DepsPath(server string, kind Kind) string {
	switch kind {
	case NPM:
		return DepsDir + "/" + Slug(server) + "/package-lock.json"
	case PyPI:
		return DepsDir + "/" + Slug(server) + "/requirements.txt"
	}
	return ""
}

// Slug returns a file name for a server that is valid on every system. A name that had to change
// gains a digest, so that "Notes" and "notes" stay apart where file names ignore case.
func Slug(name string) string {
	slug := strings.Trim(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, strings.ToLower(name)), ".-")
	stem, _, _ := strings.Cut(slug, ".")
	if slices.Contains([]string{"", "con", "prn", "aux", "nul", "com", "lpt"}, strings.TrimRight(stem, "0123456789")) {
		slug = "_" + slug // Windows reserves these, with any extension
	}
	if slug == name {
		return slug
	}
	sum := sha256.Sum256([]byte(name))
	return slug + "-" + hex.EncodeToString(sum[:4])
}

// CheckName returns an error that says why name cannot be a server's, or nil.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("it is empty")
	case len(name) > 200:
		return errors.New("it is longer than 200 bytes")
	case !utf8.ValidString(name) || strings.ContainsFunc(name, text.Hidden):
		return errors.New("it holds a control or invisible character")
	case name[0] == '-':
		return errors.New("it would be read as an option")
	case strings.ContainsAny(name, "${}%"):
		return errors.New("clients would read a variable in it")
	case name[0] == '/' || strings.Contains(name, `\`) || slices.Contains(strings.Split(name, "/"), ".."):
		return errors.New("it reads as a path")
	case name == "__proto__":
		return errors.New("JavaScript clients cannot hold it")
	}
	return nil
}
