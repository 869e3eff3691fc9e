// Package ledger records receipts on a developer's machine and carries them into git.
//
// A [Recorder] appends to a project's store, which is in the repository's common git directory:
//
//	mcpgate/<project>/spool/<n>.jsonl   chains that await their seal; the highest is being written
//	mcpgate/<project>/signers/          the public keys that signed them
//	mcpgate/<project>/details/          salts and inputs, which never leave the machine
//	mcpgate/<project>/calls             the latest call ids, so that each is recorded once
//	mcpgate/<project>/sealed/           a copy of each segment sealed here, until it is pruned
//
// Sealing turns each chain into a segment under receipts/ and stages it. docs/ledger.md has the rules.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A store is the folder of one project's local state.
type store string

func (s store) path(elem ...string) string { return filepath.Join(string(s), filepath.Join(elem...)) }

// lock excludes every other writer of the spool, the details and the call ids.
func (s store) lock() (unlock func(), err error) { return safefile.Lock(s.path("lock")) }

// storesOf returns the stores of the project at root, the one in use last. A project has one under
// the home folder for as long as it is in no repository.
func storesOf(root string) ([]store, error) {
	root = safefile.Resolve(root)
	fallback, err := homeStore(root)
	if err != nil {
		return nil, err
	}
	for top := root; ; top = filepath.Dir(top) {
		if common := commonDir(top); common != "" {
			sum := sha256.Sum256([]byte(filepath.ToSlash(strings.TrimPrefix(root, top))))
			return []store{fallback, store(filepath.Join(common, "mcpgate", hex.EncodeToString(sum[:6])))}, nil
		}
		if top == filepath.Dir(top) {
			return []store{fallback}, nil
		}
	}
}

func homeStore(dir string) (store, error) {
	path, err := home.Project(dir, "ledger")
	return store(path), err
}

// commonDir returns the git directory that the work tree at top shares with its siblings, or "" if
// top is not a work tree's. Starting git would take longer than all the rest of a hook.
func commonDir(top string) string {
	follow := func(dir, file, prefix string) string {
		data, _ := safefile.Read(file)
		target, ok := strings.CutPrefix(strings.TrimSpace(string(data)), prefix)
		switch {
		case !ok || target == "":
			return ""
		case filepath.IsAbs(target):
			return target
		}
		return filepath.Join(dir, target)
	}
	dir := filepath.Join(top, ".git")
	if linked := follow(top, dir, "gitdir: "); linked != "" {
		dir = linked
	}
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
		return ""
	}
	if common := follow(dir, filepath.Join(dir, "commondir"), ""); common != "" {
		return common
	}
	return dir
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
