package ledger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

func userKeyPath() (string, error) { return home.Path("keys", "signing.json") }

// readKey reads a private key file. The error for one that is absent matches [fs.ErrNotExist].
func readKey(path string) (receipts.Key, error) {
	data, err := safefile.Read(path)
	if err != nil {
		return receipts.Key{}, fmt.Errorf("cannot read the signing key: %w", err)
	}
	key, err := receipts.ParseKey(data)
	if err != nil {
		return key, fmt.Errorf("%s: the signing key is corrupt: %w\nhint: restore the file; if it is your own key, 'mcpgate keys rotate' sets it aside and makes a new one", path, err)
	}
	return key, nil
}

// userKey returns this user's key, and makes it if there is none.
func userKey() (receipts.Key, error) {
	path, err := userKeyPath()
	if err != nil {
		return receipts.Key{}, err
	}
	if key, err := readKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	unlock, err := safefile.Lock(path + ".lock")
	if err != nil {
		return receipts.Key{}, err
	}
	defer unlock()
	if key, err := readKey(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	return writeNewKey(path)
}

// existingUserKey is [userKey] for a dry run, which must make none.
func existingUserKey() (receipts.Key, error) {
	path, err := userKeyPath()
	if err != nil {
		return receipts.Key{}, err
	}
	return readKey(path)
}

// CheckKey returns why the recorder's key cannot be used. A user's that is yet to be made is no fault.
func (r *Recorder) CheckKey() (err error) {
	if r.keyFile != "" {
		_, err = readKey(r.keyFile)
	} else if _, err = existingUserKey(); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func newKey() receipts.Key {
	var seed [32]byte
	rand.Read(seed[:])
	return receipts.NewKey(seed)
}

func writeNewKey(path string) (receipts.Key, error) {
	key := newKey()
	return key, safefile.Apply("", []safefile.Change{
		// Some people keep their home folder in git.
		{Path: filepath.Join(filepath.Dir(path), ".gitignore"), Data: []byte("*\n")},
		{Path: path, Data: key.File(), Mode: safefile.Private},
	})
}
