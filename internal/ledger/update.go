package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/receipts"
)

// An update is one change to the ledger in the index, as it is being worked out.
type update struct {
	ctx    context.Context
	root   string
	dryRun bool
	git    *workspace.Git
	// stores are all the project's, and store the one in use.
	stores []store
	store  store
	staged *Tree
	copies []receipts.Segment
	memo   memo
	// seals has every segment that the index will have. A seal that cannot be read is nil.
	seals map[receipts.Segment]*receipts.Seal
	// signers are the staged ones, and those that can be staged if a segment needs them.
	signers map[string]receipts.Signer
	changes []safefile.Change
	// deleted has what was deleted in this branch's history or the index, and past all that ever was.
	deleted, past git.Blobs
	Report
}

// A Report says what was staged or, in a dry run, what would be.
type Report struct {
	// Postponed is why nothing was done, if git is in a state that forbids it.
	Postponed string
	// Sealed are the new segments, which hold Receipts receipts.
	Sealed   []receipts.Segment
	Receipts int
	// Restored are the segments that were brought back, and Lost those that could not be.
	Restored, Lost []receipts.Segment
	// Pruned are the segments that a checkpoint now stands in for.
	Pruned []receipts.Segment
	// Damaged counts the lines of the spool that did not verify. They are kept in the folder SetAside.
	Damaged  int
	SetAside string
}

// A memo spares each commit from reading old segments and all of history again.
type memo struct {
	Version int `json:"version"`
	// Scanned is a commit whose history has no deletion left to undo.
	Scanned string `json:"scanned"`
	// Lost are segments that history was searched for in vain.
	Lost    []receipts.Segment                      `json:"lost"`
	Parents map[receipts.Segment][]receipts.Segment `json:"parents"`
}

const memoVersion = 1

// change runs work on the project's staged ledger, and then writes and stages what it asked for.
func change(ctx context.Context, root string, dryRun bool, work func(*update) error) (*Report, error) {
	g, err := workspace.OpenGit(ctx, root)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	// What a hook stages at these times would be deleted by the next commit, or would halt the rebase.
	if git.TemporaryIndex() {
		return &Report{Postponed: "only some paths are being committed"}, nil
	} else if g.Repo.Rebasing() {
		return &Report{Postponed: "a rebase is under way"}, nil
	}
	u := &update{ctx: ctx, root: root, dryRun: dryRun, git: g}
	if u.stores, err = storesOf(root); err != nil {
		return nil, err
	}
	u.store = u.stores[len(u.stores)-1]
	if !dryRun {
		unlock, err := safefile.Lock(u.store.path("seal.lock"))
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if err := u.load(); err != nil {
		return nil, err
	}
	if err := work(u); err != nil || dryRun {
		return &u.Report, err
	}
	return &u.Report, u.apply()
}

func (u *update) load() error {
	index, err := u.git.Index(u.ctx)
	if err != nil {
		return err
	}
	if u.staged, err = ReadTree(index); err != nil {
		return err
	}
	u.copies, u.signers = u.store.copies(), localSigners(u.stores)
	maps.Copy(u.signers, u.staged.Signers)
	if data, _ := safefile.Read(u.store.path("memo.json")); json.Unmarshal(data, &u.memo) != nil || u.memo.Version != memoVersion {
		u.memo = memo{Version: memoVersion}
	}
	u.seals = map[receipts.Segment]*receipts.Seal{}
	for s := range u.staged.Segments {
		// A name stands for exact content, so what was read once stays true.
		if parents, ok := u.memo.Parents[s]; ok {
			u.seals[s] = &receipts.Seal{Parents: parents}
			continue
		}
		data, _ := index.ReadFile(s.Path()) // the gate reports a segment that cannot be read
		u.seals[s] = s.ReadSeal(data)
	}
	return nil
}

// localSigners returns the keys that have signed into the stores' spools, by name.
func localSigners(stores []store) map[string]receipts.Signer {
	signers := map[string]receipts.Signer{}
	for _, s := range stores {
		readSigners(s.path("signers"), signers)
	}
	return signers
}

func readSigners(dir string, into map[string]receipts.Signer) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		data, _ := safefile.Read(filepath.Join(dir, e.Name()))
		if signer, err := receipts.ParseSigner(data); err == nil {
			into[signer.Key.Name()] = signer
		}
	}
}

// add puts a segment in the ledger, with the file of each key that signed in it.
func (u *update) add(s receipts.Segment, data []byte, keyIDs map[string]bool) error {
	u.seals[s] = s.ReadSeal(data)
	u.changes = append(u.changes, safefile.Change{Path: s.Path(), Data: data})
	for name, signer := range u.signers {
		file := receipts.SignerPath(name)
		if _, staged := u.staged.Signers[name]; staged || !keyIDs[signer.ID] || u.staged.BadSigners[file] != nil {
			continue
		}
		u.staged.Signers[name] = signer
		// A file that is there already may hold a revocation.
		data, err := workspace.Dir(u.root).ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			data = signer.File()
		} else if err != nil {
			return err
		}
		u.changes = append(u.changes, safefile.Change{Path: file, Data: data})
	}
	return nil
}

func (u *update) apply() error {
	if len(u.changes) > 0 {
		if err := safefile.Apply(u.root, u.changes); err != nil {
			return err
		}
		var paths []string
		for _, c := range u.changes {
			paths = append(paths, u.git.Prefix+c.Path)
		}
		if err := u.git.Repo.Stage(u.ctx, paths); err != nil {
			return fmt.Errorf("%w\nhint: no receipt is lost; mend that, and try again", err)
		}
	}
	u.stores[0].expireDetails(time.Now()) // recorders do so too, but only for as long as there are calls
	u.memo.Parents = map[receipts.Segment][]receipts.Segment{}
	for s, seal := range u.seals {
		if seal != nil && !s.IsCheckpoint() {
			u.memo.Parents[s] = seal.Parents
		}
	}
	data, err := json.Marshal(u.memo)
	if err != nil {
		return err
	}
	_ = safefile.Write(u.store.path("memo.json"), data, safefile.Private) // it only saves time
	return nil
}

func (s store) copyPath(segment receipts.Segment) string {
	return s.path("sealed", filepath.FromSlash(string(segment)))
}

// copies returns the segments that were sealed on this machine and not pruned since.
func (s store) copies() []receipts.Segment {
	files, _ := fs.Glob(os.DirFS(s.path("sealed")), "*/*")
	var segments []receipts.Segment
	for _, file := range files {
		if segment, ok := receipts.SegmentIn(path.Join(receipts.Dir, file)); ok {
			segments = append(segments, segment)
		}
	}
	slices.Sort(segments)
	return segments
}
