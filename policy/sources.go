package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// maxSize bounds a policy, with all its files. Five hundred rules take about a twentieth of it.
const maxSize = 2 << 20

// NoDigest stands for the digest where there is no policy.
const NoDigest = "none"

// Sources is the text of a policy. The zero value is no policy.
type Sources struct {
	// Path is the file or folder, with forward slashes.
	Path   string
	Folder bool
	// Files is sorted by name.
	Files []Source
}

// A Source is one file, in UTF-8 with LF line ends.
type Source struct {
	Name string
	Data []byte
}

// A lister is a [lock.Files] in which the policy can be a folder.
type lister interface {
	// List returns the files under dir.
	List(dir string) ([]lock.Listed, error)
}

// Read returns the named policy file, or the *.cedar files directly in the named folder. With no
// name it returns protect.cedar, if there is one. The error for a missing policy matches [fs.ErrNotExist].
func Read(files lock.Files, named string) (Sources, error) {
	s := Sources{Path: path.Clean(cmp.Or(filepath.ToSlash(named), lock.PolicyName))}
	data, err := files.ReadFile(s.Path)
	if err == nil {
		return s, s.add(s.Path, data)
	}
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return Sources{}, nil
	}
	var names []string
	if folders, ok := files.(lister); ok {
		listed, _ := folders.List(s.Path) // what is no folder keeps the error that it had as a file
		for _, file := range listed {
			names = append(names, file.Name)
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if path.Dir(name) != s.Path || path.Ext(name) != ".cedar" {
			continue
		}
		data, err := files.ReadFile(name)
		if err = cmp.Or(err, s.add(name, data)); err != nil {
			return Sources{}, err
		}
	}
	if s.Folder = len(s.Files) > 0; s.Folder {
		return s, nil
	}
	if len(names) > 0 && names[0] != s.Path || errors.Is(err, fs.ErrNotExist) {
		err = missing{finding.BadInput(finding.Span{File: s.Path}, "no such policy file, or folder of .cedar files",
			"correct the name, or write the policy with 'mcpgate policy init'")}
	}
	return Sources{}, err
}

type missing struct{ error }

func (e missing) Unwrap() []error { return []error{e.error, fs.ErrNotExist} }

// ReadPath is [Read] for a file or folder anywhere, as a flag names it.
func ReadPath(name string) (Sources, error) { return Read(Anywhere{}, cmp.Or(name, ".")) }

// Anywhere is the whole file system, for a policy that a flag names.
type Anywhere struct{}

// ReadFile reads a file by its path.
func (Anywhere) ReadFile(name string) ([]byte, error) { return safefile.Read(name) }

// List returns what is directly in dir.
func (Anywhere) List(dir string) ([]lock.Listed, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := []lock.Listed{{Name: dir + "/"}} // so that an empty folder is a missing policy
	for _, e := range entries {
		files = append(files, lock.Listed{Name: path.Join(dir, e.Name())})
	}
	return files, nil
}

func (s *Sources) add(name string, data []byte) error {
	size := len(data)
	for _, file := range s.Files {
		size += len(file.Data)
	}
	if size > maxSize {
		return finding.BadInput(finding.Span{File: name}, fmt.Sprintf("the policy is larger than the limit of %d MiB", maxSize>>20), "check that this is the right file")
	}
	// A lone CR ends a comment in an editor and in Cedar's own parser, but cedar-go would read on and lose the rules after it.
	s.Files = append(s.Files, Source{name, bytes.ReplaceAll(text.LF(data), []byte("\r"), []byte("\n"))})
	return nil
}

// Digest is the acta-policy-digest-v1 of the sources: the SHA-256 of the RFC 8785 form of
//
//	{"construction":"acta-policy-digest-v1","engine":"cedar","files":[{"name":…,"sha256":…}]}
//
// Files in a folder go by their own names, and a lone file by "policy.cedar", as in protect-mcp.
func (s Sources) Digest() string {
	if len(s.Files) == 0 {
		return NoDigest
	}
	// Written in canonical order, which spares the hook a parse.
	manifest := []byte(`{"construction":"acta-policy-digest-v1","engine":"cedar","files":[`)
	for i, file := range s.Files {
		name := "policy.cedar"
		if s.Folder {
			name = path.Base(file.Name)
		}
		if i > 0 {
			manifest = append(manifest, ',')
		}
		manifest, _ = jsontext.AppendQuote(append(manifest, `{"name":`...), name) // a name that is not UTF-8 is mended
		sum := sha256.Sum256(file.Data)
		manifest = append(hex.AppendEncode(append(manifest, `,"sha256":"`...), sum[:]), `"}`...)
	}
	return canon.Digest(append(manifest, "]}"...))
}

// TestsPath returns where the policy's tests are kept: protect.test.yaml for protect.cedar, and
// policy.test.yaml in a folder.
func (s Sources) TestsPath() string {
	if s.Folder {
		return path.Join(s.Path, "policy.test.yaml")
	}
	return strings.TrimSuffix(cmp.Or(s.Path, lock.PolicyName), ".cedar") + ".test.yaml"
}
