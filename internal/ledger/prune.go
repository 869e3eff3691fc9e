package ledger

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/receipts"
)

// Prune swaps the segments from before a time for a signed checkpoint, and stages that. It takes the
// user's own or, with everyone, all signers'. The checkpoint also closes the gaps of that age.
func Prune(ctx context.Context, root string, before time.Time, everyone, dryRun bool) (*Report, error) {
	var local store
	report, err := change(ctx, root, dryRun, func(u *update) error {
		local = u.store
		key, err := u.sealingKey()
		if err != nil {
			return err
		}
		stays := func(s receipts.Segment) bool {
			return s.IsCheckpoint() || !s.Time().Before(before) || !everyone && s.Signer() != key.Public().Name()
		}
		// One that no commit holds would be gone for good.
		segments, err := u.committed(slices.DeleteFunc(u.staged.Sorted(), stays))
		if err != nil {
			return err
		}
		for _, gap := range receipts.Gaps(u.seals) {
			segments = append(segments, gap.Missing)
		}
		u.Pruned = slices.DeleteFunc(segments, stays)
		for some := range slices.Chunk(u.Pruned, receipts.MaxPruned) {
			checkpoint, data := key.Checkpoint(time.Now(), some)
			if err := u.add(checkpoint, data, map[string]bool{key.ID: true}); err != nil {
				return err
			}
		}
		for _, s := range u.Pruned {
			delete(u.seals, s)
			u.changes = append(u.changes, safefile.Change{Path: s.Path()})
		}
		return nil
	})
	if err == nil && !dryRun {
		for _, s := range report.Pruned {
			_ = os.Remove(local.copyPath(s)) // most were sealed elsewhere
		}
	}
	return report, err
}

// committed returns those of the segments that the history of HEAD has had.
func (u *update) committed(segments []receipts.Segment) ([]receipts.Segment, error) {
	// Mostly HEAD itself has them all, which spares reading history.
	if files, err := u.git.Commit(u.ctx, "HEAD"); err == nil {
		head, err := ReadTree(files)
		if err == nil && !slices.ContainsFunc(segments, func(s receipts.Segment) bool { return head.Segments[s] == "" }) {
			return segments, nil
		}
	}
	past, err := u.git.Repo.Past(u.ctx, []string{"HEAD"}, false, u.paths()...)
	return slices.DeleteFunc(segments, func(s receipts.Segment) bool { return past[u.git.Prefix+s.Path()] == nil }), err
}
