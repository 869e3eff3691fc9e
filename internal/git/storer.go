package git

import (
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// ErrSHA256 is the refusal to read history that go-git cannot decode. It is a [finding.ErrNotChecked].
var ErrSHA256 = finding.NotChecked(errors.New("this repository has SHA-256 objects, whose history cannot be read\n" +
	"hint: the work tree and --staged can still be checked, without a base"))

// Commit decodes the commit with the given id. Its parents and trees are read as they are asked for.
// go-git's own look-ups by path report a missing object as an absent file: read files through
// the workspace package.
func (o *Objects) Commit(id string) (*object.Commit, error) {
	hash := plumbing.NewHash(id)
	if len(id) > 2*len(hash) {
		return nil, ErrSHA256
	}
	return object.GetCommit(store{objects: o}, hash)
}

// Tree decodes one tree.
func (o *Objects) Tree(hash plumbing.Hash) (*object.Tree, error) {
	return object.GetTree(store{objects: o}, hash)
}

// store is the one method of go-git's storer that decoding calls. The rest write or list objects.
type store struct {
	storer.EncodedObjectStorer
	objects *Objects
}

func (s store) EncodedObject(want plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	name, data, err := s.objects.Read(hash.String(), safefile.MaxSize)
	if err != nil {
		return nil, err
	}
	kind, err := plumbing.ParseObjectType(name)
	if err != nil || want != plumbing.AnyObject && kind != want {
		return nil, finding.NotChecked(fmt.Errorf("git object %s is a %s, not a %s", hash, name, want))
	}
	stored := known{MemoryObject: &plumbing.MemoryObject{}, hash: hash}
	stored.SetType(kind)
	_, err = stored.Write(data)
	return stored, err
}

// known saves go-git from hashing an object to learn the id that it was asked for by.
type known struct {
	*plumbing.MemoryObject
	hash plumbing.Hash
}

func (k known) Hash() plumbing.Hash { return k.hash }
