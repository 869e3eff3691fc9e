package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

// A KnownKey is a public key that the project trusts, or that is or was this user's.
type KnownKey struct {
	Signer    receipts.Signer      `json:"-"`
	Name      string               `json:"name"`
	ID        string               `json:"kid"`
	PublicKey string               `json:"publicKey"`
	Revoked   *receipts.Revocation `json:"revoked,omitzero"`
	// Mine marks the key that signs here now, and InProject one that has a file in the project.
	Mine      bool `json:"mine"`
	InProject bool `json:"inProject"`
	// Segments counts those that it sealed. AddedBy is the author of the commit that added its file.
	Segments int    `json:"segments"`
	AddedBy  string `json:"addedBy,omitempty"`
}

func retiredDir(keyPath string) string { return filepath.Join(filepath.Dir(keyPath), "retired") }

// Keys returns the project's signers and the user's key, by name. Outside a project it returns
// the user's keys, past and present.
func (v *View) Keys(ctx context.Context) []KnownKey {
	signers, tree, mine, root := v.signers, v.tree, v.mine, v.root
	counts := map[string]int{}
	for s := range tree.Segments {
		counts[s.Signer()]++
	}
	var authors map[string]string
	if repo, err := git.Find(root); err == nil && len(tree.Signers) > 0 {
		authors = repo.AddedBy(ctx, filepath.Join(safefile.Resolve(root), receipts.SignerDir))
	}
	var keys []KnownKey
	for _, name := range slices.Sorted(maps.Keys(signers)) {
		s := signers[name]
		key := KnownKey{Signer: s, Name: name, ID: s.ID, PublicKey: s.Key.String(), Revoked: s.Revoked, Mine: name == mine, Segments: counts[name]}
		if _, key.InProject = tree.Signers[name]; key.InProject {
			key.AddedBy = authors[filepath.Base(receipts.SignerPath(name))]
		}
		if key.InProject || key.Mine || root == "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// A Rotation is the change from one key to the next.
type Rotation struct {
	// Old is empty if there was no key, or if it was corrupt: then SetAside is where it went.
	Old, New, SetAside string
}

// Rotate gives the user a new key. Of the old one only the public half is kept.
func Rotate(dryRun bool) (r Rotation, err error) {
	path, err := userKeyPath()
	if err != nil {
		return r, err
	}
	if !dryRun {
		unlock, err := safefile.Lock(path + ".lock")
		if err != nil {
			return r, err
		}
		defer unlock()
	}
	old, err := readKey(path)
	if err == nil {
		r.Old = old.Public().Name()
	} else if !errors.Is(err, fs.ErrNotExist) {
		r.SetAside = path + ".corrupt-" + time.Now().UTC().Format("20060102T150405.000")
	}
	switch err = nil; {
	case dryRun:
		return r, nil
	case r.Old != "":
		err = safefile.Write(filepath.Join(retiredDir(path), r.Old+".json"), old.Public().Signer().File(), safefile.Private)
	case r.SetAside != "":
		err = os.Rename(path, r.SetAside)
	}
	if err != nil {
		return r, err
	}
	key, err := writeNewKey(path)
	r.New = key.Public().Name()
	return r, err
}

// Revoke marks a signer's file so that nothing more is accepted from its key. What the key has signed
// in the work tree, or has sealed on this machine, stays valid. which is the key's name, id or hex.
// It also reports whether the key is the user's own.
func (v *View) Revoke(which, reason string, dryRun bool) (signer receipts.Signer, mine bool, err error) {
	root, tree := v.root, v.tree
	if signer, err = pick(v.signers, which); err != nil {
		return signer, false, err
	}
	name := signer.Key.Name()
	if signer.Revoked != nil {
		return signer, false, fmt.Errorf("%s is revoked already\nhint: to keep more or fewer of its segments, edit %s", name, receipts.SignerPath(name))
	}
	stores, err := storesOf(root)
	if err != nil {
		return signer, false, err
	}
	keep := map[receipts.Segment]bool{}
	for _, s := range stores[len(stores)-1].copies() {
		if s.Signer() == name {
			keep[s] = true
		}
	}
	for s := range tree.Segments {
		data, err := tree.Files.ReadFile(s.Path())
		if err != nil {
			return signer, false, err
		}
		if strings.Contains(string(data), `"kid":"`+signer.ID+`"`) {
			keep[s] = true
		}
	}
	signer.Revoked = &receipts.Revocation{At: time.Now().UTC().Truncate(time.Second).Add(time.Second), Reason: reason, Keep: slices.Sorted(maps.Keys(keep))}
	if !dryRun {
		err = safefile.Apply(root, []safefile.Change{{Path: receipts.SignerPath(name), Data: signer.File()}})
	}
	return signer, name == v.mine, err
}

// pick returns the one signer whose id, or the start of whose key in hex, the user typed.
func pick(signers map[string]receipts.Signer, typed string) (receipts.Signer, error) {
	var found []receipts.Signer
	for _, s := range signers {
		if s.ID == typed || len(typed) >= 4 && strings.HasPrefix(s.Key.String(), strings.ToLower(typed)) {
			found = append(found, s)
		}
	}
	if len(found) != 1 {
		return receipts.Signer{}, fmt.Errorf("%q names %d keys\nhint: give a name that 'mcpgate keys list' shows", typed, len(found))
	}
	return found[0], nil
}
