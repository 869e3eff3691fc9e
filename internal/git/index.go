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
	var entries []Entry
	for record := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // tag, mode, id, stage
		if len(fields) != 4 {
			return nil, finding.NotChecked(fmt.Errorf("git ls-files: unexpected line %q", record))
		}
		mode, err := filemode.New(fields[1])
		if err != nil {
			return nil, finding.NotChecked(fmt.Errorf("git ls-files: %w", err))
		}
		if n := len(entries); n == 0 || entries[n-1].Path != path {
			entries = append(entries, Entry{Path: path, ID: fields[2], Mode: mode, Unmerged: fields[3] != "0", Skipped: fields[0] == "S"})
		}
	}
	return entries, nil
}
