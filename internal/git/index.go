package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/mcpgate/mcpgate/finding"
)

// An Entry is a file, symlink or submodule in the index.
type Entry struct {
	// Path is relative to the top of the work tree.
	Path, ID string
	Mode     filemode.FileMode
	// Unmerged entries are in conflict, and have no one content.
	Unmerged bool
	// Skipped entries are left out of a sparse work tree.
	Skipped bool
}

// Index lists, sorted, the staged files whose paths begin with the [Repo.Prefix].
func (r *Repo) Index(ctx context.Context, prefix string) ([]Entry, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--stage", "-t", "--", "./"+prefix)
	if err != nil {
		return nil, finding.NotChecked(err)
	}
	return parseIndex(string(out))
}

func parseIndex(listing string) ([]Entry, error) {
	entries := make([]Entry, 0, strings.Count(listing, "\x00"))
	for record := range strings.SplitSeq(listing, "\x00") {
		if record == "" {
			continue
		}
		about, path, _ := strings.Cut(record, "\t")
		tag, about, _ := strings.Cut(about, " ")
		octal, about, _ := strings.Cut(about, " ")
		id, stage, whole := strings.Cut(about, " ")
		if !whole {
			return nil, finding.NotChecked(fmt.Errorf("git ls-files: unexpected line %q", record))
		}
		mode, err := filemode.New(octal)
		if err != nil {
			return nil, finding.NotChecked(fmt.Errorf("git ls-files: %w", err))
		}
		if n := len(entries); n == 0 || entries[n-1].Path != path {
			entries = append(entries, Entry{Path: path, ID: id, Mode: mode, Unmerged: stage != "0", Skipped: tag == "S"})
		}
	}
	return entries, nil
}
