package enforce

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

const (
	// recheckAfter spares a burst of calls the look at the policy's files.
	recheckAfter = time.Millisecond
	// builtinPrefix starts the name of a template that stands for a policy file.
	builtinPrefix = "builtin:"
)

// rules is a project's policy as it was read at one time.
type rules struct {
	root string
	// manifest is empty where there is none.
	manifest  *lock.Manifest
	own       *policy.Policy
	enclosing []outerPolicy
	// digest is that of the project's own policy, or "" if it could not be read.
	digest string
	// err is why every call is denied.
	err error

	stamps  []stamp
	checked time.Time
}

type outerPolicy struct {
	root   string
	policy *policy.Policy
}

func (e *Enforcer) rules() *rules {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.current
	if r != nil && time.Since(r.checked) < recheckAfter {
		return r
	}
	// A failure may pass without a change to any file.
	if r == nil || r.err != nil || slices.ContainsFunc(r.stamps, stamp.changed) {
		r = &rules{root: e.root, manifest: &lock.Manifest{}}
		r.err = r.load(e.options)
	}
	e.current, r.checked = r, time.Now()
	return r
}

func (r *rules) load(options Options) error {
	files := watched{workspace.Dir(r.root), r}
	manifest, err := files.manifest()
	if err != nil {
		return err
	}
	r.manifest = manifest
	var sources policy.Sources
	if options.Policy != "" {
		sources, err = r.readNamed(options)
	} else {
		sources, err = policy.Read(files, manifest.Policy.Cedar)
	}
	if err != nil {
		return err
	}
	r.digest = sources.Digest()
	context := map[string]lock.Attribute{}
	maps.Copy(context, manifest.Policy.Context)
	maps.Copy(context, options.Context)
	if r.own, err = policy.Compile(sources, context); err != nil || options.Policy != "" {
		return err
	}
	return r.loadEnclosing()
}

func (r *rules) readNamed(options Options) (policy.Sources, error) {
	if name, ok := strings.CutPrefix(options.Policy, builtinPrefix); ok {
		data, err := policy.Template(name)
		return policy.Sources{Path: options.Policy, Files: []policy.Source{{Name: options.Policy, Data: data}}}, err
	}
	r.watch(options.Policy)
	entries, _ := os.ReadDir(options.Policy) // a file has none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".cedar" {
			r.watch(filepath.Join(options.Policy, entry.Name()))
		}
	}
	sources, err := policy.ReadPath(options.Policy)
	if options.AllowMissing && errors.Is(err, fs.ErrNotExist) {
		return policy.Sources{}, nil
	}
	return sources, err
}

func (r *rules) loadEnclosing() error {
	for root := r.root; filepath.Dir(root) != root; {
		var err error
		if root, err = workspace.Find(filepath.Dir(root)); errors.Is(err, workspace.ErrNoProject) {
			break
		}
		outer, files := outerPolicy{root: root}, watched{workspace.Dir(root), r}
		manifest, err := files.manifest()
		if err == nil {
			outer.policy, err = policy.Load(files, manifest.Policy)
		}
		if err != nil {
			return fmt.Errorf("in the enclosing project %s: %w", root, err)
		}
		r.enclosing = append(r.enclosing, outer)
	}
	return nil
}

// watched is a work tree that notes, before each read, what would show a later change.
type watched struct {
	workspace.Dir
	rules *rules
}

func (w watched) ReadFile(name string) ([]byte, error) {
	w.rules.watch(filepath.Join(string(w.Dir), name))
	return w.Dir.ReadFile(name)
}

func (w watched) manifest() (*lock.Manifest, error) {
	manifest, err := lock.LoadManifest(w, lock.ManifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return &lock.Manifest{}, nil
	}
	return manifest, err
}

// A stamp is the state of a file or folder. info is nil for one that is absent.
type stamp struct {
	path string
	info fs.FileInfo
	// young files were written so lately that another write might get the same time.
	young bool
}

func (r *rules) watch(path string) {
	const clockTick = 20 * time.Millisecond
	info, err := os.Stat(path)
	r.stamps = append(r.stamps, stamp{path, info, err == nil && time.Since(info.ModTime()).Abs() < clockTick})
}

func (s stamp) changed() bool {
	info, _ := os.Stat(s.path)
	if info == nil || s.info == nil {
		return info != nil || s.info != nil
	}
	return s.young || !info.ModTime().Equal(s.info.ModTime()) || info.Size() != s.info.Size() || !os.SameFile(info, s.info)
}

func sameFolder(a, b string) bool { return a != "" && safefile.Resolve(a) == safefile.Resolve(b) }
