package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// pinTree gives an npm or PyPI artifact, whose version is exact, its dependency lock, integrity and program.
func (j *lockJob) pinTree(ctx context.Context) error {
	a, source := &j.entry.Artifact, j.server.Source
	name := lock.DepsPath(j.Name, a.RegistryType)
	request := deps.Request{
		Kind: a.RegistryType, Name: a.Identifier, Version: a.PackageVersion,
		With: source.With, Extras: source.Extras, Python: source.Python, Npmrc: j.npmrc,
	}
	if j.old != nil && !j.updating() {
		request.Previous = j.intact(name, j.old.Deps)
	}
	if f := j.fixes[j.Name]; f != nil {
		request.Raises = f.raises
	}
	data := request.Previous
	if request.Raises != nil || !request.Made(data) || j.readTree(name, data) != nil || j.otherBytes() {
		var err error
		if data, err = j.makeTree(ctx, name, request); err != nil {
			return err
		}
	}
	for _, raise := range request.Raises {
		if slices.ContainsFunc(j.tree.Packages, func(p deps.Package) bool { return p.Name == raise.Name && p.Version == raise.From }) {
			j.warnf("%s@%s stays, since what needs it rules %s out; %s", raise.Name, raise.From, raise.To, j.updateHint())
		}
	}
	a.Deps = j.store(name, data)
	if j.unchanged() && !j.updating() && request.Raises == nil && j.old.PackageVersion == a.PackageVersion && j.old.Deps != a.Deps {
		j.warnf("its dependencies were resolved again, and are not all as they were locked; review the change, or restore %s from git", name)
	}
	if a.Bin = cmp.Or(source.Bin, a.Bin); a.RegistryType == lock.NPM {
		return j.chooseBin()
	}
	return nil
}

func (j *lockJob) makeTree(ctx context.Context, name string, request deps.Request) ([]byte, error) {
	if err := j.online(); err != nil {
		return nil, err
	}
	release, err := j.registry.Release(ctx, request.Kind, request.Name, request.Version)
	if errors.Is(err, web.ErrNotFound) {
		return nil, fmt.Errorf("%w\nhint: to move to a version that is still published, %s", err, j.updateHint())
	} else if err != nil {
		return nil, withHint(err)
	}
	if release.Deprecated != "" {
		j.warnf("version %q is deprecated: %q", release.Version, text.Clip(release.Deprecated, 200))
	}
	// The tools would refuse a locked version that is past the date, and uv any file that has no date.
	if !release.Published.IsZero() && !j.tooYoung(release) {
		request.Before = j.cutoff()
	}
	done := j.slot()
	data, err := deps.Make(ctx, request)
	done()
	if failure, ok := errors.AsType[*deps.ToolError](err); ok && !request.Before.IsZero() && strings.Contains(failure.Output, "before") {
		return nil, fmt.Errorf("%w\nhint: policy.minReleaseAgeHours holds for dependencies too; a waiver of the rule %s lifts it", err, finding.ReleaseAge.ID)
	} else if err != nil {
		return nil, err
	}
	if err := j.readTree(name, data); err != nil {
		return nil, err
	}
	integrity := j.entry.NPMIntegrity
	switch {
	case integrity != nil && !registry.SameIntegrity(integrity.Integrity, strings.Join(release.Hashes, " ")):
		return nil, errors.New("npm locked other bytes than the registry publishes for this version\nhint: clear npm's cache; if that does not help, " + j.updateHint())
	case j.otherBytes() && !j.named():
		return nil, fmt.Errorf("the registry now publishes other bytes for version %q than were locked\nhint: find out why; to accept them, %s", release.Version, j.updateHint())
	case j.otherBytes():
		j.warnf("the registry now publishes other bytes for version %q than were locked", release.Version)
	}
	return data, nil
}

// readTree checks that a dependency lock fixes every byte of the artifact, and takes npm's integrity from it.
func (j *lockJob) readTree(name string, data []byte) (err error) {
	if j.tree, err = deps.Parse(name, data); err != nil {
		return err
	}
	for _, p := range j.tree.Packages {
		if p.Unpinned != "" {
			return fmt.Errorf("its dependency %q %s\nhint: choose another version, or mark the server unmanaged", p.Name, p.Unpinned)
		}
	}
	a := &j.entry.Artifact
	own := j.tree.Direct(a.Identifier)
	if own == nil || a.RegistryType == lock.NPM && own.Version != a.PackageVersion {
		return fmt.Errorf("its dependency lock lacks %q at version %q", a.Identifier, a.PackageVersion)
	}
	if a.RegistryType == lock.NPM {
		a.NPMIntegrity = &lock.NPMIntegrity{NPMVersion: own.Version, Integrity: strings.Join(own.Hashes, " ")}
	}
	return nil
}

// otherBytes reports whether the old entry has the same npm release with another integrity.
func (j *lockJob) otherBytes() bool {
	if j.old == nil || j.old.NPMIntegrity == nil || j.entry.NPMIntegrity == nil || j.old.Identifier != j.entry.Identifier {
		return false
	}
	was, is := j.old.NPMIntegrity, j.entry.NPMIntegrity
	return was.NPMVersion == is.NPMVersion && !registry.SameIntegrity(was.Integrity, is.Integrity)
}

// chooseBin checks the program that was named, or picks the one that npx would.
func (j *lockJob) chooseBin() error {
	a := &j.entry.Artifact
	if slices.ContainsFunc(j.tree.Packages, func(p deps.Package) bool { return p.Direct && p.Bins[a.Bin] != "" }) {
		return nil
	}
	bins := j.tree.Direct(a.Identifier).Bins
	names := slices.Sorted(maps.Keys(bins))
	switch files := slices.Compact(slices.Sorted(maps.Values(bins))); {
	case len(bins) == 0:
		return fmt.Errorf("the package %q has no program\nhint: check that it is the server, and not a library", a.Identifier)
	case a.Bin != "":
		return fmt.Errorf("the package has no program %q\nhint: set bin: to one of %q", a.Bin, names)
	case bins[path.Base(a.Identifier)] != "":
		a.Bin = path.Base(a.Identifier)
	case len(files) == 1:
		a.Bin = names[0]
	default:
		return fmt.Errorf("the package has several programs\nhint: set bin: to one of %q", names)
	}
	return nil
}
