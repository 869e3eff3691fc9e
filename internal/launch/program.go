package launch

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/lock"
)

// installedProgram returns the command that starts an npm or PyPI server, and the folder of its tree's programs.
func installedProgram(ctx context.Context, r Request) (argv []string, binDir string, err error) {
	dir, err := installTree(ctx, r)
	if err != nil {
		return nil, "", err
	}
	if r.Confine == AsDeclared { // the others only try a server out
		if err := carryData(r, dir); err != nil {
			r.progressf("warning: %s: the data that its last version kept beside its code is still there: %v", r.Pinned.Name, err)
		}
	}
	artifact := r.Pinned.Artifact
	bin := cmp.Or(artifact.Bin, artifact.Identifier)
	if !filepath.IsLocal(bin) || strings.ContainsAny(bin, `/\`) {
		return nil, "", fmt.Errorf("server %q: %q is not the name of a program\nhint: correct its bin:, and run 'mcpgate lock'", r.Pinned.Name, bin)
	}
	switch {
	case artifact.RegistryType == lock.NPM:
		binDir = filepath.Join(dir, "node_modules", ".bin")
	case runtime.GOOS == "windows":
		binDir = filepath.Join(dir, venv, "Scripts")
	default:
		binDir = filepath.Join(dir, venv, "bin")
	}
	if artifact.RegistryType == lock.NPM && runtime.GOOS == "windows" {
		// npm's .cmd shims would put the arguments through cmd.exe, which reads & and % in them.
		if script := npmScript(r, bin); script != "" {
			return []string{"node", filepath.Join(dir, script)}, binDir, nil
		}
	}
	return []string{filepath.Join(binDir, bin)}, binDir, nil
}

// npmScript returns the JavaScript file behind a program, or "" if it is a native one.
func npmScript(r Request, bin string) string {
	tree, _, err := lockedTree(r)
	if err != nil {
		return ""
	}
	for _, p := range tree.Packages {
		if file := p.Bins[bin]; p.Direct && file != "" && !strings.EqualFold(filepath.Ext(file), ".exe") {
			return filepath.Join(p.Path, file)
		}
	}
	return ""
}

// lockedTree reads the server's dependency lock, and refuses one that does not fix every byte.
func lockedTree(r Request) (*deps.Tree, []byte, error) {
	name := lock.DepsPath(r.Pinned.Name, r.Pinned.Artifact.RegistryType)
	data, err := lock.ReadLocked(r.Files, name, r.Pinned.Artifact.Deps)
	if err != nil {
		return nil, nil, err
	}
	tree, err := deps.Parse(name, data)
	if err == nil {
		err = tree.CheckPinned()
	}
	return tree, data, err
}

// findProgram resolves a program as a shell in dir would, with the server's own PATH.
func (v *variables) findProgram(name, dir, searchPath string) (string, error) {
	candidates := []string{name}
	switch {
	case strings.HasPrefix(name, "~/"):
		candidates[0] = v.abs(name)
	case filepath.Base(name) == name:
		candidates = nil
		for _, folder := range filepath.SplitList(searchPath) {
			if filepath.IsAbs(folder) {
				candidates = append(candidates, filepath.Join(folder, name))
			}
		}
	case !filepath.IsAbs(name):
		candidates[0] = filepath.Join(dir, name)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	hint := "install it, or put its folder on the PATH that the client has"
	if kind := v.Pinned.Artifact.RegistryType; kind == lock.NPM || kind == lock.PyPI {
		hint = "name the package's program under bin:, and run 'mcpgate lock'"
	}
	return "", fmt.Errorf("server %q: %w: %s\nhint: %s", v.Pinned.Name, exec.ErrNotFound, filepath.Base(name), hint)
}
