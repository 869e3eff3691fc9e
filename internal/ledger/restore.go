package ledger

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

// Repair stages every segment that is named, was deleted or was changed, from history or the local
// copy. Unlike [Seal] it reads the whole ledger and all of history, and it undoes edits.
func Repair(ctx context.Context, root string, dryRun bool) (*Report, error) {
	return change(ctx, root, dryRun, func(u *update) error {
		u.memo.Scanned, u.memo.Lost = "", nil
		u.git.Repo.Online = true
		if err := u.restore(); err != nil {
			return err
		}
		onDisk, err := u.git.WorkTree(ctx)
		if err != nil {
			return err
		}
		verifier := verifierOf(u.signers)
		for _, s := range u.staged.Sorted() {
			staged, _ := u.staged.Files.ReadFile(s.Path())
			data, _ := onDisk.ReadFile(s.Path())
			_, trusted := u.staged.Signers[s.Signer()]
			if trusted && bytes.Equal(data, staged) && verifier.Intact(receipts.InMemory("", s, data), new(bytes.Buffer)) != nil {
				continue
			}
			if err := u.need(s); err != nil {
				return err
			}
		}
		return u.fillGaps()
	})
}

// restore brings back what was deleted, what no commit has taken, and then whatever a seal names.
func (u *update) restore() error {
	head, err := u.findDeleted()
	if err != nil {
		return err
	}
	var deleted []receipts.Segment
	for _, file := range slices.Sorted(maps.Keys(u.deleted)) {
		if s, ok := receipts.SegmentIn(strings.TrimPrefix(file, u.git.Prefix)); ok {
			deleted = append(deleted, s)
		}
	}
	// Checkpoints come first, as they say which of the others to leave.
	for _, checkpoints := range []bool{true, false} {
		for _, s := range u.absent(deleted) {
			if s.IsCheckpoint() == checkpoints {
				if _, err := u.retrieve(s); err != nil {
					return err
				}
			}
		}
	}
	if len(u.Restored) == 0 {
		u.memo.Scanned = head // otherwise not yet, since this commit may be aborted
	}
	orphans, err := u.orphans()
	if err != nil {
		return err
	}
	for _, s := range orphans {
		if _, err := u.retrieve(s); err != nil {
			return err
		}
	}
	return u.fillGaps()
}

func (u *update) paths() []string {
	return []string{u.git.Prefix + receipts.Dir, u.git.Prefix + receipts.SignerDir}
}

// findDeleted fills in u.deleted, and returns the commit up to which history has been read.
func (u *update) findDeleted() (string, error) {
	repo := u.git.Repo
	head, err := repo.Resolve(u.ctx, "HEAD")
	if errors.Is(err, git.ErrNoCommit) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	revisions := []string{head}
	if u.memo.Scanned != "" {
		revisions = append(revisions, "^"+u.memo.Scanned)
	}
	scanned := head
	if u.deleted, err = repo.Past(u.ctx, revisions, true, u.paths()...); err != nil {
		scanned = u.memo.Scanned // a partial clone lacks old trees, and must be able to commit all the same
	}
	if err := repo.AddStagedDeletions(u.ctx, u.deleted, head, u.paths()...); err != nil {
		return "", err
	}
	for file, ids := range u.deleted {
		u.recallSigner(strings.TrimPrefix(file, u.git.Prefix), ids)
	}
	return scanned, nil
}

// recallSigner makes an earlier signer file ready to be staged, should a segment need it.
func (u *update) recallSigner(file string, ids []string) {
	if path.Dir(file) != receipts.SignerDir {
		return
	}
	for _, id := range ids {
		_, data, _ := u.git.Objects.Read(id, safefile.MaxSize)
		signer, err := parseSigner(file, data)
		name := signer.Key.Name()
		_, known := u.signers[name]
		if _, staged := u.staged.Signers[name]; err == nil && !staged && (!known || signer.Revoked != nil) {
			u.signers[name] = signer
		}
	}
}

// absent returns those of the segments that are neither in the ledger nor pruned from it.
func (u *update) absent(segments []receipts.Segment) (absent []receipts.Segment) {
	pruned := receipts.Pruned(u.seals)
	for _, s := range segments {
		if _, present := u.seals[s]; !present && pruned[s] == "" {
			absent = append(absent, s)
		}
	}
	return absent
}

// orphans returns the local copies that are on their way into no branch: their commit was aborted,
// reset or dropped. Staging every copy instead would carry segments from branch to branch.
func (u *update) orphans() ([]receipts.Segment, error) {
	copies := u.absent(u.copies)
	if len(copies) == 0 {
		return nil, nil
	}
	held, err := u.git.Repo.Held(u.ctx, u.git.Prefix+receipts.Dir)
	if err != nil {
		return nil, err
	}
	if copies = slices.DeleteFunc(copies, func(s receipts.Segment) bool { return held[string(s)] }); len(copies) == 0 {
		return nil, nil
	}
	// An untracked file in another work tree would stop it from merging a commit that has the same.
	others, err := u.git.Repo.OtherWorkTrees(u.ctx)
	return slices.DeleteFunc(copies, func(s receipts.Segment) bool {
		return slices.ContainsFunc(others, func(top string) bool {
			_, err := os.Lstat(filepath.Join(top, u.git.Prefix, s.Path()))
			return err == nil
		})
	}), err
}

func (u *update) fillGaps() error {
	for before := -1; len(u.Restored) > before; {
		before = len(u.Restored)
		for _, gap := range receipts.Gaps(u.seals) {
			if err := u.need(gap.Missing); err != nil {
				return err
			}
		}
	}
	return nil
}

// need is [update.retrieve] for a segment that the gate would miss, so it reports a failure.
func (u *update) need(s receipts.Segment) error {
	if slices.Contains(u.Lost, s) {
		return nil
	}
	found, err := u.retrieve(s)
	if !found {
		u.Lost = append(u.Lost, s)
	}
	return err
}

// retrieve stages the first version of a segment that verifies, if there is one.
func (u *update) retrieve(s receipts.Segment) (found bool, err error) {
	for data := range u.versions(s) {
		keyIDs, verdict := map[string]bool{}, receipts.Valid
		_ = verifierOf(u.signers).Verify([]receipts.File{receipts.InMemory("", s, data)}, func(r receipts.Result) { // reading memory cannot fail
			if r.Problem != nil {
				verdict = verdict.And(r.Problem.Verdict)
			}
			if r.Receipt != nil {
				keyIDs[r.Receipt.KeyID()] = true
			}
		})
		if verdict == receipts.Valid {
			u.Restored = append(u.Restored, s)
			return true, u.add(s, data, keyIDs)
		}
	}
	if !slices.Contains(u.memo.Lost, s) {
		u.memo.Lost = append(u.memo.Lost, s)
	}
	return false, nil
}

// versions yields what may be the segment's content, from the nearest source to the farthest.
func (u *update) versions(s receipts.Segment) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		offer := func(data []byte, err error) (done bool) { return err == nil && !yield(data) }
		offerAll := func(blobs git.Blobs) bool {
			return slices.ContainsFunc(blobs[u.git.Prefix+s.Path()], func(id string) bool {
				_, data, err := u.git.Objects.Read(id, safefile.MaxSize)
				return offer(data, err)
			})
		}
		if offer(safefile.Read(u.store.copyPath(s))) || offer(u.staged.Files.ReadFile(s.Path())) || offerAll(u.deleted) || slices.Contains(u.memo.Lost, s) {
			return
		}
		if u.past == nil {
			u.past, _ = u.git.Repo.Past(u.ctx, []string{"--all", "--reflog"}, false, u.paths()...) // what cannot be read is lost
			for file, ids := range u.past {
				u.recallSigner(strings.TrimPrefix(file, u.git.Prefix), ids)
			}
		}
		offerAll(u.past)
	}
}
