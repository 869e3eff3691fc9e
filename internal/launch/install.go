package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

const venv = "venv"

// Install fetches what the server needs, so that it then starts with no network.
func Install(ctx context.Context, r Request) error {
	switch r.Pinned.Artifact.RegistryType {
	case lock.NPM, lock.PyPI:
		_, err := installTree(ctx, r)
		return err
	case lock.OCI:
		return pull(ctx, r)
	}
	return nil
}

// installTree returns the folder of the server's installed tree.
//
// Each attempt has a folder of its own, which a file names once it is whole. Renaming a finished
// folder would break a Python environment's absolute paths, and reusing one would race with the
// npm of a launch that was killed.
func installTree(ctx context.Context, r Request) (string, error) {
	p := r.Pinned
	confineScripts, err := r.confinesScripts()
	if err != nil {
		return "", err
	}
	key := canon.Digest(fmt.Append(nil, p.Artifact.Deps, p.AllowScripts, confineScripts, p.Source.Python, runtime.GOOS, runtime.GOARCH))
	base, err := home.Project(r.Root, "installs", "v1", lock.Slug(p.Name)+"-"+key[len(key)-32:])
	if err != nil {
		return "", err
	}
	if dir := finished(base, p); dir != "" {
		return dir, nil
	}
	tree, data, err := lockedTree(r)
	if err != nil {
		return "", err
	}
	if r.Offline {
		return "", errOffline(p)
	}
	python := cmp.Or(p.Source.Python, tree.Python)
	if err := r.checkPython(python); err != nil {
		return "", err
	}
	unlock, err := safefile.Lock(filepath.Join(base, "lock"))
	if err != nil {
		return "", err
	}
	defer unlock()
	if dir := finished(base, p); dir != "" {
		return dir, nil
	}
	sweep(base)
	dir, err := os.MkdirTemp(base, "tree-")
	if err != nil {
		return "", err
	}
	r.progressf("%s: installing %s", p.Name, text.Count(len(tree.Packages), "package"))
	if p.Artifact.RegistryType == lock.NPM {
		if err = installNPM(ctx, r, dir, text.LF(data), p.AllowScripts && !confineScripts); err == nil && confineScripts {
			err = runScripts(ctx, dir)
		}
	} else {
		err = installPyPI(ctx, dir, python, text.LF(data))
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return "", fmt.Errorf("server %q could not be installed: %w", p.Name, err)
	}
	return dir, safefile.Write(filepath.Join(base, "current"), []byte(filepath.Base(dir)), safefile.Private)
}

// ErrNotInstalled is the cause when an offline request needs an install.
var ErrNotInstalled = errors.New("is not installed yet")

func errOffline(p *lock.Pinned) error {
	return finding.NotChecked(fmt.Errorf("server %q %w\nhint: run 'mcpgate up' with the network", p.Name, ErrNotInstalled))
}

// finished returns the attempt that is whole and still usable, or "".
func finished(base string, p *lock.Pinned) string {
	name, err := safefile.Read(filepath.Join(base, "current"))
	if err != nil {
		return ""
	}
	dir := filepath.Join(base, string(name))
	needs := "node_modules"
	if p.Artifact.RegistryType == lock.PyPI {
		needs = venv
		if runtime.GOOS != "windows" {
			needs = filepath.Join(venv, "bin", "python") // a link, which dangles once that Python is removed
		}
	}
	if _, err := os.Stat(filepath.Join(dir, needs)); err != nil {
		return ""
	}
	return dir
}

// sweep removes the attempts that were interrupted. One that was finished may hold a server's data, and stays.
func sweep(base string) {
	if _, err := os.Stat(filepath.Join(base, "current")); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	entries, _ := os.ReadDir(base)
	for _, e := range entries {
		if e.IsDir() {
			_ = os.RemoveAll(filepath.Join(base, e.Name()))
		}
	}
}

func installNPM(ctx context.Context, r Request, dir string, packageLock []byte, scripts bool) error {
	packageJSON, err := deps.PackageJSON(packageLock)
	if err != nil {
		return err
	}
	files := []safefile.Change{{Path: "package.json", Data: packageJSON}, {Path: "package-lock.json", Data: packageLock}}
	if r.TrustNpmrc {
		npmrc, err := r.Files.ReadFile(".npmrc")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		files = append(files, safefile.Change{Path: ".npmrc", Data: npmrc, Mode: safefile.Private})
		defer func() { _ = os.Remove(filepath.Join(dir, ".npmrc")) }() // it may hold a token, which is not the server's
	}
	if err := safefile.Apply(dir, files); err != nil {
		return err
	}
	// The user's own npm settings must not leave out parts of the tree, or its programs.
	_, err = deps.NPM(ctx, dir, "ci", "--ignore-scripts="+strconv.FormatBool(!scripts),
		"--prefer-offline", "--bin-links", "--include=optional", "--include=peer")
	return err
}

func installPyPI(ctx context.Context, dir, python string, requirements []byte) error {
	if err := safefile.Write(filepath.Join(dir, "requirements.txt"), requirements, safefile.Shared); err != nil {
		return err
	}
	args := []string{"venv", "--no-project", venv}
	if python != "" {
		args = append(args, "--python="+python)
	}
	if _, err := deps.UV(ctx, dir, args...); err != nil {
		return err
	}
	// Building from source would run code that no hash covers.
	_, err := deps.UV(ctx, dir, "pip", "sync", "--python", venv, "--require-hashes", "--only-binary", ":all:", "requirements.txt")
	return err
}

func engine(p *lock.Pinned) string { return string(cmp.Or(p.Source.Engine, "docker")) }

func image(p *lock.Pinned) string { return p.Artifact.Identifier + "@" + p.Artifact.ImageDigest }

func pull(ctx context.Context, r Request) error {
	p := r.Pinned
	switch err := exec.CommandContext(ctx, engine(p), "image", "inspect", image(p)).Run(); {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return finding.NotChecked(fmt.Errorf("server %q needs %s, which is not on PATH\nhint: install it", p.Name, engine(p)))
	case r.Offline:
		return errOffline(p)
	}
	r.progressf("%s: pulling %s", p.Name, p.Artifact.Identifier)
	if out, err := exec.CommandContext(ctx, engine(p), "pull", "--quiet", image(p)).CombinedOutput(); err != nil {
		return finding.NotChecked(fmt.Errorf("server %q: %s could not pull its image: %s", p.Name, engine(p), text.Clip(strings.TrimSpace(string(out)), 500)))
	}
	return nil
}
