package gate

import (
	"errors"
	"io/fs"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// A Side is the head or the base: a snapshot, with its manifest and lock parsed.
type Side struct {
	Files workspace.Snapshot
	// Stack's manifest is never nil. Where the snapshot has none it is empty, and has no Doc.
	lock.Stack
	// ManifestName is the manifest's file, whether or not it exists.
	ManifestName string

	// unreadable is why a base's manifest could not be parsed.
	unreadable error
}

// Declared reports whether the side has a manifest. A project can be just a policy, or just a lock.
func (s *Side) Declared() bool { return s.Manifest.Doc != nil }

// Load parses the named manifest and its lock. Either can be absent.
func Load(files workspace.Snapshot, manifest string) (*Side, error) {
	s, manifestErr, lockErr := load(files, manifest)
	return s, errors.Join(manifestErr, lockErr)
}

// LoadBase is [Load] for a base, whose faults must not stop the change that mends them.
func LoadBase(files workspace.Snapshot, manifest string) (*Side, error) {
	s, manifestErr, lockErr := load(files, manifest)
	if err := errors.Join(manifestErr, lockErr); errors.Is(err, finding.ErrNotChecked) {
		return nil, err
	}
	s.unreadable = manifestErr
	return s, nil
}

func load(files workspace.Snapshot, manifest string) (s *Side, manifestErr, lockErr error) {
	s = &Side{Files: files, ManifestName: manifest}
	locked := make(chan error)
	go func() {
		data, err := files.ReadFile(lock.PathFor(manifest))
		if err == nil {
			s.Lock, err = lock.ParseLock(lock.PathFor(manifest), data)
		}
		locked <- err
	}()
	if s.Manifest, manifestErr = lock.LoadManifest(files, manifest); manifestErr != nil {
		s.Manifest = &lock.Manifest{}
	}
	return s, unlessAbsent(manifestErr), unlessAbsent(<-locked)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// has reports whether the side has the named file.
func (s *Side) has(name string) (bool, error) {
	_, err := s.Files.ReadFile(name)
	return err == nil, unlessAbsent(err)
}
