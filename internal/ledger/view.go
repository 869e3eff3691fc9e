package ledger

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"

	"github.com/mcpgate/mcpgate/receipts"
)

// A View is the ledger as one user sees it, to read it or to check receipts against its keys.
type View struct {
	root string
	tree *Tree
	done func()
	// signers are, by name, the project's and the keys that the user has or had. mine signs here now.
	signers map[string]receipts.Signer
	mine    string
}

// OpenView opens the ledger in the work tree of the project at root. Outside a project root is
// empty, and the view has only the user's keys.
func OpenView(ctx context.Context, root string) (*View, error) {
	v := &View{root: root, tree: &Tree{}, done: func() {}, signers: map[string]receipts.Signer{}}
	path, err := userKeyPath()
	if err != nil {
		return nil, err
	}
	readSigners(retiredDir(path), v.signers)
	if key, err := readKey(path); err == nil {
		v.mine = key.Public().Name()
		v.signers[v.mine] = key.Public().Signer()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if root != "" {
		if v.tree, v.done, err = openTree(ctx, root); err != nil {
			return nil, err
		}
	}
	maps.Copy(v.signers, v.tree.Signers)
	return v, nil
}

// Close ends the processes that reading has started.
func (v *View) Close() { v.done() }

// Verifier returns one that trusts the project's signers and the user's own keys.
func (v *View) Verifier() *receipts.Verifier { return verifierOf(v.signers) }

// Receipts selects all that is in the ledger's folder, and the receipts that await their seal.
func (v *View) Receipts() (*Selection, error) {
	s := &Selection{whole: map[string]bool{}}
	for _, name := range v.tree.Strays {
		if isJSON(name) {
			s.Files = append(s.Files, receipts.File{Name: name, Open: func() (io.ReadCloser, error) { return v.tree.Files.Open(name) }})
		}
	}
	for _, segment := range v.tree.Sorted() {
		s.Files, s.whole[segment.Path()] = append(s.Files, v.tree.File(segment)), true
	}
	stores, err := storesOf(v.root)
	for _, store := range stores {
		numbers, err := store.chains()
		if err != nil {
			return nil, err
		}
		for _, n := range numbers {
			path := store.chainPath(n)
			if data, err := readChain(path); err != nil {
				return nil, err
			} else if len(data) > 0 {
				s.Files = append(s.Files, receipts.InMemory(path, "", data))
			}
		}
	}
	return s, err
}
