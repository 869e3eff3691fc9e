package ledger

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

// Seal turns the project's spool into segments and stages them, with whatever the ledger has lost.
func Seal(ctx context.Context, root string, dryRun bool) (*Report, error) {
	return change(ctx, root, dryRun, func(u *update) error {
		if err := u.restore(); err != nil {
			return err
		}
		for _, s := range u.stores {
			if err := u.drain(s); err != nil {
				return err
			}
		}
		return nil
	})
}

// drain seals each chain of a spool. Recorders wait only while it starts a new chain for them.
func (u *update) drain(s store) error {
	numbers, err := s.chains()
	if err != nil || len(numbers) == 0 {
		return err
	}
	if !u.dryRun {
		if numbers, err = s.closeChains(); err != nil {
			return err
		}
	}
	// A key may have signed its first receipt since the signers were read.
	for name, signer := range localSigners([]store{s}) {
		if _, known := u.signers[name]; !known {
			u.signers[name] = signer
		}
	}
	for _, n := range numbers {
		data, err := readChain(s.chainPath(n))
		if err != nil {
			return err
		}
		runs, damaged := u.sift(data)
		for _, r := range runs {
			if err := u.seal(r); err != nil || u.Postponed != "" {
				return err
			}
		}
		if damaged > 0 {
			u.Damaged, u.SetAside = u.Damaged+damaged, u.store.path("damaged")
		}
		if u.dryRun {
			continue
		}
		if damaged > 0 {
			if err := safefile.Write(filepath.Join(u.SetAside, canon.Digest(data)[len("sha256:"):]+".jsonl"), data, safefile.Private); err != nil {
				return err
			}
		}
		_ = os.Remove(s.chainPath(n)) // Windows refuses while a relay has it open; the next seal tries again
	}
	return nil
}

// closeChains returns the numbers of all the chains that hold receipts, and sees that none grows again.
func (s store) closeChains() ([]int, error) {
	unlock, err := safefile.Lock(s.lockPath())
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, err := s.openSpool(1)
	if err != nil {
		return nil, err
	}
	defer c.file.Close()
	numbers, err := s.chains()
	return numbers[:max(len(numbers)-1, 0)], err
}

// readChain returns the whole lines of a file of the spool, whose last may be torn or half written.
func readChain(path string) ([]byte, error) {
	data, err := safefile.Read(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return bytes.TrimSpace(data[:bytes.LastIndexByte(data, '\n')+1]), err
}

// A run is an unbroken chain of valid receipts.
type run struct {
	data   []byte
	count  int
	last   *receipts.Receipt
	keyIDs map[string]bool
}

// sift splits a file of the spool into runs. Sealing a line that a crash or an edit has spoilt would
// fail every later commit. The run after it starts with a link to nothing, which the gate shows.
func (u *update) sift(data []byte) (runs []*run, damaged int) {
	var signers []receipts.Signer
	for _, signer := range u.signers {
		signers = append(signers, signer.Key.Signer()) // the gate shows what a revoked key left here
	}
	var current *run
	receipts.NewVerifier(signers).VerifyLines(data, func(line []byte, r receipts.Result) {
		if r.Problem != nil && r.Problem.Verdict != receipts.Valid && r.Problem.Code != receipts.ChainBreak {
			damaged, current = damaged+1, nil
			return
		}
		if current == nil || r.Starts || r.Problem != nil {
			current = &run{keyIDs: map[string]bool{}}
			runs = append(runs, current)
		}
		current.data, current.count, current.last = append(append(current.data, line...), '\n'), current.count+1, r.Receipt
		current.keyIDs[r.Receipt.KeyID()] = true
	})
	return runs, damaged
}

func (u *update) seal(r *run) error {
	at := r.last.Payload().Time
	if u.sealedBefore(r.data, at) {
		return nil
	}
	key, err := u.sealingKey()
	if errors.Is(err, errRevoked) {
		u.Postponed = err.Error()
		return nil
	} else if err != nil {
		return err
	}
	segment, data := key.Seal(r.data, at, u.newest(key.Public().Name()))
	if !u.dryRun {
		if err := safefile.Write(u.store.copyPath(segment), data, safefile.Private); err != nil {
			return err
		}
	}
	r.keyIDs[key.ID] = true
	u.Sealed, u.Receipts = append(u.Sealed, segment), u.Receipts+r.count
	return u.add(segment, data, r.keyIDs)
}

// sealedBefore reports whether an earlier seal was stopped between saving this chain and removing it.
func (u *update) sealedBefore(chain []byte, at time.Time) bool {
	return slices.ContainsFunc(u.copies, func(s receipts.Segment) bool {
		if s.Time().Unix() != at.Unix() {
			return false
		}
		data, _ := safefile.Read(u.store.copyPath(s))
		return bytes.HasPrefix(data, chain)
	})
}

var errRevoked = errors.New("your key is revoked in this project; run 'mcpgate keys rotate'")

// sealingKey returns the user's key, and makes sure that its public half can be staged.
func (u *update) sealingKey() (receipts.Key, error) {
	if u.dryRun {
		if key, err := existingUserKey(); !errors.Is(err, os.ErrNotExist) {
			return key, err
		}
		return newKey(), nil
	}
	key, err := userKey()
	if err != nil {
		return key, err
	}
	name := key.Public().Name()
	if signer, known := u.signers[name]; !known {
		u.signers[name] = key.Public().Signer()
	} else if signer.Revoked != nil {
		return key, errRevoked
	}
	return key, u.store.remember(key.Public())
}

// newest returns the signer's segments that no other names.
func (u *update) newest(signer string) []receipts.Segment {
	heads := map[receipts.Segment]bool{}
	for s, seal := range u.seals {
		if seal != nil && s.Signer() == signer && !s.IsCheckpoint() {
			heads[s] = true
		}
	}
	for _, seal := range u.seals {
		if seal != nil {
			for _, parent := range seal.Parents {
				delete(heads, parent)
			}
		}
	}
	return slices.Sorted(maps.Keys(heads))
}

// Waiting reports whether the project has receipts that are not sealed yet.
func Waiting(root string) bool {
	stores, _ := storesOf(root)
	return slices.ContainsFunc(stores, func(s store) bool {
		numbers, _ := s.chains()
		return slices.ContainsFunc(numbers, func(n int) bool {
			info, err := os.Stat(s.chainPath(n))
			return err == nil && info.Size() > 0
		})
	})
}
