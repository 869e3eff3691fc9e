package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/lock"
)

// A Confinement says whether a server is confined beyond what its manifest asks. None applies to a
// remote, and only [Forced] to a container.
type Confinement int

// The confinements.
const (
	// AsDeclared confines a server if its manifest says so.
	AsDeclared Confinement = iota
	// Trial also confines any npm or PyPI server, with a scratch home, where the OS can.
	Trial
	// Forced confines any server, with a scratch home, and gives it only the harmless grants inside
	// the project. Where the OS cannot, the error matches [finding.ErrNotChecked].
	Forced
)

// confined reports whether the server's code is to run in the sandbox.
func (r Request) confined() (bool, error) {
	p := r.Pinned
	kind := p.Artifact.RegistryType
	installed := kind == lock.NPM || kind == lock.PyPI
	if kind == lock.OCI || kind == lock.URL || !p.Confine.On() && r.Confine != Forced && (r.Confine != Trial || !installed) {
		return false, nil
	}
	if r.Confine == Forced {
		if _, err := available(p.Name, lock.ConfineRequired, true, r.progressf); err != nil {
			return false, finding.NotChecked(err)
		}
	}
	return available(p.Name, p.Confine, p.Permissions.Online(), r.progressf)
}

// available reports whether there is a sandbox. What it falls short in is a warning under
// 'confine: true', and an error under 'confine: required'.
func available(name string, setting lock.Confine, online bool, warnf func(string, ...any)) (bool, error) {
	support := sandbox.Probe()
	lack := support.Missing
	if lack == "" && !online && !support.Enforces(sandbox.TCP) {
		lack = "this kernel cannot keep it from the network"
	}
	switch {
	case lack != "" && setting == lock.ConfineRequired:
		return false, fmt.Errorf("server %q must be confined, and was not started: %s\nhint: see 'mcpgate guard doctor-confine'", name, lack)
	case !setting.On():
	case support.Missing != "":
		warnf("[mcpgate] WARN %s confine-backend-missing: it runs without a sandbox: %s", name, lack)
	case !online && !support.Enforces(sandbox.UDP):
		warnf("[mcpgate] WARN %s confine-partial: %s", name, cmp.Or(lack, "this kernel keeps it from TCP, but not from UDP"))
	}
	return support.Missing == "", nil
}

// confine puts a server that is ready in its sandbox, if it is to have one.
func (v *variables) confine(ctx context.Context, ready *Ready) error {
	if on, err := v.confined(); !on {
		return err
	}
	p, kind := v.Pinned, v.Pinned.Artifact.RegistryType
	var tree string
	var programs []string
	if kind != lock.Command {
		var err error
		if tree, err = installTree(ctx, v.Request); err != nil {
			return err
		}
		programs = []string{"node"}
		if kind == lock.PyPI {
			programs = []string{filepath.Join(tree, venv, "bin", "python")}
		}
	}
	at := sandbox.Places{Home: v.folders[lock.UserHome], Root: v.folders[lock.WorkspaceFolder], Data: v.folders[lock.DataDir]}
	c := newCell(ready, at, v.Confine == Forced || v.Confine == Trial && tree != "", programs...)
	c.Network, c.Advise = p.Permissions.Online(), func(g sandbox.Grant) string {
		if v.Confine == Forced && g.Path != "" && !safefile.Within(at.Root, g.Path) {
			return "move that into the project, outside which 'verify --live' grants nothing"
		}
		return advise(p.Name, at, g)
	}
	if err := v.grantPermissions(c); err != nil {
		return fmt.Errorf("server %q: %w", p.Name, err)
	}
	if tree != "" {
		c.Read = append(c.Read, tree)
	}
	if !p.Confine.On() {
		v.guessNeeds(c, tree)
	}
	c.settle()
	return nil
}

// guessNeeds serves a server that will run unconfined, and so has had no reason to declare what it needs.
func (v *variables) guessNeeds(c cell, tree string) {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(v.env)) {
		env = append(env, name+"="+v.env[name])
	}
	// A listing's words are its publisher's, who must not choose what is read before any review.
	if v.Confine == Trial && v.Pinned.Source.Kind() != lock.Registry {
		c.readNamed(slices.Concat(c.Target.Args, env))
	}
	// Some keep logs beside their code. Not so a Python one: its files are hard links into uv's cache.
	if v.Confine == Trial && v.Pinned.Artifact.RegistryType == lock.NPM {
		c.Write = append(c.Write, filepath.Join(tree, "node_modules"))
	}
	c.divert(c.Target.Args)
	c.divert(env)
	c.Target.Env = append(c.Target.Env, slices.DeleteFunc(env, func(pair string) bool { return !strings.Contains(pair, c.Temp) })...)
}

func (v *variables) grantPermissions(c cell) error {
	writes, reads := v.Pinned.Permissions.Writes(), v.Pinned.Permissions.Reads()
	for i, template := range slices.Concat(writes, reads) {
		path, err := v.expand(template)
		if err != nil {
			return err
		}
		if path == "~" {
			path += "/"
		}
		g := sandbox.Grant{Path: v.abs(path), Write: i < len(writes)}
		// The project may be the home folder, or the personal stack's, which holds the keys.
		byDefault := !g.Write && g.Path == c.Places.Root
		if path == "" || (byDefault || v.Confine == Forced) && (!safefile.Within(c.Places.Root, g.Path) || !c.Places.Harmless(g)) {
			continue
		}
		if err := c.grant(g); err != nil {
			return err
		}
	}
	return nil
}

// advise says how a manifest gives the grant.
func advise(name string, at sandbox.Places, g sandbox.Grant) string {
	if g.Path == "" {
		return fmt.Sprintf("remove 'network: false' from the permissions of %q", name)
	}
	if rel, err := filepath.Rel(at.Root, g.Path); err == nil && filepath.IsLocal(rel) {
		g.Path = filepath.Join("${"+lock.WorkspaceFolder+"}", rel)
	} else if rel, err := filepath.Rel(at.Home, g.Path); err == nil && filepath.IsLocal(rel) {
		g.Path = filepath.Join("~", rel)
	}
	return fmt.Sprintf("give %q 'permissions: {%s: [%s]}' in the manifest", name, access(g), strconv.Quote(g.Path))
}

func access(g sandbox.Grant) string {
	if g.Write {
		return "write"
	}
	return "read"
}
