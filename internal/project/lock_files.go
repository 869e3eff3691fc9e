package project

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func sameEntries(a, b map[string]*lock.Entry) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	x, errX := (&lock.File{Servers: a}).Marshal()
	y, errY := (&lock.File{Servers: b}).Marshal()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// lockedFiles returns the files that a lock holds digests of.
func lockedFiles(f *lock.File) (files []lock.LockedFile) {
	for name, entry := range f.Servers {
		files = append(files, entry.Files(name)...)
	}
	return files
}

func (p *Project) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(p.Root), pattern) // it fails only on a bad pattern
		names = append(names, matches...)
	}
	return names
}

// otherStacksFiles returns the files of the other locks in the folder, which share .mcpm with this one.
func (p *Project) otherStacksFiles() (files []lock.LockedFile) {
	for _, name := range p.glob("*-lock.[yY]*[lL]") {
		if name == lock.PathFor(p.Manifest) {
			continue
		}
		// One that cannot be read is some other tool's, such as pnpm's.
		if data, err := p.Files().ReadFile(name); err == nil {
			if other, err := lock.ParseLock(name, data); err == nil {
				files = append(files, lockedFiles(other)...)
			}
		}
	}
	return files
}

// checkSharing keeps a job from breaking another lock. An update may, or two could never move together.
func (j *lockJob) checkSharing(others []lock.LockedFile) error {
	for _, c := range j.changes {
		switch {
		case !slices.ContainsFunc(others, func(f lock.LockedFile) bool { return f.Path == c.Path && f.Digest != lock.FileDigest(c.Path, c.Data) }):
		case j.updating():
			j.warnf("another lock in this folder needs other content in %s\nhint: update the server there too", c.Path)
		default:
			return fmt.Errorf("another lock in this folder needs other content in %s\n"+
				"hint: give the server another name, or each manifest a folder of its own; to move both, run 'mcpgate lock --update %s' on each", c.Path, text.ShellWord(j.Name))
		}
	}
	return nil
}

// staleFiles removes the surfaces and dependency locks that no lock holds. Files of other shapes are not ours.
func (p *Project) staleFiles(f *lock.File, others []lock.LockedFile) (removals []safefile.Change) {
	wanted := map[string]bool{}
	for _, file := range append(lockedFiles(f), others...) {
		wanted[file.Path] = true
	}
	for _, name := range p.glob(lock.SurfaceDir+"/*.json", lock.DepsDir+"/*/package-lock.json", lock.DepsDir+"/*/requirements.txt") {
		if !wanted[name] {
			removals = append(removals, safefile.Change{Path: name})
		}
	}
	return removals
}

// intact returns the named file if it has the digest, and otherwise nil.
func (j *lockJob) intact(name, digest string) []byte {
	data, _ := lock.ReadLocked(j.files, name, digest)
	return data
}

// store has the file written, unless it says the same already, and returns its digest.
func (j *lockJob) store(name string, data []byte) string {
	digest := lock.FileDigest(name, data)
	if j.intact(name, digest) == nil {
		j.changes = append(j.changes, safefile.Change{Path: name, Data: data})
	}
	return digest
}
