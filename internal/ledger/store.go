// Package ledger records receipts on a developer's machine and carries them into git.
//
// A [Recorder] appends to a project's store, which is in the repository's common git directory:
//
//	mcpgate/<project>/spool/<n>.jsonl   chains that await their seal; the highest is being written
//	mcpgate/<project>/signers/          the public keys that signed them
//	mcpgate/<project>/calls.v1          the latest call ids, so that each is recorded once
//	mcpgate/<project>/sealed/           a copy of each segment sealed here, until it is pruned
//	mcpgate/<project>/memo.json         what sealing has learnt of history; it can be deleted
//
// Salts and inputs go to details/ in the project's store under the home folder. An input may hold a
// secret, and whatever can read the project, such as a confined server, can read the git directory.
//
// Sealing turns each chain into a segment under receipts/ and stages it. docs/ledger.md has the rules.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/home"
)

// A store is the folder of one project's local state.
type store string

func (s store) path(elem ...string) string { return filepath.Join(string(s), filepath.Join(elem...)) }

// lockPath is the lock that excludes every other writer of the spool, the details and the call ids.
func (s store) lockPath() string { return s.path("lock") }

// storesOf returns the stores of the project at root, the one in use last. The first is under
// the home folder, and takes the receipts too for as long as the project is in no repository.
func storesOf(root string) ([]store, error) {
	fallback, err := homeStore(root)
	if err != nil {
		return nil, err
	}
	repo, err := git.Find(root)
	if errors.Is(err, git.ErrNoRepo) {
		return []store{fallback}, nil
	} else if err != nil {
		return nil, err
	}
	prefix, err := repo.Prefix(root)
	sum := sha256.Sum256([]byte(prefix))
	return []store{fallback, store(filepath.Join(repo.CommonDir, "mcpgate", hex.EncodeToString(sum[:6])))}, err
}

func homeStore(dir string) (store, error) {
	path, err := home.Project(dir, "ledger")
	return store(path), err
}

// chains returns the numbers of the spool's files, in rising order.
func (s store) chains() ([]int, error) {
	entries, err := os.ReadDir(s.path("spool"))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var numbers []int
	for _, e := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(e.Name(), ".jsonl")); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, nil
}

func (s store) chainPath(n int) string { return s.path("spool", fmt.Sprintf("%09d.jsonl", n)) }

// openFile opens a file to read and write, and makes it and its folder if need be.
func openFile(path string, flag int, mode os.FileMode) (*os.File, error) {
	flag |= os.O_RDWR | os.O_CREATE
	f, err := os.OpenFile(path, flag, mode)
	if !os.IsNotExist(err) {
		return f, err
	}
	if err := os.MkdirAll(filepath.Dir(path), mode|mode&0o444>>2); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag, mode)
}
