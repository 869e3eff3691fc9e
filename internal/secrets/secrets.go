// Package secrets keeps the values of servers' variables for one user, in ~/.mcpm/secrets.json:
//
//	{"version": 1, "secrets": [{"project", "target", "name", "server", "sealed"}]}
//
// sealed is the base64 of a 12-byte nonce and the AES-256-GCM ciphertext, whose additional data is
// project, target and name, joined by NUL. So a value opens only for the [Binding] that it was stored
// under, and editing the file moves none. The key is random, and package keychain keeps it.
//
// This keeps secrets out of repositories and backups, and from other projects and branches.
// It does not keep them from a program that runs as the user.
package secrets

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/keychain"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

const (
	version = 1
	keyName = "secrets-key"
)

// A Binding says who may have a secret.
type Binding struct {
	// Project is the [home.Identity] of the project's root.
	Project string `json:"project"`
	// Target is what receives the value: a package, an image, a command line or a URL's origin.
	Target string `json:"target"`
	// Name is the variable's.
	Name string `json:"name"`
}

func (b Binding) bytes() []byte { return []byte(b.Project + "\x00" + b.Target + "\x00" + b.Name) }

// A Label describes a stored secret. Server is only for people: the binding decides.
type Label struct {
	Binding
	Server string `json:"server"`
}

type record struct {
	Label
	Sealed []byte `json:"sealed"`
}

type store struct {
	Version int      `json:"version"`
	Secrets []record `json:"secrets"`

	path string
}

func load() (*store, error) {
	path, data, err := home.Read("secrets.json")
	s := &store{path: path}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.Version = version
	case err != nil:
		return nil, err
	case json.Unmarshal(data, s) != nil:
		return nil, fmt.Errorf("%s is damaged\nhint: restore it, or delete it and set the secrets again", path)
	case s.Version != version:
		return nil, fmt.Errorf("%s has the unknown version %d\nhint: use a newer mcpgate", path, s.Version)
	}
	return s, nil
}

// change edits the store under its lock.
func change(edit func(*store) error) error {
	path, err := home.Path("secrets.lock")
	if err != nil {
		return err
	}
	unlock, err := safefile.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	s, err := load()
	if err == nil {
		err = edit(s)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(s.Secrets, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Target, b.Target))
	})
	data, err := json.Marshal(s, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return safefile.Write(s.path, append(data, '\n'), safefile.Private)
}

// cipher returns the store's. It makes a key only while there is no secret: a keychain that is
// locked looks like one without the key, and a new key would make every stored secret unreadable.
func (s *store) cipher() (cipher.AEAD, keychain.Place, error) {
	text, place, err := keychain.Get(keyName)
	if errors.Is(err, keychain.ErrNotFound) && len(s.Secrets) == 0 {
		key := make([]byte, 32)
		_, _ = rand.Read(key) // it cannot fail
		text = hex.EncodeToString(key)
		if place, err = keychain.Set(keyName, text); safefile.DiskFault(err) {
			return nil, "", err
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("the key of the stored secrets is out of reach: %w\nhint: unlock the keychain; if the key is lost, delete %s and set the secrets again", err, s.path)
	}
	key, _ := hex.DecodeString(text) // a damaged one has the wrong length, or opens nothing
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, "", fmt.Errorf("the key of the stored secrets is damaged, in %s\nhint: restore it", place)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return aead, place, err
}

// Set stores a value under each label, and says where the key is.
func Set(value string, labels ...Label) (place keychain.Place, err error) {
	err = change(func(s *store) error {
		var aead cipher.AEAD
		if aead, place, err = s.cipher(); err != nil {
			return err
		}
		for _, l := range labels {
			s.Secrets = slices.DeleteFunc(s.Secrets, func(r record) bool { return r.Binding == l.Binding })
			s.Secrets = append(s.Secrets, record{l, aead.Seal(nil, nil, []byte(value), l.bytes())})
		}
		return nil
	})
	return place, err
}

// Get returns the value that is bound so, or "" if there is none. Only then is the keychain left alone.
func Get(b Binding) (string, error) {
	s, err := load()
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(s.Secrets, func(r record) bool { return r.Binding == b })
	if i < 0 {
		return "", nil
	}
	aead, _, err := s.cipher()
	if err != nil {
		return "", err
	}
	value, err := aead.Open(nil, nil, s.Secrets[i].Sealed, b.bytes())
	if err != nil {
		return "", fmt.Errorf("the stored secret %s does not open: it or its key was changed\nhint: set it again with 'mcpgate secrets set'", b.Name)
	}
	return string(value), nil
}

// List describes a project's secrets.
func List(project string) ([]Label, error) {
	s, err := load()
	if err != nil {
		return nil, err
	}
	var labels []Label
	for _, r := range s.Secrets {
		if r.Project == project {
			labels = append(labels, r.Label)
		}
	}
	return labels, nil
}

// Remove deletes the secrets.
func Remove(labels ...Label) error {
	return change(func(s *store) error {
		s.Secrets = slices.DeleteFunc(s.Secrets, func(r record) bool { return slices.Contains(labels, r.Label) })
		return nil
	})
}

// MoveKey puts a key that is in a file into the system's keychain, if there is one now.
// It returns where the key is, or "" if there is none.
func MoveKey() (place keychain.Place, err error) {
	err = change(func(*store) error {
		var key string
		if key, place, err = keychain.Get(keyName); errors.Is(err, keychain.ErrNotFound) {
			return nil
		} else if err == nil && place == keychain.File {
			place, err = keychain.Set(keyName, key)
		}
		return err
	})
	return place, err
}
