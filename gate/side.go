package gate

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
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
	// Subjects are its servers, with what is known of them, for the [Audit] suite.
	Subjects []*trust.Subject

	// unreadable is why a base's manifest could not be parsed.
	unreadable error
	// configs reads the clients' configs, once.
	configs func() (clients.Configs, error)
	// personal is set for a user's own stack, and says how its entries are written.
	personal *clients.Options
}

// MakePersonal has the side judged as one user's stack, whose entries are in the configs that read gives.
func (s *Side) MakePersonal(read func() (clients.Configs, error), entries clients.Options) {
	s.configs, s.personal = sync.OnceValues(read), &entries
}

// Declared reports whether the side has a manifest. A project can be just a policy, or just a lock.
func (s *Side) Declared() bool { return s.Manifest.Doc != nil }

// Configs returns the clients' configs.
func (s *Side) Configs() (clients.Configs, error) { return s.configs() }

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
	s.configs = sync.OnceValues(func() (clients.Configs, error) { return clients.Read(files) })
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

// mcpms reports whether the lock is in mcpm's format.
func (s *Side) mcpms() bool { return s.Lock != nil && s.Lock.Version == lock.MCPMVersion }

// managed returns, sorted, the servers that the lock must cover.
func (s *Side) managed() []string {
	return slices.DeleteFunc(s.Manifest.Names(), func(name string) bool { return s.Manifest.Servers[name].Unmanaged != "" })
}

// entries yields the lock's entries, by name.
func (s *Side) entries(yield func(string, *lock.Entry) bool) {
	if s.Lock == nil {
		return
	}
	for _, name := range s.Lock.Names() {
		if !yield(name, s.Lock.Servers[name]) {
			return
		}
	}
}

// eachEntry checks the lock's entries in parallel, and joins the errors.
func (s *Side) eachEntry(check func(name string, e *lock.Entry) error) error {
	if s.Lock == nil {
		return nil
	}
	names := s.Lock.Names()
	errs := make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error { errs[i] = check(name, s.Lock.Servers[name]); return nil })
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

// update is the fix that resolves a server afresh.
func update(name string) string {
	return "run 'mcpgate lock --update " + text.ShellWord(name) + "', and review the change"
}
