package ledger

import (
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/receipts"
)

// A Tree is the listing of the ledger in one snapshot of a project.
type Tree struct {
	Files workspace.Snapshot
	// Segments gives each one's id in git, which is "" in the work tree.
	Segments map[receipts.Segment]string
	// Strays are the other files in the ledger's folder.
	Strays []string
	// Signers are by name. BadSigners says, by file, why the rest of their folder is not trusted.
	Signers    map[string]receipts.Signer
	BadSigners map[string]error
}

// ReadTree lists the segments and reads the signers.
func ReadTree(files workspace.Snapshot) (*Tree, error) {
	t := &Tree{Files: files, Segments: map[receipts.Segment]string{}, Signers: map[string]receipts.Signer{}, BadSigners: map[string]error{}}
	listed, err := files.List(receipts.Dir)
	if err != nil {
		return nil, err
	}
	for _, file := range listed {
		if segment, ok := receipts.SegmentIn(file.Name); ok {
			t.Segments[segment] = file.ID
		} else {
			t.Strays = append(t.Strays, file.Name)
		}
	}
	if listed, err = files.List(receipts.SignerDir); err != nil {
		return nil, err
	}
	for _, file := range listed {
		if path.Ext(file.Name) != ".json" {
			continue
		}
		data, err := files.ReadFile(file.Name)
		if errors.Is(err, finding.ErrNotChecked) {
			return nil, err
		}
		var signer receipts.Signer
		if err == nil {
			signer, err = parseSigner(file.Name, data)
		}
		if err != nil {
			t.BadSigners[file.Name] = err
		} else {
			t.Signers[signer.Key.Name()] = signer
		}
	}
	return t, nil
}

// openTree reads the listing of the project's work tree, with what a sparse checkout leaves out of it.
// Its files can be read until done is called.
func openTree(ctx context.Context, root string) (tree *Tree, done func(), err error) {
	files, done := workspace.Snapshot(workspace.Dir(root)), func() {}
	g, err := workspace.OpenGit(ctx, root)
	if err == nil {
		done = g.Close
		files, err = g.WorkTree(ctx)
	}
	if err == nil || errors.Is(err, git.ErrNoRepo) {
		tree, err = ReadTree(files)
	}
	if err != nil {
		done()
	}
	return tree, done, err
}

// parseSigner demands the key's own file name, or a revoked key could return under another.
func parseSigner(file string, data []byte) (receipts.Signer, error) {
	signer, err := receipts.ParseSigner(data)
	if err == nil && file != receipts.SignerPath(signer.Key.Name()) {
		err = errors.New("it holds the key " + signer.Key.Name() + ", not the one that it is named after")
	}
	return signer, err
}

// Sorted returns the segments by signer, and each signer's from the oldest.
func (t *Tree) Sorted() []receipts.Segment { return slices.Sorted(maps.Keys(t.Segments)) }

// Verifier returns one that trusts the tree's signers.
func (t *Tree) Verifier() *receipts.Verifier { return verifierOf(t.Signers) }

func verifierOf(signers map[string]receipts.Signer) *receipts.Verifier {
	return receipts.NewVerifier(slices.Collect(maps.Values(signers)))
}

// File returns a segment for a verifier to read.
func (t *Tree) File(s receipts.Segment) receipts.File {
	return receipts.File{Name: s.Path(), Segment: s, Open: func() (io.ReadCloser, error) { return t.Files.Open(s.Path()) }}
}
