// Package keychain keeps named secrets for one user: in the system's keychain, under the service
// "mcpgate", or else each in a file of mode 0600, ~/.mcpm/keychain/v1/<SHA-256 of the name>.
//
// A file is used where there is no keychain, where it is locked or slow, for a value that is too
// large for it, and under MCPM_DISABLE_OS_KEYCHAIN=1. Writing to the keychain removes the file, so
// where both exist the file is the newer one.
package keychain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

const (
	service = "mcpgate"
	// maxValue is what Windows stores. macOS stores little more.
	maxValue = 2560
)

// ErrNotFound matches the error for a name that has no value within reach.
var ErrNotFound = errors.New("no such secret")

var errNoKeychain = errors.New("there is no keychain")

// A Place is where a value is kept, in words for the user.
type Place string

// The places.
const (
	System Place = "the system's keychain"
	File   Place = "a private file under ~/.mcpm/keychain"
)

// A store is the system's keychain, or a test's.
type store struct {
	present func() bool
	// patience leaves a person the time to answer a prompt to unlock.
	patience time.Duration
}

var system = store{present, 15 * time.Second}

// Get returns the named value, and where it was.
func Get(name string) (string, Place, error) { return system.get(name) }

// Set stores the named value, and says where.
func Set(name, value string) (Place, error) { return system.set(name, value) }

// Delete removes the named value from both places. An absent one is no error.
func Delete(name string) error { return system.delete(name) }

// Foreign returns a value that another program keeps in the system's keychain.
func Foreign(service, name string) (string, error) {
	return system.ask(func() (string, error) { return keyring.Get(service, name) })
}

func (s store) get(name string) (string, Place, error) {
	path, err := pathOf(name)
	if err != nil {
		return "", "", err
	}
	if data, err := safefile.Read(path); !errors.Is(err, fs.ErrNotExist) {
		return string(data), File, err
	}
	value, err := s.ask(func() (string, error) { return keyring.Get(service, name) })
	switch {
	case err == nil:
		return value, System, nil
	case absent(err):
		return "", "", ErrNotFound
	}
	return "", "", fmt.Errorf("%w: %s cannot be read: %w", ErrNotFound, System, err)
}

func (s store) set(name, value string) (Place, error) {
	path, err := pathOf(name)
	if err != nil {
		return "", err
	}
	if len(value) <= maxValue {
		if _, err := s.ask(func() (string, error) { return "", keyring.Set(service, name, value) }); err == nil {
			return System, remove(path)
		}
	}
	return File, safefile.Write(path, []byte(value), safefile.Private)
}

func (s store) delete(name string) error {
	path, err := pathOf(name)
	if err != nil {
		return err
	}
	_, errFile := os.Stat(path)
	if err := remove(path); err != nil {
		return err
	}
	// A value is often in a file because the keychain never works here.
	_, err = s.ask(func() (string, error) { return "", keyring.Delete(service, name) })
	if err == nil || errFile == nil || absent(err) {
		return nil
	}
	return fmt.Errorf("cannot delete from %s: %w\nhint: unlock it, and try again", System, err)
}

// ask makes one call to the keychain. The library cannot cancel one, so a slow call is left behind.
func (s store) ask(call func() (string, error)) (string, error) {
	if os.Getenv("MCPM_DISABLE_OS_KEYCHAIN") == "1" {
		return "", errNoKeychain
	}
	type answer struct {
		value string
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		a := answer{err: errNoKeychain}
		if s.present() {
			a.value, a.err = call()
		}
		done <- a
	}()
	select {
	case a := <-done:
		return a.value, a.err
	case <-time.After(s.patience):
		return "", fmt.Errorf("no answer in %v", s.patience)
	}
}

// absent reports whether the keychain lacks the value, or there is none. A session bus can be without one.
func absent(err error) bool {
	return errors.Is(err, keyring.ErrNotFound) || errors.Is(err, errNoKeychain) || strings.Contains(err.Error(), "org.freedesktop.secrets was not provided")
}

func pathOf(name string) (string, error) {
	return home.Path("keychain", "v1", strings.TrimPrefix(canon.Digest([]byte(name)), "sha256:"))
}

func remove(path string) error {
	return safefile.Apply("", []safefile.Change{{Path: filepath.ToSlash(path)}})
}
