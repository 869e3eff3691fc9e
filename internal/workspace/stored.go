package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A catalogue is the index or a commit. Its paths start at the top of the repository.
type catalogue interface {
	// entry returns what is at a path whose parents are folders. Its mode is Empty if nothing is.
	entry(path string) (git.Entry, error)
	// under returns all but the folders below a folder, which is "" or ends in a slash.
	under(prefix string) ([]git.Entry, error)
}

// stored is the snapshot of a project whose files git holds.
type stored struct {
	catalogue
	objects *git.Objects
	prefix  string
}

func (s stored) ReadFile(name string) ([]byte, error) {
	id, err := s.blob(name)
	if err != nil {
		return nil, err
	}
	_, data, err := s.objects.Read(id, safefile.MaxSize)
	if errors.Is(err, git.ErrTooLarge) {
		return nil, safefile.TooLarge(name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (s stored) Open(name string) (io.ReadCloser, error) {
	id, err := s.blob(name)
	if err != nil {
		return nil, err
	}
	object, err := s.objects.Open(id)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return object, nil
}

func (s stored) List(dir string) ([]File, error) {
	folder, err := s.resolve(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && folder.Mode != filemode.Dir {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(folder.Path+"/", "./")
	entries, err := s.under(prefix)
	files := make([]File, 0, len(entries))
	shown := strings.TrimPrefix(path.Clean(dir)+"/", "./")
	for _, e := range entries {
		if e.Mode == filemode.Symlink || e.Unmerged {
			e.ID = ""
		}
		if e.Mode != filemode.Submodule {
			files = append(files, File{Name: shown + e.Path[len(prefix):], ID: e.ID})
		}
	}
	return sorted(files), err
}

func (s stored) blob(name string) (string, error) {
	e, err := s.resolve(name)
	if err == nil && e.Mode == filemode.Dir {
		err = safefile.NotRegular(name)
	}
	return e.ID, err
}

// The limits are those that [os.Root] and Linux apply in the work tree.
const (
	maxLinks    = 8
	maxLinkSize = 4096
)

// resolve walks name from the project's root, as the system would in a checkout.
func (s stored) resolve(name string) (git.Entry, error) {
	root := path.Clean(s.prefix)
	at, steps := git.Entry{Path: root, Mode: filemode.Dir}, strings.Split(name, "/")
	for links := 0; len(steps) > 0; {
		step := steps[0]
		steps = steps[1:]
		switch {
		case at.Mode != filemode.Dir:
			return at, absent(name)
		case step == ".." && at.Path == root:
			return at, leadsOut(name)
		case step == ".." || step == "." || step == "":
			at.Path = path.Join(at.Path, step)
			continue
		}
		next, err := s.entry(path.Join(at.Path, step))
		switch {
		case err != nil:
			return at, fmt.Errorf("%s: %w", name, err)
		case next.Mode == filemode.Empty:
			return at, absent(name)
		case next.Unmerged:
			return at, finding.BadInput(finding.Span{File: name}, "the file has a merge conflict", "resolve it, and stage the file")
		case next.Mode == filemode.Submodule:
			return at, finding.NotChecked(fmt.Errorf("%s is in a submodule, whose files this repository does not hold\nhint: keep the file in the project itself", name))
		case next.Mode != filemode.Symlink:
			at = next
			continue
		}
		_, target, err := s.objects.Read(next.ID, maxLinkSize)
		if err != nil {
			return at, fmt.Errorf("%s: %w", name, err)
		}
		if links++; links > maxLinks {
			return at, finding.BadInput(finding.Span{File: name},
				fmt.Sprintf("the path has more than the limit of %d symlinks", maxLinks), "replace one with a real file or folder")
		}
		if path.IsAbs(string(target)) {
			return at, leadsOut(name)
		}
		steps = append(strings.Split(string(target), "/"), steps...)
	}
	return at, nil
}
